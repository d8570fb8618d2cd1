package rdd

import (
	"context"
	"errors"
	"iter"
	"log/slog"

	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/task"
)

// Task is one attempt at one partition. It is valid until the function that receives it returns.
type Task struct{ call *executor.Call }

// Context is cancelled when the task is killed or ends, and when its input or output fails.
func (t *Task) Context() context.Context { return t.call.Context() }

// Partition returns the index of the partition that the function is computing.
func (t *Task) Partition() int { return t.call.Partition }

// Attempt counts the task's earlier attempts, from 0. It keeps counting across stage retries.
func (t *Task) Attempt() int { return t.call.AttemptNumber() }

// Logger returns a logger whose warnings and errors go to the driver's, with the partition, attempt and executor.
// In any 10 seconds, at most 20 arrive there, 5 of them with one message, and then a count of the rest.
// Lower levels stay in the executor's own log.
func (t *Task) Logger() *slog.Logger { return t.call.UserLog() }

// File returns the local path of a file from [Context.AddFile] or --files, or the folder of one from --archives.
func (t *Task) File(name string) (path string, err error) { return t.call.File(name) }

var errInputReused = task.Permanent(errors.New("the input iterator was used twice, or after the function returned; collect it into a slice to read it again"))

//go:noinline
func newInput(gate *task.Gate) *task.Input { return gate.NewInput(errInputReused) }

// inputOf returns the first input as user code gets it. It can be read once, on any goroutine.
//
//go:noinline
func inputOf[T any](c *executor.Call, gate *task.Gate) iter.Seq[T] {
	in := newFirstInput(c, gate, new(recordType[T]))
	return func(yield func(T) bool) { in.read(yield) }
}

// pairInputOf is [inputOf] for a PairRDD.
//
//go:noinline
func pairInputOf[K, V any](c *executor.Call, gate *task.Gate) iter.Seq2[K, V] {
	in := newFirstInput(c, gate, new(pairType[K, V]))
	return func(yield func(K, V) bool) { in.read(yield) }
}

// firstInput is the untyped half of the iterator over an operator's first input.
type firstInput struct {
	call    *executor.Call
	guard   *task.Input
	records looper
}

//go:noinline
func newFirstInput(c *executor.Call, gate *task.Gate, records looper) *firstInput {
	return &firstInput{c, newInput(gate), records}
}

//go:noinline
func (in *firstInput) read(yield any) {
	in.guard.Read(func(r *task.Reading) { in.records.run(&loop{kind: inputLoop, call: in.call, yield: yield, reading: r}) })
}

// emitThrough returns an operator's output as user code gets it, guarded by a gate.
//
//go:noinline
func emitThrough[T any](g *task.Gate, yield func(T) bool) func(T) bool {
	return func(v T) (more bool) {
		if !g.Enter() {
			return false
		}
		returned := false
		defer g.Leave(&returned, &more)
		more = yield(v)
		returned = true
		return more
	}
}

// Generic code is compiled in the user's package, where Go inlines a function of a package that the
// user does not import only if this one has inlined it. These three run for every record of a FlatMap.

func onOwner(g *task.Gate) bool                 { return g.OnOwner() }
func enterQuickly(g *task.Gate) bool            { return g.EnterQuickly() }
func leaveQuickly(g *task.Gate, more bool) bool { return g.LeaveQuickly(more) }
