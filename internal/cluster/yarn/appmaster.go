package yarn

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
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

// lastReplies is how long the ends of the streams get to leave this process.
const lastReplies = 5 * time.Second

var errTerminated = errors.New("stopped by SIGTERM")

// appMaster is the process in an application's first container.
type appMaster struct {
	plan      *wire.Plan
	settings  conf.Values
	dir       string // localDir
	staging   staging
	server    *rpc.Server
	rm        *yarnrpc.Client
	master    *yarnrpc.Master
	allocator *allocator
	output    *output
	tokens    *tokenFeed
	log       *slog.Logger

	attached chan struct{} // closed once a driver has come
	verdicts chan verdict  // from the driver's stream, in client mode

	mu          sync.Mutex
	contexts    int32
	lastFailure string
}

// verdict is how the application ends.
type verdict struct {
	status      yarnrpc.FinalStatus
	diagnostics string
}

// runAppMaster returns nil once YARN has the application's outcome. After an error, YARN may start another attempt.
func runAppMaster(logs string) (err error) {
	signalled, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	defer func() {
		if err != nil && signalled.Err() != nil {
			err = errTerminated
		}
	}()
	am, err := startAppMaster(signalled, logs)
	if err != nil {
		return fmt.Errorf("starting the ApplicationMaster: %w", err)
	}
	v, err := am.run(signalled)
	if ipc.IsRemote(err, "InvalidLabelResourceRequestException") { // another attempt would be refused too
		v, err = verdict{yarnrpc.Failed, fmt.Sprintf("%v (see %s)", err, conf.ExecutorNodeLabel.Name)}, nil
	}
	if err == nil {
		am.log.Info("finishing", "status", v.status.String(), "diagnostics", v.diagnostics)
		err = am.master.Finish(signalled, v.status, v.diagnostics)
	}
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	if err != nil && !am.isOver(ctx) { // the next attempt needs the files
		return err
	}
	if err := am.staging.remove(ctx); err != nil {
		am.log.Warn("could not remove the staging folder", "error", err)
	}
	ctx, cancel = context.WithTimeout(ctx, lastReplies)
	defer cancel()
	return errors.Join(err, am.server.Shutdown(ctx))
}

func startAppMaster(ctx context.Context, logs string) (am *appMaster, err error) {
	am = &appMaster{
		plan: new(wire.Plan), output: newOutput(logs), log: slog.New(slog.NewTextHandler(os.Stderr, nil)),
		attached: make(chan struct{}), verdicts: make(chan verdict, 1),
	}
	if am.dir, err = enterContainer(); err != nil {
		return nil, err
	}
	if err := readMessage(filepath.Join(am.dir, planFile), am.plan); err != nil {
		return nil, err
	}
	if am.settings, err = conf.Parse(am.plan.Settings); err != nil {
		return nil, err
	}
	if err := os.Setenv(hadoop.UserEnv, am.plan.User); err != nil {
		return nil, err
	}
	config, err := hadoop.Load(am.settings)
	if err != nil {
		return nil, err
	}
	tokens, err := hadoop.GivenTokens()
	if err != nil {
		return nil, err
	}
	am.tokens = newTokenFeed(tokens)
	if am.plan.ReplacesTokens && am.plan.Driver != nil {
		if err := am.replaceTokens(ctx, tokens); err != nil {
			return nil, err
		}
	}
	if am.staging, err = openStaging(ctx, config, am.plan.Staging); err != nil {
		return nil, err
	}
	if am.rm, err = yarnrpc.NewClient(config); err != nil {
		return nil, err
	}
	host := os.Getenv(nodeHostEnv)
	if am.server, err = rpc.Listen(am.plan.Key, host, 0, am.log); err != nil {
		return nil, err
	}
	self := yarnrpc.NodeID{Host: host, Port: int32(am.server.Port())}
	if am.master, err = yarnrpc.Register(ctx, config, tokens, self, am.plan.TrackingUrl); err != nil {
		return nil, err
	}
	am.allocator = newAllocator(am.master, am.rm, am.settings, am.log)
	mux := http.NewServeMux()
	mux.Handle(wire.NewAppMasterHandler(am, rpc.HandlerOptions(maxMessage)))
	am.server.Serve(mux)
	return am, nil
}

// run keeps up the heartbeat until the driver has ended.
func (am *appMaster) run(ctx context.Context) (v verdict, err error) {
	running, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	var heartbeat sync.WaitGroup
	stop := make(chan struct{})
	heartbeat.Go(func() { abort(am.allocator.run(running, stop)) })
	defer heartbeat.Wait()
	defer close(stop)
	if am.plan.Driver != nil {
		return am.runDriver(running)
	}
	return am.awaitDriver(running)
}

func (am *appMaster) awaitDriver(ctx context.Context) (verdict, error) {
	wait := conf.AppMasterWait.Get(am.settings)
	for attached, timeout := am.attached, time.After(wait); ; {
		select {
		case <-attached:
			attached, timeout = nil, nil
		case <-timeout:
			return verdict{yarnrpc.Failed, fmt.Sprintf("the driver did not connect within %s (%s)", wait, conf.AppMasterWait.Name)}, nil
		case v := <-am.verdicts:
			return v, nil
		case <-ctx.Done():
			return verdict{}, context.Cause(ctx)
		}
	}
}

// isOver reports whether the application has ended without this attempt's say, as when it is killed.
func (am *appMaster) isOver(ctx context.Context) bool {
	id, err := yarnrpc.ParseApplicationID(am.plan.Application)
	if err != nil {
		return false
	}
	report, err := am.rm.Report(ctx, id)
	return err == nil && report.YarnApplicationState.Ended()
}

// Attach implements [wire.AppMasterHandler]. The driver's executors live as long as its stream.
func (am *appMaster) Attach(ctx context.Context, stream *connect.BidiStream[wire.Order, wire.Event]) error {
	first, err := stream.Receive()
	if err != nil {
		return err
	}
	p, err := am.newPool(ctx, first.GetExecutors())
	if err != nil {
		return connect.NewError(connect.CodeFailedPrecondition, err)
	}
	am.allocator.add(p)
	var sender sync.WaitGroup
	sender.Go(func() {
		// Receive notices a stream that is broken.
		_ = stream.Send(&wire.Event{})
		for event := range p.feed.Events() {
			_ = stream.Send(encodeEvent(event))
		}
	})
	v := am.obey(stream, p)
	am.allocator.remove(p)
	p.feed.Close()
	sender.Wait()

	am.mu.Lock()
	am.lastFailure = v.diagnostics
	am.mu.Unlock()
	select {
	case am.verdicts <- v:
	default: // in cluster mode, where the driver's exit status counts instead
	}
	return nil
}

func (am *appMaster) newPool(ctx context.Context, spec *wire.Executors) (*pool, error) {
	if spec == nil {
		return nil, errors.New("the first order must describe the executors")
	}
	size := yarnrpc.Resource{Memory: spec.Memory, VirtualCores: spec.Cores}
	if err := executorRole.check(size, am.master.Largest); err != nil {
		return nil, err
	}
	am.mu.Lock()
	if am.contexts++; am.contexts == 1 {
		close(am.attached)
	}
	number := am.contexts
	am.mu.Unlock()

	// NodeManagers cache a file by its name, so none is used twice.
	file := fmt.Sprintf("executors-%s-%d", os.Getenv(containerEnv), number)
	spec.Env = append([][]byte{[]byte(hadoop.UserEnv + "=" + am.plan.User)}, spec.Env...)
	if am.plan.ReplacesTokens {
		spec.AppMaster, spec.AppMasterKey = am.server.Address(), am.plan.Key
	}
	if err := am.staging.putMessage(ctx, file, spec); err != nil {
		return nil, err
	}
	resources, err := am.staging.resources(ctx, programFile, siteFile, file)
	if err != nil {
		return nil, err
	}
	return &pool{
		number: number, size: size, label: conf.ExecutorNodeLabel.Get(am.settings), trackingURL: spec.TrackingUrl, feed: cluster.NewFeed(),
		launch: func(id task.ExecutorID) yarnrpc.ContainerLaunchContext {
			tokens, _ := am.tokens.current()
			return executorLaunch(resources, tokens, id, file)
		},
	}, nil
}

// obey carries out orders until the last.
func (am *appMaster) obey(stream *connect.BidiStream[wire.Order, wire.Event], p *pool) verdict {
	for {
		order, err := stream.Receive()
		if err != nil {
			return verdict{yarnrpc.Failed, "the driver was lost before it had finished"}
		}
		switch kind := order.Kind.(type) {
		case *wire.Order_Demand:
			am.allocator.request(p, int(kind.Demand.Executors), kind.Demand.Hosts)
		case *wire.Order_Release:
			am.allocator.release(task.ExecutorID(kind.Release))
		case *wire.Order_Replace:
			am.allocator.replace(task.ExecutorID(kind.Replace))
		case *wire.Order_Tokens:
			tokens, err := ipc.ParseTokens(kind.Tokens.Content)
			if err == nil {
				err = am.tokens.replace(tokens)
			}
			if err != nil {
				am.log.Warn("could not take the driver's new delegation tokens", "error", err)
			}
		case *wire.Order_Outcome:
			switch {
			case kind.Outcome.Interrupted:
				return verdict{yarnrpc.Killed, "the driver was interrupted"}
			case kind.Outcome.Failure != "":
				return verdict{yarnrpc.Failed, kind.Outcome.Failure}
			}
			return verdict{status: yarnrpc.Succeeded}
		}
	}
}

func encodeEvent(event cluster.Event) *wire.Event {
	switch e := event.(type) {
	case cluster.Started:
		return &wire.Event{Kind: &wire.Event_Started{Started: &wire.Started{Executor: string(e.Executor), Host: e.Host}}}
	case cluster.Leaving:
		return &wire.Event{Kind: &wire.Event_Leaving{Leaving: string(e.Executor)}}
	case cluster.Exited:
		exited := &wire.Exited{Executor: string(e.Executor), Reason: validText(e.Reason), Blameless: e.Blameless}
		return &wire.Event{Kind: &wire.Event_Exited{Exited: exited}}
	}
	return &wire.Event{}
}
