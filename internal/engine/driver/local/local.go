// Package local is the backend of local mode: one executor in the driver's process, which reads the plan's nodes as they are.
package local

import (
	"context"
	"sync"
	"time"

	"github.com/hibana-go/hibana/internal/data/block"
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/driver"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/engine/scheduler"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
)

const executorID task.ExecutorID = "driver"

// Backend is a [driver.Backend]. It is also its executor's [executor.Remote] and its tasks' [executor.Inputs].
type Backend struct {
	driver   *driver.Driver
	executor *executor.Executor
	file     func(name string) (path string, err error)
	copier   Copier // nil outside tests

	mu          sync.Mutex
	directories map[task.ShuffleID]directory
}

// directory is that of one version of a shuffle's output.
type directory struct {
	*shuffle.Directory
	version int
}

// Start attaches an executor with some cores to d. It fills in the parts of cfg that join the two.
// file finds the files that were added to the application.
func Start(ctx context.Context, d *driver.Driver, cfg executor.Config, cores int, file func(name string) (path string, err error)) *Backend {
	b := &Backend{driver: d, file: file, directories: map[task.ShuffleID]directory{}}
	b.copier = CopierOf(ctx)
	cfg.ID, cfg.Remote, cfg.IsAlone = executorID, b, true
	cfg.Notify = func(n task.Notice) { d.Notice(executorID, n) }
	cfg.Done = func(r executor.Result) { d.TasksEnded(r) }
	cfg.Evicted = func(status block.Status) { d.BlockMoved(executorID, status) }
	b.executor = executor.New(cfg)
	d.Attach(b)
	d.ExecutorAdded(event.ExecutorAdded{Executor: executorID, Host: "localhost", Cores: cores, Memory: memory.BudgetFor(cfg.Memory)})
	return b
}

// Close stops the executor. It waits only briefly for tasks whose user code is blocked.
func (b *Backend) Close(error) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	b.executor.Stop(ctx)
	return nil
}

// NewStage implements [driver.Backend].
func (b *Backend) NewStage(s *scheduler.Stage) driver.Stage {
	if b.copier != nil {
		return b.newCopiedStage(s)
	}
	return stage{b}
}

// stage has nothing to pack, since no function travels.
type stage struct{ backend *Backend }

func (stage) Pack() error { return nil }
func (stage) Drop()       {}

func (s stage) Launch(t scheduler.Task) error {
	s.launch(t, &t.Stage.Code().Stage)
	return nil
}

func (s stage) launch(t scheduler.Task, code *plan.Stage) {
	s.backend.executor.Launch(executor.Task{ID: t.ID, Stage: code, Partition: t.Partition, Attempt: t.Attempt, Share: t.Share, Inputs: s.backend})
}

// Kill implements [driver.Backend].
func (b *Backend) Kill(_ task.ExecutorID, id task.ID) { b.executor.Kill(id) }

// RemoveShuffle implements [driver.Backend].
func (b *Backend) RemoveShuffle(id task.ShuffleID) {
	b.mu.Lock()
	delete(b.directories, id)
	b.mu.Unlock()
	b.executor.RemoveShuffle(id)
}

// RemoveOutput implements [driver.Backend].
func (b *Backend) RemoveOutput(id task.ShuffleID, output task.MapOutput) {
	b.executor.Shuffles.RemoveOutput(id, output.Attempt)
}

// RemoveBlocks implements [driver.Backend].
func (b *Backend) RemoveBlocks(id task.RDDID) { b.executor.RemoveBlocks(id) }

// RemoveBroadcast does nothing, since tasks share the driver's value.
func (*Backend) RemoveBroadcast(task.BroadcastID) {}

// Replicate does nothing, since there is no other executor.
func (*Backend) Replicate(task.BlockID, block.Storage) {}

// AwaitReplicas returns at once.
func (*Backend) AwaitReplicas(context.Context, *plan.Node) {}

// Split implements [executor.Inputs].
func (*Backend) Split(p plan.Partition) any { return p.Node.Splits[p.Index] }

// Directory implements [executor.Inputs].
func (b *Backend) Directory(id task.ShuffleID) *shuffle.Directory {
	b.mu.Lock()
	defer b.mu.Unlock()
	outputs, version := b.driver.MapOutputs(id)
	if version == 0 {
		return nil
	}
	if b.directories[id].version != version {
		b.directories[id] = directory{shuffle.NewDirectory(id, outputs), version}
	}
	return b.directories[id].Directory
}

// Shuffle implements [executor.Remote].
func (b *Backend) Shuffle(_ context.Context, d *shuffle.Directory, r shuffle.Range, _ shuffle.Position) frame.Stream {
	return b.executor.Shuffles.Frames(d, r)
}

// Block implements [executor.Remote].
func (*Backend) Block(context.Context, task.BlockID) (frame.Stream, bool) { return nil, false }

// File implements [executor.Remote].
func (b *Backend) File(_ context.Context, name string) (string, error) { return b.file(name) }
