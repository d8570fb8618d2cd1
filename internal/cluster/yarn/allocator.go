package yarn

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop/yarnrpc"
	"github.com/hibana-go/hibana/internal/sys/mailbox"
	"github.com/hibana-go/hibana/internal/task"
)

const (
	// eagerInterval is the time between heartbeats while a grant or an exit is awaited.
	eagerInterval = 200 * time.Millisecond
	leastInterval = 20 * time.Millisecond
	racksLifetime = time.Minute
	restartStep   = 200 * time.Millisecond
)

// allocator keeps each pool at its demand.
type allocator struct {
	master       *yarnrpc.Master
	rm           *yarnrpc.Client
	log          *slog.Logger
	interval     time.Duration
	localityWait time.Duration
	label        string // of the executors' nodes
	wake         mailbox.Signal

	racks   map[string]string // by host; only run uses these two
	racksAt time.Time

	mu        sync.Mutex
	pools     []*pool
	lastID    int
	executors map[yarnrpc.ContainerID]*executor
	// asked is what the ResourceManager was last told. It counts down as it grants, and then stale is set.
	asked map[askKey]yarnrpc.ResourceRequest
	stale bool
	// unwanted are given back in each heartbeat until one gets through.
	unwanted []yarnrpc.ContainerID
}

type askKey struct {
	priority yarnrpc.Priority
	place    string
}

type executor struct {
	id         task.ExecutorID
	pool       *pool
	container  yarnrpc.Container
	started    time.Time
	launched   chan struct{} // closed once the NodeManager has answered
	stopping   bool
	noticed    bool // its driver knows that YARN will take it away
	discounted bool // it no longer counts toward the demand
}

func newAllocator(master *yarnrpc.Master, rm *yarnrpc.Client, settings conf.Values, log *slog.Logger) *allocator {
	return &allocator{
		master: master, rm: rm, log: log, wake: mailbox.NewSignal(), executors: map[yarnrpc.ContainerID]*executor{},
		interval:     conf.AllocateInterval.Get(settings),
		localityWait: conf.LocalityWait.Get(settings),
		label:        conf.ExecutorNodeLabel.Get(settings),
	}
}

// change runs f under the lock, and then brings the next heartbeat forward.
func (a *allocator) change(f func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	f()
	a.wake.Notify()
}

func (a *allocator) add(p *pool) {
	p.perHost = map[string]int{}
	a.change(func() { a.pools = append(a.pools, p) })
}

func (a *allocator) remove(p *pool) {
	a.change(func() {
		a.pools = slices.DeleteFunc(a.pools, func(other *pool) bool { return other == p })
		for _, e := range a.executors {
			if e.pool == p {
				a.stop(e)
			}
		}
	})
}

// request is called many times a second while a stage runs, mostly with nothing for the ResourceManager to hear.
func (a *allocator) request(p *pool, executors int, tasks map[string]int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	wasShort := p.missing() > 0
	if p.wanted, p.tasks = executors, tasks; wasShort || p.missing() > 0 {
		a.wake.Notify()
	}
}

func (a *allocator) release(id task.ExecutorID) {
	a.change(func() {
		for _, e := range a.executors {
			if e.id == id {
				a.stop(e)
			}
		}
	})
}

// run sends heartbeats until stop is closed, or returns why it cannot.
func (a *allocator) run(ctx context.Context, stop <-chan struct{}) error {
	for {
		pause, err := a.heartbeat(ctx)
		if err != nil {
			return fmt.Errorf("asking the ResourceManager for containers: %w", err)
		}
		time.Sleep(leastInterval)
		select {
		case <-time.After(pause):
		case <-a.wake:
		case <-stop:
			return nil
		}
	}
}

// heartbeat returns the time until the next.
func (a *allocator) heartbeat(ctx context.Context) (time.Duration, error) {
	a.refreshRacks(ctx)
	a.mu.Lock()
	asks, release, trackingURL := a.changedAsks(), a.unwanted, ""
	a.unwanted = nil
	if len(a.pools) > 0 {
		trackingURL = a.pools[0].trackingURL
	}
	a.mu.Unlock()

	answer, err := a.master.Allocate(ctx, asks, release, trackingURL)

	a.mu.Lock()
	defer a.mu.Unlock()
	if errors.Is(err, yarnrpc.ErrResync) {
		a.log.Info("registered again with a new ResourceManager")
		a.asked, a.unwanted = nil, append(a.unwanted, release...)
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	for _, status := range answer.Ended {
		if e, ok := a.executors[status.ContainerID]; ok {
			if e.stopping && status.ExitStatus == 0 { // the driver hung up before the signal came
				status.ExitStatus = yarnrpc.ExitStopped
			}
			reason, blameless := executorRole.explainExit(status.ExitStatus, status.Diagnostics)
			a.forget(e, reason, blameless)
		}
	}
	for _, container := range answer.Granted {
		a.accept(ctx, container)
	}
	a.passOn(answer.Notice)
	if a.stale || slices.ContainsFunc(a.pools, func(p *pool) bool { return p.missing() > 0 }) {
		return min(eagerInterval, a.interval), nil
	}
	for _, e := range a.executors {
		if e.stopping {
			return min(eagerInterval, a.interval), nil
		}
	}
	return a.interval, nil
}

func (a *allocator) refreshRacks(ctx context.Context) {
	a.mu.Lock()
	needed := slices.ContainsFunc(a.pools, func(p *pool) bool { return len(p.tasks) > 0 && p.missing() > 0 })
	a.mu.Unlock()
	if !needed || time.Since(a.racksAt) < racksLifetime {
		return
	}
	var err error
	a.racksAt = time.Now()
	if a.racks, err = a.rm.Racks(ctx, a.label); err != nil {
		a.log.Warn("cannot list the nodes, so containers may be far from their data", "error", err)
	}
}

// changedAsks returns what the ResourceManager must hear for its counts to be right.
func (a *allocator) changedAsks() []yarnrpc.ResourceRequest {
	wanted := map[askKey]yarnrpc.ResourceRequest{}
	for _, p := range a.pools {
		if p.missing() == 0 || !p.backoff.Ready() {
			p.waitingSince = time.Time{}
			continue
		}
		if p.waitingSince.IsZero() {
			p.waitingSince = time.Now()
		}
		for _, ask := range p.asks(a.racks, time.Since(p.waitingSince) < a.localityWait) {
			wanted[askKey{ask.Priority, ask.ResourceName}] = ask
		}
	}
	if !a.stale && maps.Equal(wanted, a.asked) {
		return nil
	}
	asks := slices.Collect(maps.Values(wanted))
	for key, ask := range a.asked {
		if _, still := wanted[key]; !still {
			ask.NumContainers, ask.RelaxLocality = 0, true
			asks = append(asks, ask)
		}
	}
	a.asked, a.stale = wanted, false
	return asks
}

// accept starts an executor in a container, or gives it back if the demand fell while it was on its way.
func (a *allocator) accept(ctx context.Context, c yarnrpc.Container) {
	if _, known := a.executors[c.ID]; known {
		return
	}
	a.stale = true
	i := slices.IndexFunc(a.pools, func(p *pool) bool { return c.Priority == p.nearData() || c.Priority == p.anywhere() })
	if i < 0 || a.pools[i].missing() == 0 {
		a.unwanted = append(a.unwanted, c.ID)
		return
	}
	a.lastID++
	id := strconv.Itoa(a.lastID)
	if attempt := c.ID.AppAttemptID.AttemptID; attempt > 1 { // the driver has seen the plain numbers
		id = fmt.Sprint(attempt, ".", id)
	}
	p := a.pools[i]
	e := &executor{id: task.ExecutorID(id), pool: p, container: c, started: time.Now(), launched: make(chan struct{})}
	a.executors[c.ID] = e
	p.perHost[c.NodeID.Host]++
	p.waitingSince = e.started
	p.feed.Send(cluster.Started{Executor: e.id, Host: c.NodeID.Host})
	a.log.Info("starting an executor", "executor", id, "container", c.ID.String(), "node", c.NodeID.String())
	go func() {
		defer close(e.launched)
		if err := a.master.Start(ctx, c, p.launch(e.id)); err != nil {
			a.giveBack(e, "YARN could not start it: "+brief(err.Error()), false)
		}
	}()
}

// stop goes to the NodeManager, which knows if the container had already ended for another reason.
func (a *allocator) stop(e *executor) {
	if e.stopping {
		return
	}
	e.stopping = true
	e.discount()
	go func() {
		<-e.launched
		if err := a.master.Stop(context.Background(), e.container); err != nil {
			a.giveBack(e, "its NodeManager is gone: "+brief(err.Error()), true)
		}
	}()
}

// giveBack leaves a container to the ResourceManager.
func (a *allocator) giveBack(e *executor, reason string, blameless bool) {
	a.change(func() {
		if a.executors[e.container.ID] == e {
			a.unwanted = append(a.unwanted, e.container.ID)
			a.forget(e, reason, blameless)
		}
	})
}

func (a *allocator) forget(e *executor, reason string, blameless bool) {
	delete(a.executors, e.container.ID)
	e.discount()
	if !blameless {
		e.pool.backoff.Fail(e.started, restartStep)
	}
	a.log.Info("an executor has ended", "executor", e.id, "container", e.container.ID.String(), "reason", reason)
	e.pool.feed.Send(cluster.Exited{Executor: e.id, Reason: fmt.Sprintf("%s [%s]", reason, e.container.ID), Blameless: blameless})
}
