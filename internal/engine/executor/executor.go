package executor

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/data/block"
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/sys/scratch"
	"github.com/hibana-go/hibana/internal/task"
)

// Config is what an executor is made from.
type Config struct {
	ID task.ExecutorID
	// Memory is the limit of the process.
	Memory int64
	// Limits are the same on every executor, so that a result does not depend on where its tasks ran.
	Limits memory.Limits
	// Dirs are scratch folders, at least one, which the caller removes.
	Dirs     []string
	Settings conf.Values
	Log      *slog.Logger
	Stores   *storage.Stores
	Remote   Remote
	// IsAlone says that the application has no other executor.
	IsAlone bool
	// Done and Evicted are called on tasks' goroutines, with no lock held.
	Done    func(Result)
	Evicted func(block.Status)
	// Notify, if set, takes tasks' warnings to the driver. HasOwnLog says that Log is not the driver's, and gets them too.
	Notify    func(task.Notice)
	HasOwnLog bool
	// Stuck, if set, is told how many killed tasks have outlasted the kill timeout, again and again while any has.
	Stuck func(tasks int)
}

// Remote is how tasks reach what may lie outside their executor.
type Remote interface {
	// Shuffle returns the frames in a range of a shuffle, with the errors of [shuffle.Directory.Blame].
	// It may fetch as far as ahead for later tasks.
	Shuffle(ctx context.Context, d *shuffle.Directory, r shuffle.Range, ahead shuffle.Position) frame.Stream
	// Block returns a cached block that another executor holds.
	Block(ctx context.Context, id task.BlockID) (frame.Stream, bool)
	// File returns the local path of a file that was added to the application.
	File(ctx context.Context, name string) (string, error)
}

// Executor runs the tasks it is given, each on a goroutine. The scheduler sees to it that they are not too many.
type Executor struct {
	// Blocks and Shuffles hold what tasks leave behind.
	Blocks   *block.Store
	Shuffles *shuffle.Store

	cfg         Config
	budget      *memory.Budget
	memo        *memory.Memo
	compression shuffle.Compression
	notices     *task.Throttle
	taskLog     *slog.Logger
	// idle reaches the goroutines that wait for another task, until stopping is closed.
	idle     chan *attempt
	stopping chan struct{}
	stop     sync.Once

	mu      sync.Mutex
	running map[task.ID]*task.Attempt
	stuck   []task.ID // see countStuck
	workers sync.WaitGroup
}

// New returns an idle executor.
func New(cfg Config) *Executor {
	budget := memory.NewBudget(memory.BudgetFor(cfg.Memory))
	e := &Executor{
		Blocks: block.NewStore(budget, cfg.Dirs, cfg.Evicted), Shuffles: shuffle.NewStore(cfg.ID, cfg.Dirs...),
		cfg: cfg, budget: budget, compression: shuffle.CompressionOf(cfg.Settings), memo: budget.NewMemo(), running: map[task.ID]*task.Attempt{},
		idle: make(chan *attempt), stopping: make(chan struct{}),
	}
	e.compression.StaysLocal = cfg.IsAlone
	e.openTaskLog()
	return e
}

// Launch starts a task.
func (e *Executor) Launch(t Task) {
	a := &attempt{executor: e, task: t}
	a.workspace = shuffle.Workspace{
		Attempt: task.NewAttempt(t.ID), Limits: e.cfg.Limits, Dir: scratch.Pick(e.cfg.Dirs, t.ID), Compression: e.compression,
	}
	a.workspace.Budget = e.budget.ForTask(a.workspace.Context(), e.cfg.Limits)
	e.mu.Lock()
	e.running[t.ID] = a.workspace.Attempt
	e.mu.Unlock()
	select {
	case e.idle <- a:
	default:
		e.workers.Add(1)
		go e.work(a)
	}
}

// work stays for more tasks, since growing a new goroutine's stack costs more than a short task.
func (e *Executor) work(a *attempt) {
	defer e.workers.Done()
	for self := task.GoroutineID(); ; {
		a.workspace.RunsOn(self)
		e.run(a)
		select {
		case a = <-e.idle:
		case <-e.stopping:
			return
		}
	}
}

func (e *Executor) run(a *attempt) {
	start, running := time.Now(), a.workspace.Attempt
	var result Result
	running.Run(func() {
		a.workspace.Budget.Begin()
		running.Defer(a.workspace.Budget.End)
		value := a.drain()
		result = Result{Value: value, Output: a.output, Sizes: a.sizes, Updates: a.updates, Blocks: e.publish(a), Suspicions: a.suspicions, Choices: a.choices}
	}, func(err error) {
		e.mu.Lock()
		delete(e.running, running.ID)
		e.mu.Unlock()
		running.Metrics.RunTime = time.Since(start)
		a.mu.Lock()
		result.Task, result.Err, result.Metrics, result.Warnings = running.ID, err, running.Metrics, a.warnings
		a.mu.Unlock()
		e.notices.Flush()
		e.cfg.Done(result)
	})
}

// publish shows a task's cached blocks only now that it has succeeded: a retry that found
// them would skip the accumulator updates that were lost with the failed attempt.
func (e *Executor) publish(a *attempt) (stored []block.Status) {
	if len(a.blocks) == 0 {
		return nil
	}
	e.mu.Lock() // so that no block appears after Kill has returned
	defer e.mu.Unlock()
	if a.workspace.Killed() {
		return nil
	}
	for _, w := range a.blocks {
		if status := w.Publish(); !status.Gone() {
			stored = append(stored, status)
		}
	}
	return stored
}

// Kill stops a task, if it is still running. Its result is reported all the same.
func (e *Executor) Kill(id task.ID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if a := e.running[id]; a != nil {
		a.Kill()
		e.watchKilled(id)
	}
}

// Stop kills every task, and waits for them until ctx ends: user code that is blocked cannot be made to return.
func (e *Executor) Stop(ctx context.Context) {
	e.stop.Do(func() { close(e.stopping) })
	e.mu.Lock()
	for _, a := range e.running {
		a.Kill()
	}
	e.mu.Unlock()
	stopped := make(chan struct{})
	go func() {
		e.workers.Wait()
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-ctx.Done():
	}
}
