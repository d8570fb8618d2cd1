package yarn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"connectrpc.com/connect"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/yarn/wire"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/hadoop/ipc"
	"github.com/hibana-go/hibana/internal/hadoop/yarnrpc"
	"github.com/hibana-go/hibana/internal/rpc"
	"github.com/hibana-go/hibana/internal/task"
)

// defaultExecutors stands in for [cluster.Unlimited]: a YARN cluster is shared.
const defaultExecutors = 2

// manager is the driver's end of the stream to the ApplicationMaster.
type manager struct {
	*client
	executors *wire.Executors
	plan      *wire.Plan
	id        yarnrpc.ApplicationID
	attempt   int32
	feed      *cluster.Feed
	cancel    context.CancelFunc
	done      chan struct{}

	mu      sync.Mutex
	stream  *connect.BidiStreamForClientSimple[wire.Order, wire.Event] // nil between ApplicationMasters
	demand  *wire.Demand
	tokens  *wire.TokenFile // nil until the first have been replaced
	closing bool
}

// DriverHost returns this machine's address on the route to the ResourceManager.
func DriverHost(settings conf.Values) (string, error) {
	c, err := newClient(settings, nil)
	if err != nil {
		return "", err
	}
	defer c.Close()
	host, err := rpc.HostToward(c.rm.Addresses...)
	if err != nil {
		return "", fmt.Errorf("cannot reach the ResourceManager (yarn.resourcemanager.address in %s's yarn-site.xml): %w", hadoop.ConfDirEnv, err)
	}
	return host, nil
}

// Open returns once an ApplicationMaster has accepted the driver. In client mode it submits one first.
func Open(ctx context.Context, app cluster.Application) (cluster.Manager, error) {
	c, err := newClient(app.Settings, app.Log)
	if err != nil {
		return nil, err
	}
	size := c.executor(app.Memory, app.Cores)
	m := &manager{client: c, done: make(chan struct{}), executors: &wire.Executors{
		Driver: app.Driver, Key: app.Key, Cores: size.VirtualCores, Memory: size.Memory, TrackingUrl: trackingURL(app),
		Args: toBytes(append([]string{app.Binary}, app.Args...)), Env: toBytes(cluster.ExecutorEnv(app.Settings)),
	}}
	var lifetime context.Context
	lifetime, m.cancel = context.WithCancel(context.Background())
	interrupt := context.AfterFunc(ctx, m.cancel)
	if parent := os.Getenv(appMasterEnv); parent != "" {
		err = m.joinParent(lifetime, parent)
	} else {
		err = m.launch(lifetime, app, size)
	}
	if !interrupt() {
		err = context.Cause(ctx)
	}
	if err != nil {
		m.cancel()
		c.Close()
		return nil, err
	}
	m.feed = cluster.NewFeed()
	go m.run(lifetime)
	if d := m.credentials.delegator; d != nil {
		go d.keepReplacing(lifetime, m.credentials.tokens, m.publish)
	}
	return m, nil
}

// trackingURL leaves out a UI that only the driver's own machine can reach, unless the cluster is that machine.
func trackingURL(app cluster.Application) string {
	isLoopback := func(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
	driverHost, _, _ := net.SplitHostPort(app.Driver)
	if ui, err := url.Parse(app.UIURL); err != nil || isLoopback(ui.Hostname()) && !isLoopback(driverHost) {
		return ""
	}
	return app.UIURL
}

func (m *manager) inClusterMode() bool { return m.plan.GetDriver() != nil }

func (m *manager) joinParent(ctx context.Context, parent string) error {
	address, plan, _ := strings.Cut(parent, " ")
	m.plan = new(wire.Plan)
	if err := readMessage(plan, m.plan); err != nil {
		return err
	}
	return m.attach(ctx, address)
}

func (m *manager) launch(ctx context.Context, app cluster.Application, executor yarnrpc.Resource) (err error) {
	program, err := cluster.OpenExecutable(app.Binary)
	if err != nil {
		return err
	}
	defer program.Close()
	m.plan = &wire.Plan{TrackingUrl: m.executors.TrackingUrl}
	m.id, err = m.submit(ctx, application{
		name: app.Name, plan: m.plan, files: map[string]string{programFile: program.Path()},
		first: m.appMaster(), executor: executor,
	})
	if err != nil {
		return err
	}
	m.log.Info("submitted to YARN", "id", m.id.String())
	if app.UIURL != "" && m.plan.TrackingUrl == "" {
		m.log.Info("YARN cannot link to a web UI on loopback; to let it, set " + conf.UIHost.Name + "=0.0.0.0")
	}
	if err := m.attachNext(ctx); err != nil {
		m.abandon(ctx, m.id, err)
		return err
	}
	return nil
}

// attachNext waits for the application's next ApplicationMaster.
func (m *manager) attachNext(ctx context.Context) error {
	report, err := m.awaitAttempt(ctx, m.id, m.attempt)
	if err != nil {
		return err
	}
	if report.YarnApplicationState.Ended() {
		return appMasterRole.failure(report)
	}
	m.attempt = report.CurrentApplicationAttemptID.AttemptID
	return m.attach(ctx, addressOf(report))
}

func (m *manager) attach(ctx context.Context, address string) error {
	appMaster, transport, err := dialAppMaster(m.plan.Key, address)
	if err != nil {
		return err
	}
	go func() {
		<-ctx.Done()
		transport.Close()
	}()
	stream, err := appMaster.Attach(ctx)
	if err == nil {
		_ = stream.Send(&wire.Order{Kind: &wire.Order_Executors{Executors: m.executors}}) // Receive has the error
		_, err = stream.Receive()
	}
	if refusal, ok := errors.AsType[*connect.Error](err); ok && refusal.Code() == connect.CodeFailedPrecondition {
		return errors.New(refusal.Message())
	} else if err != nil {
		return fmt.Errorf("connecting to the ApplicationMaster at %s: %w", address, err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stream = stream
	if m.tokens != nil {
		m.send(&wire.Order{Kind: &wire.Order_Tokens{Tokens: m.tokens}})
	}
	if m.demand != nil {
		m.send(&wire.Order{Kind: &wire.Order_Demand{Demand: m.demand}})
	}
	return nil
}

// run passes events on, from one ApplicationMaster after another.
func (m *manager) run(ctx context.Context) {
	defer close(m.done)
	for {
		running, err := m.relay()
		m.mu.Lock()
		m.stream = nil
		closing := m.closing
		m.mu.Unlock()
		if closing {
			return
		}
		for _, id := range running { // YARN ends an attempt's containers with it
			m.feed.Send(cluster.Exited{Executor: id, Reason: "its ApplicationMaster is gone", Blameless: true})
		}
		if !m.inClusterMode() {
			err = m.attachNext(ctx)
		}
		if err != nil {
			m.feed.Send(cluster.Failed{Err: err})
			return
		}
	}
}

// relay returns when the stream ends, with the executors that were left.
func (m *manager) relay() ([]task.ExecutorID, error) {
	defer func() { _ = m.stream.CloseResponse() }() // it was only read
	running := map[task.ExecutorID]bool{}
	for {
		event, err := m.stream.Receive()
		if err != nil {
			return slices.Sorted(maps.Keys(running)), fmt.Errorf("lost the ApplicationMaster: %w", err)
		}
		if e := event.GetStarted(); e != nil {
			running[task.ExecutorID(e.Executor)] = true
			m.feed.Send(cluster.Started{Executor: task.ExecutorID(e.Executor), Host: e.Host, Cores: int(m.executors.Cores)})
		} else if e := event.GetExited(); e != nil {
			delete(running, task.ExecutorID(e.Executor))
			m.feed.Send(cluster.Exited{Executor: task.ExecutorID(e.Executor), Reason: e.Reason, Blameless: e.Blameless})
		} else if id := event.GetLeaving(); id != "" {
			m.feed.Send(cluster.Leaving{Executor: task.ExecutorID(id)})
		}
	}
}

// send drops an order that has no ApplicationMaster to go to. The next gets the demand again.
func (m *manager) send(order *wire.Order) bool {
	return m.stream != nil && m.stream.Send(order) == nil
}

// publish sends new delegation tokens to the ApplicationMaster, and keeps them for the next.
func (m *manager) publish(tokens []ipc.Token) error {
	m.config.KeepTokens(tokens)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tokens = &wire.TokenFile{Content: ipc.EncodeTokens(tokens)}
	m.send(&wire.Order{Kind: &wire.Order_Tokens{Tokens: m.tokens}})
	return nil
}

func (m *manager) Events() <-chan cluster.Event { return m.feed.Events() }

func (m *manager) Request(_ context.Context, d cluster.Demand) error {
	demand := &wire.Demand{Executors: int64(d.Executors), Hosts: map[string]int64{}}
	if d.Executors == cluster.Unlimited {
		demand.Executors = int64(cmp.Or(conf.ExecutorInstances.Get(m.settings), defaultExecutors))
	}
	for host, tasks := range d.Hosts {
		demand.Hosts[validText(host)] = int64(tasks)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.demand = demand
	m.send(&wire.Order{Kind: &wire.Order_Demand{Demand: demand}})
	return nil
}

func (m *manager) Release(_ context.Context, id task.ExecutorID) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.send(&wire.Order{Kind: &wire.Order_Release{Release: string(id)}})
	return nil
}

// Replace implements [cluster.Replacer].
func (m *manager) Replace(_ context.Context, id task.ExecutorID) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.send(&wire.Order{Kind: &wire.Order_Replace{Replace: string(id)}})
	return nil
}

// validText makes s fit for a protobuf string.
func validText(s string) string { return strings.ToValidUTF8(s, "\ufffd") }

// Close returns once YARN has recorded the outcome, in client mode.
func (m *manager) Close(outcome error) error {
	last := &wire.Outcome{Interrupted: errors.Is(outcome, context.Canceled)}
	if outcome != nil {
		last.Failure = validText(cmp.Or(brief(outcome.Error()), "the driver failed"))
	}
	m.mu.Lock()
	if m.closing {
		m.mu.Unlock()
		return nil
	}
	m.closing = true
	told := m.send(&wire.Order{Kind: &wire.Order_Outcome{Outcome: last}})
	m.mu.Unlock()
	if told {
		select {
		case <-m.done:
		case <-time.After(cleanupTimeout):
		}
	}
	m.cancel()
	<-m.done
	m.feed.Close()
	defer m.client.Close()
	if m.inClusterMode() {
		return nil
	}

	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	if !told {
		m.abandon(ctx, m.id, cmp.Or(outcome, errors.New("the driver has finished")))
		return nil
	}
	if _, err := m.rm.Await(ctx, m.id, func(yarnrpc.ApplicationReport) bool { return false }); err != nil {
		m.log.Warn("YARN has not yet recorded the application's end", "id", m.id.String(), "error", err)
		return nil // the job's result stands, and the ApplicationMaster keeps trying
	}
	m.removeStaging(ctx, m.id)
	return nil
}
