package executor

import (
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/task"
)

// This file lets the tasks of an executor share what they make from the same input. In each function, use names
// what is made, and build returns it with its size. The caller must not change the value, and defers done.

// IsWhole reports whether every task reads all of a shuffled input.
func (c *Call) IsWhole(input int) bool { return c.inputs[input].Whole }

// FromWhole returns what build makes of all the partitions of a shuffled input, which hold some bytes in all.
func FromWhole[T any](c *Call, input int, use string, build func(frames frame.Stream, bytes int64) (T, int64)) (_ T, done func()) {
	d := c.directory(c.inputs[input].Shuffle.ID)
	key := memory.MemoKey{Origin: memory.Origin{Shuffle: d.Shuffle}, Version: d.Digest, Use: use}
	return memoized(c, key, func() (T, int64) {
		return build(c.Metered(c.fetchRange(d, shuffle.Range{To: shuffle.End}), &c.Metrics.ShuffleRead), d.Bytes)
	})
}

// FromCached returns what build makes of a narrow input that this executor has cached. It returns the zero value
// for any other input, and the first time that it is asked, since a value that is used once is not worth keeping.
func FromCached[T any](c *Call, input int, use string, build func() (T, int64)) (value T, done func()) {
	in := c.inputs[input]
	if in.Shuffle != nil || !in.Parent.Persisted() {
		return value, func() {}
	}
	key := memory.MemoKey{Origin: memory.Origin{RDD: in.Parent.ID}, Partition: c.Partition, Use: use}
	isFirst := false
	_, done = memoized(c, key, func() (struct{}, int64) {
		isFirst = true
		return struct{}{}, 0
	})
	done()
	key.Version = c.attempt.executor.Blocks.Version(task.BlockID{RDD: in.Parent.ID, Partition: c.Partition})
	if isFirst || key.Version == 0 {
		return value, func() {}
	}
	return memoized(c, key, build)
}

func memoized[T any](c *Call, key memory.MemoKey, build func() (T, int64)) (_ T, done func()) {
	value, done, err := c.attempt.executor.memo.Get(c.Context(), key, func() (any, int64) {
		defer c.Workspace().Budget.Hurry()()
		return build()
	})
	c.Must(err)
	return value.(T), done
}

// RemoveShuffle frees a shuffle's output, and all that was made from it.
func (e *Executor) RemoveShuffle(id task.ShuffleID) {
	e.Shuffles.Remove(id)
	e.memo.Forget(memory.Origin{Shuffle: id})
}

// RemoveBlocks frees an RDD's cached blocks, and all that was made from them.
func (e *Executor) RemoveBlocks(id task.RDDID) {
	e.Blocks.Remove(id)
	e.memo.Forget(memory.Origin{RDD: id})
}
