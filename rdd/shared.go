package rdd

import (
	"errors"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shared"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/task"
)

// Broadcast is a read-only value that crosses to each executor once, however many tasks capture it.
type Broadcast[T any] struct{ state *shared.Broadcast }

// Broadcast takes a snapshot of v, which follows the rules for records. If it cannot, the tasks that use it fail.
// The value is freed once the Broadcast is unreachable.
func (c *Context) Broadcast[T any](v T) Broadcast[T] {
	return Broadcast[T]{c.owner().broadcast(codec.ValueAt(&v))}
}

func (o *owner) broadcast(value codec.Values) *shared.Broadcast {
	encoded, err := value.Append(nil)
	if err != nil {
		err = plan.NewOrigin("Broadcast").Blame(err)
	}
	return o.app.Shared.NewBroadcast(func() ([]byte, error) { return encoded, err })
}

// Value returns the value, which all tasks of a process share and none may change. It panics after Destroy.
func (b Broadcast[T]) Value() T {
	if b.state == nil {
		panic(task.Permanent(errors.New("the Broadcast is the zero value; it must come from Context.Broadcast")))
	}
	pointer := b.state.Decoded()
	if pointer == nil {
		var err error
		if pointer, err = b.state.Decode(decodeBroadcast[T]); err != nil {
			panic(err)
		}
	}
	return *pointer.(*T)
}

func decodeBroadcast[T any](encoded []byte) (any, error) {
	value := make([]T, 1)
	_, err := codec.ValuesOf(value).Share(encoded)
	return &value[0], err
}

// Destroy frees the value everywhere, now. Tasks that use it afterwards fail.
func (b Broadcast[T]) Destroy() {
	if b.state != nil {
		b.state.Destroy()
	}
}

// Accumulator is a total that tasks add to and the driver reads. It counts each partition of the RDD or action
// that adds to it once, from an attempt that read it to the end, however often that is retried or recomputed.
type Accumulator[T any] struct {
	state *shared.Accumulator
	zero  func() T
	merge func(T, T) T
}

// Counter returns an accumulator that sums, from 0. The name is for the web UI.
func (c *Context) Counter(name string) Accumulator[int64] {
	counter := c.Accumulator(name, func() int64 { return 0 }, Sum[int64])
	counter.state.AnyOrder = true
	return counter
}

// Accumulator returns an accumulator that merges values into zero(). merge must be associative, and may change
// and return its first argument. Partitions are merged in order, so the total does not depend on timing.
func (c *Context) Accumulator[T any](name string, zero func() T, merge func(T, T) T) Accumulator[T] {
	state := &shared.Accumulator{Name: name, Merger: &merging[T]{zero, merge}}
	return Accumulator[T]{c.app.Shared.AddAccumulator(state), zero, merge}
}

// merging is a [shared.Merger].
type merging[T any] struct {
	zero  func() T
	merge func(T, T) T
}

func (m *merging[T]) Zero() codec.Values { return codec.ValuesOf([]T{m.zero()}) }

func (m *merging[T]) MergeInto(total, update codec.Values) {
	sum := &codec.Slice[T](total)[0]
	*sum = m.merge(*sum, codec.Slice[T](update)[0])
}

// Add adds v, on behalf of the partition that t is computing.
func (a Accumulator[T]) Add(t *Task, v T) {
	s := t.call.LockSubtotal(a.state.ID)
	defer t.call.UnlockSubtotal()
	if s.Sum.Len() == 0 {
		s.Start(codec.ValuesOf([]T{a.zero()}))
	}
	sum, addend := &codec.Slice[T](s.Sum)[0], &codec.Slice[T](s.Addend)[0]
	*addend = v
	s.Before()
	*sum = a.merge(*sum, *addend)
	s.After()
}

// Value returns a copy of the total of the tasks that have ended, or zero() if there are none.
// Only the driver has it: in a task, Value panics.
func (a Accumulator[T]) Value() T { return codec.Slice[T](totalOf(a.state))[0] }

func totalOf(a *shared.Accumulator) codec.Values {
	if a.Merger == nil || task.InAttempt() {
		panic(task.Permanent(errors.New("only the driver can read an accumulator's value")))
	}
	return a.Total()
}
