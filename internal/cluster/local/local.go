// Package local is the manager of local-cluster[W,C,MiB]: it runs executors as children of the driver.
package local

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/process"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/rpc"
	"github.com/hibana-go/hibana/internal/sys/scratch"
	"github.com/hibana-go/hibana/internal/task"
)

const (
	stopGrace   = 2 * time.Second
	restartStep = 50 * time.Millisecond
	// keptOutputs is how many executors that have ended keep their output.
	keptOutputs = 20
)

type manager struct {
	app     cluster.Application
	cores   int // of each executor
	most    int // executors
	program cluster.Executable
	dir     scratch.Set
	feed    *cluster.Feed
	running sync.WaitGroup

	mu        sync.Mutex
	wanted    int
	lastID    int
	executors map[task.ExecutorID]*process.Process // without those that are told to stop
	leaving   map[task.ExecutorID]bool             // those of executors that no longer count toward the demand
	outputs   map[task.ExecutorID]*output
	exited    []task.ExecutorID // those of outputs that have ended, oldest first
	backoff   cluster.Backoff
	ended     bool
}

// Open returns a manager of the executors that fit the workers of master: one each, unless the settings make them smaller.
func Open(master cluster.Master, app cluster.Application) (cluster.Manager, error) {
	cores, most, err := Shape(master, app.Settings)
	if err != nil {
		return nil, err
	}
	program, err := cluster.OpenExecutable(app.Binary)
	if err != nil {
		return nil, err
	}
	dir, err := scratch.NewSet(conf.LocalDir.Get(app.Settings), slog.New(slog.DiscardHandler)) // the driver has warned
	if err != nil {
		return nil, errors.Join(err, program.Close())
	}
	m := &manager{
		app: app, cores: cores, most: most, program: program, dir: dir,
		feed: cluster.NewFeed(), executors: map[task.ExecutorID]*process.Process{}, outputs: map[task.ExecutorID]*output{},
		leaving: map[task.ExecutorID]bool{},
	}
	if err := rpc.Key(app.Key).WriteFile(m.keyFile()); err != nil {
		return nil, errors.Join(err, m.Close(err))
	}
	return m, nil
}

// Shape fits the application's executors into W workers of C cores and MiB each.
func Shape(master cluster.Master, settings conf.Values) (cores, executors int, err error) {
	cores, memory := master.Cores, master.Memory
	if conf.ExecutorCores.IsSet(settings) {
		cores = conf.ExecutorCores.Get(settings)
	}
	if conf.ExecutorMemory.IsSet(settings) {
		memory = conf.ExecutorMemory.Get(settings)
	}
	perWorker := min(master.Cores/cores, int(master.Memory/memory))
	if perWorker == 0 {
		return 0, 0, fmt.Errorf("an executor of %d cores and %d MiB (%s, %s) does not fit the workers of local-cluster[%d,%d,%d]",
			cores, memory>>20, conf.ExecutorCores.Name, conf.ExecutorMemory.Name, master.Workers, master.Cores, master.Memory>>20)
	}
	executors = perWorker * master.Workers
	if limit := conf.MaxCores.Get(settings); limit > 0 {
		if limit < cores {
			return 0, 0, fmt.Errorf("%s is %d, less than the %d cores of one executor", conf.MaxCores.Name, limit, cores)
		}
		executors = min(executors, limit/cores)
	}
	return cores, executors, nil
}

func (m *manager) keyFile() string { return filepath.Join(m.dir.Path(), "key") }

func (m *manager) Events() <-chan cluster.Event { return m.feed.Events() }

func (m *manager) Request(_ context.Context, d cluster.Demand) error {
	m.mu.Lock()
	m.wanted = min(d.Executors, m.most)
	if d.Executors == cluster.Unlimited {
		m.wanted = m.most
	}
	m.mu.Unlock()
	m.fill()
	return nil
}

func (m *manager) Release(_ context.Context, id task.ExecutorID) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stop(id)
	return nil
}

// Replace implements [cluster.Replacer].
func (m *manager) Replace(_ context.Context, id task.ExecutorID) error {
	m.mu.Lock()
	if m.executors[id] != nil {
		m.leaving[id] = true
	}
	m.mu.Unlock()
	m.fill()
	return nil
}

// Output implements [cluster.OutputKeeper].
func (m *manager) Output(_ context.Context, id task.ExecutorID) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if out := m.outputs[id]; out != nil {
		return out.tail.Lines(), nil
	}
	return nil, fmt.Errorf("only the output of the last %d executors to end is kept", keptOutputs)
}

// Close returns once the processes are gone.
func (m *manager) Close(error) error {
	m.mu.Lock()
	m.ended = true
	for id := range m.executors {
		m.stop(id)
	}
	m.mu.Unlock()
	m.running.Wait()
	m.feed.Close()
	m.program.Close()
	return m.dir.Close()
}

func (m *manager) stop(id task.ExecutorID) {
	if p, ok := m.executors[id]; ok {
		p.Stop(stopGrace)
		delete(m.executors, id)
		delete(m.leaving, id)
	}
}

// fill starts executors until the demand is met.
func (m *manager) fill() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for !m.ended && len(m.executors)-len(m.leaving) < m.wanted && m.backoff.Ready() {
		if err := m.start(); err != nil {
			m.ended = true
			m.feed.Send(cluster.Failed{Err: fmt.Errorf("starting an executor: %w", err)})
		}
	}
}

func (m *manager) start() error {
	m.lastID++
	id := task.ExecutorID(strconv.Itoa(m.lastID))
	launch := cluster.Launch{
		ID: id, Driver: m.app.Driver, Host: rpc.Loopback, Cores: m.cores,
		KeyFile: m.keyFile(), Scratch: filepath.Join(m.dir.Path(), "executor-"+string(id)), Lifeline: true,
	}
	for _, other := range m.dir.Paths()[1:] {
		launch.MoreScratch = append(launch.MoreScratch, filepath.Join(other, filepath.Base(launch.Scratch)))
	}
	if err := os.Mkdir(launch.Scratch, 0o700); err != nil {
		return err
	}
	out, err := newOutput()
	if err != nil {
		return err
	}
	p, err := process.Start(process.Spec{
		Path:   m.program.Path(),
		Args:   append([]string{m.app.Binary}, m.app.Args...),
		Env:    slices.Concat(cluster.InheritedEnv(), cluster.ExecutorEnv(m.app.Settings), []string{cluster.LaunchEnv + "=" + launch.Encode()}),
		Stdout: out.pipe.File, Stderr: out.pipe.File,
	})
	if err != nil {
		out.pipe.Close()
		return err
	}
	m.executors[id], m.outputs[id] = p, out
	m.feed.Send(cluster.Started{Executor: id, Host: launch.Host, Cores: m.cores})
	m.running.Go(func() { m.watch(p, out, launch) })
	return nil
}

func (m *manager) watch(p *process.Process, out *output, launch cluster.Launch) {
	started := time.Now()
	status, reason := p.Wait()
	out.pipe.Close()
	if cause := out.crash.Cause(); status == cluster.CrashStatus && cause != "" {
		reason += ": " + cause
	}
	for _, dir := range append([]string{launch.Scratch}, launch.MoreScratch...) {
		_ = os.RemoveAll(dir) // Close tries again, and reports
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	m.exited = append(m.exited, launch.ID)
	if len(m.exited) > keptOutputs {
		delete(m.outputs, m.exited[0])
		m.exited = m.exited[1:]
	}
	var delay time.Duration
	_, unasked := m.executors[launch.ID]
	if unasked {
		delete(m.executors, launch.ID)
		delete(m.leaving, launch.ID)
		delay = m.backoff.Fail(started, restartStep)
	} else {
		reason = "released"
	}
	m.feed.Send(cluster.Exited{Executor: launch.ID, Reason: reason, Blameless: !unasked})
	if !m.ended {
		time.AfterFunc(delay, m.fill)
	}
}
