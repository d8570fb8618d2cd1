package standalone

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"connectrpc.com/connect"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/rpc"
	"github.com/hibana-go/hibana/internal/sys/mailbox"
	"github.com/hibana-go/hibana/internal/task"
)

// closeTimeout bounds the wait for executors to be gone.
const closeTimeout = 10 * time.Second

// manager keeps an application attached to the master, and attaches it again when the master restarts.
type manager struct {
	client  *Client
	program cluster.Executable
	spec    *wire.Application
	log     *slog.Logger
	jobs    func() event.JobCounts
	feed    *cluster.Feed
	changed mailbox.Signal

	admitted chan struct{}
	admit    func()
	cancel   context.CancelFunc
	done     chan struct{}
	refusal  error // if done is closed and admitted is not

	mu        sync.Mutex
	demand    cluster.Demand
	executors map[string]bool // whether each live one is released
	leaving   []string        // those of them that no longer count toward the demand
	finish    *wire.Finish
	attached  bool
	failed    bool
}

// Open returns once the master has admitted the application.
func Open(ctx context.Context, master cluster.Master, app cluster.Application) (cluster.Manager, error) {
	if err := checkCoreLimit(app.Settings); err != nil {
		return nil, err
	}
	client, err := NewClient(ctx, master, conf.SecretFile.Get(app.Settings))
	if err != nil {
		return nil, err
	}
	program, err := cluster.OpenExecutable(app.Binary)
	if err != nil {
		return nil, err
	}
	m := &manager{
		client: client, program: program, spec: describe(app), log: app.Log, jobs: app.EndedJobs, feed: cluster.NewFeed(), changed: mailbox.NewSignal(),
		admitted: make(chan struct{}), done: make(chan struct{}), executors: map[string]bool{},
	}
	m.admit = sync.OnceFunc(func() { close(m.admitted) })
	var lifetime context.Context
	lifetime, m.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go m.run(lifetime)

	select {
	case <-m.admitted:
		return m, nil
	case <-m.done:
		err = m.refusal
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err == nil { // admitted, and failed at once: the events say why
		return m, nil
	}
	return nil, errors.Join(err, m.Close(err))
}

func describe(app cluster.Application) *wire.Application {
	return &wire.Application{
		Id: app.ID, Name: wire.Text(app.Name), User: userName(),
		Program: &wire.Program{
			Name: wire.Text(filepath.Base(app.Binary)), Platform: runtime.GOOS + "/" + runtime.GOARCH,
			Args: wire.Bytes(app.Args), Env: wire.Bytes(cluster.ExecutorEnv(app.Settings)),
		},
		Driver: app.Driver, Key: app.Key, UiUrl: app.UIURL,
		Executor: executorSize(app.Settings), MaxCores: count(conf.MaxCores.Get(app.Settings)),
		Submission: os.Getenv(SubmissionEnv), StartUnixMs: time.Now().UnixMilli(),
		LogSettings: conf.GivenLogSettings(app.Settings),
	}
}

func (m *manager) run(ctx context.Context) {
	defer close(m.done)
	conn, err := m.client.Dial(ctx)
	for generation := int32(0); ; generation++ {
		if err == nil {
			err = m.attach(ctx, conn, generation)
		}
		if !m.shouldRedial(ctx, err) {
			return
		}
		conn, err = m.client.Redial(ctx)
	}
}

// shouldRedial takes the error that ended an attempt to attach, and reports it if it is the last.
func (m *manager) shouldRedial(ctx context.Context, err error) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	wasAttached := m.attached
	m.attached = false
	admitted := false
	select {
	case <-m.admitted:
		admitted = true
	default:
	}
	refused := connect.CodeOf(err) == connect.CodeFailedPrecondition || errors.Is(err, rpc.ErrWrongKey)
	switch {
	case m.finish != nil || m.failed || ctx.Err() != nil:
		return false
	case !admitted && (refused || m.spec.Submission == ""): // in cluster mode the master was there a moment ago
		m.refusal = plain(err)
		return false
	case refused:
		m.feed.Send(cluster.Failed{Err: plain(err)})
		return false
	case wasAttached || !admitted:
		m.log.Warn("lost the master; running executors go on, and new ones wait for its return", "error", plain(err))
	}
	return true
}

func (m *manager) attach(ctx context.Context, conn *Conn, generation int32) (err error) {
	if m.spec.Program.Blob, err = conn.upload(ctx, m.program.File); err != nil {
		return err
	}
	err = wire.Converse(ctx, conn.Attach, m.changed, func(first bool) *wire.ApplicationUpdate {
		update := m.update(first, generation)
		jobs := m.jobs() // after the update, so that one with a Finish counts every job
		update.Jobs = &wire.Jobs{Succeeded: int64(jobs.Succeeded), Failed: int64(jobs.Failed), Killed: int64(jobs.Killed)}
		return update
	}, m.handle)
	if errors.Is(err, io.EOF) {
		return errors.New("the master hung up")
	}
	return err
}

func (m *manager) update(first bool, generation int32) *wire.ApplicationUpdate {
	m.mu.Lock()
	defer m.mu.Unlock()
	update := &wire.ApplicationUpdate{Wanted: count(m.demand.Executors), Hosts: map[string]int32{}, Finish: m.finish, Leaving: slices.Clone(m.leaving)}
	if first {
		update.Hello = &wire.Hello{Application: m.spec, Generation: generation, Executors: slices.Sorted(maps.Keys(m.executors))}
	}
	for host, tasks := range m.demand.Hosts {
		update.Hosts[wire.Text(host)] = count(tasks)
	}
	for id, released := range m.executors {
		if released {
			update.Released = append(update.Released, id)
		}
	}
	return update
}

func (m *manager) handle(event *wire.ApplicationEvent) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.attached = true
	m.admit()
	switch event := event.Event.(type) {
	case *wire.ApplicationEvent_Executor:
		e := event.Executor
		if e.Exit == nil {
			m.executors[e.Id] = false
			m.feed.Send(cluster.Started{Executor: task.ExecutorID(e.Id), Host: e.Host, Cores: int(e.Cores)})
		} else {
			delete(m.executors, e.Id)
			m.leaving = slices.DeleteFunc(m.leaving, func(id string) bool { return id == e.Id })
			m.feed.Send(cluster.Exited{Executor: task.ExecutorID(e.Id), Reason: e.Exit.Reason, Blameless: e.Exit.Blameless})
		}
	case *wire.ApplicationEvent_Waiting:
		m.log.Warn("waiting for executors: " + event.Waiting)
	case *wire.ApplicationEvent_Failed:
		m.failed = true
		cause := errors.New(event.Failed)
		if event.Failed == wire.Killed {
			cause = cluster.ErrKilled
		}
		m.feed.Send(cluster.Failed{Err: fmt.Errorf("application %s %w", m.spec.Id, cause)})
	}
}

func (m *manager) Events() <-chan cluster.Event { return m.feed.Events() }

func (m *manager) Request(_ context.Context, d cluster.Demand) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.demand = cluster.Demand{Executors: d.Executors, Hosts: maps.Clone(d.Hosts)}
	m.changed.Notify()
	return nil
}

func (m *manager) Release(_ context.Context, id task.ExecutorID) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, live := m.executors[string(id)]; live {
		m.executors[string(id)] = true
		m.changed.Notify()
	}
	return nil
}

// Replace implements [cluster.Replacer].
func (m *manager) Replace(_ context.Context, id task.ExecutorID) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, live := m.executors[string(id)]; live {
		m.leaving = append(m.leaving, string(id))
		m.changed.Notify()
	}
	return nil
}

// Close does not wait for a master that is away: executors exit when their driver does.
func (m *manager) Close(outcome error) error {
	m.mu.Lock()
	m.finish = &wire.Finish{}
	if outcome != nil {
		m.finish = &wire.Finish{Error: wire.Text(outcome.Error()), Killed: cluster.WasKilled(outcome)}
	}
	attached := m.attached
	m.mu.Unlock()
	m.changed.Notify()
	if attached {
		select {
		case <-m.done:
		case <-time.After(closeTimeout):
		}
	}
	m.cancel()
	<-m.done
	m.feed.Close()
	m.client.Close()
	m.program.Close()
	return nil
}
