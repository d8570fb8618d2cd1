package rdd

import (
	"context"
	"errors"
	"iter"

	"github.com/hibana-go/hibana/internal/lineage"
	"github.com/hibana-go/hibana/internal/task"
)

// Task is one attempt at one partition. It is valid until the function that receives it returns.
type Task struct{ call *lineage.Call }

// Context is cancelled when the task is killed or ends.
func (t *Task) Context() context.Context { return t.call.Context() }

// Partition returns the index of the partition that the function is computing.
func (t *Task) Partition() int { return t.call.Partition }

// Attempt counts the task's earlier attempts, from 0. It keeps counting across stage retries.
func (t *Task) Attempt() int { return t.call.Spec.Attempt }

// File returns the local path of a file from [Context.AddFile] or --files, or the folder of one from --archives.
func (t *Task) File(name string) (path string, err error) {
	return t.call.Remote.File(t.Context(), name)
}

// inputOf returns a narrow input as user code gets it: single-use, and failing for good.
//
//go:noinline
func inputOf[T any](c *lineage.Call, input int) iter.Seq[T] {
	used := false
	return func(yield func(T) bool) {
		if used {
			c.Fail(task.Permanent(errors.New("the input iterator was used twice; collect it into a slice to read it again")))
		}
		used = true
		upstream := true // a panic in the loop's body is the user's own to recover
		defer c.Intercept(&upstream)
		lineage.Read(c, input, func(v T) bool {
			upstream = false
			more := yield(v)
			upstream = true
			return more
		})
		upstream = false
	}
}

// unpaired returns pairs as keys and values.
//
//go:noinline
func unpaired[K, V any](pairs iter.Seq[Pair[K, V]]) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { pairs(func(p Pair[K, V]) bool { return yield(p.Key, p.Value) }) }
}

// emitter is an operator's output as user code gets it: deaf once the consumer has stopped, and failing for good.
type emitter[T any] struct {
	call    *lineage.Call
	yield   func(T) bool
	stopped bool
}

func (e *emitter[T]) emit(v T) bool {
	if e.stopped {
		return false
	}
	e.call.Check()
	downstream := true
	defer e.call.Intercept(&downstream)
	e.stopped = !e.yield(v)
	downstream = false
	return !e.stopped
}

// returned takes the user function's result, and reports whether the consumer wants more.
func (e *emitter[T]) returned(err error) bool {
	e.call.Returned(err)
	return !e.stopped
}
