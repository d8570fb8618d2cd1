package rdd

import (
	"fmt"
	"iter"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/operator"
	"github.com/hibana-go/hibana/internal/task"
)

// Zip pairs the records of r and o by position. They must have as many partitions, and as many records in each.
func (r RDD[T]) Zip[U any, J interface{ Joined[T, U] }](o RDD[U]) RDD[J] {
	return newRDD[J](r.h.mapPartitions("Zip", new(zipOp[T, U]), nil, o.h))
}

// ZipPartitions calls f once for each partition of r with the same one of o, which must have as many.
//
// Options: [KeepPartitioner], which keeps that of r.
func (r RDD[T]) ZipPartitions[U, W any](o RDD[U], f func(t *Task, a iter.Seq[T], b iter.Seq[U], emit func(W) bool) error, opts ...Option) RDD[W] {
	return newRDD[W](r.h.mapPartitions("ZipPartitions", &zipPartitionsOp[T, U, W]{f}, opts, o.h))
}

type zipPartitionsOp[T, U, W any] struct {
	f func(*Task, iter.Seq[T], iter.Seq[U], func(W) bool) error
}

func (o *zipPartitionsOp[T, U, W]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(W) bool)
	gate := c.OpenGate()
	defer gate.Close()
	return gate.Returned(o.f(&Task{c}, inputOf[T](c, gate), secondInputOf[U](c, gate), emitThrough(gate, yield)))
}

// secondInputOf is [inputOf] for an input that is read while the first is open, and may be holding buffers.
func secondInputOf[U any](c *executor.Call, gate *task.Gate) iter.Seq[U] {
	in := newInput(gate)
	return func(yield func(U) bool) {
		in.Read(func(r *task.Reading) {
			each := func(u U) bool {
				r.Pause()
				return r.Resume(yield(u))
			}
			if !operator.ShouldSetAside(c, 1) {
				executor.Read(c, 1, each)
				return
			}
			operator.ReadAside(c, 1, func(batch codec.Values) bool {
				for _, u := range codec.Slice[U](batch) {
					if !each(u) {
						return false
					}
				}
				return true
			})
		})
	}
}

type zipOp[T, U any] struct{}

func (*zipOp[T, U]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Joined[T, U]) bool)
	// A switch of coroutines costs as much as thirty records, so the right side comes in batches.
	next, stop := iter.Pull(func(yield func([]U) bool) {
		b := operator.NewRecordBatcher(c, 1, func(batch codec.Values) bool { return yield(codec.Slice[U](batch)) })
		batch, n := codec.Slice[U](b.Values), 0
		gate := c.OpenGate() // records a panic here, where its stack still stands
		defer gate.Close()
		for u := range secondInputOf[U](c, gate) {
			batch[n] = u
			if n++; n < len(batch) && (isLight(b, n-1) || b.HasRoom(n-1)) {
				continue
			}
			if !b.Flush(n) {
				return
			}
			batch, n = codec.Slice[U](b.Values), 0
		}
		b.Flush(n)
	})
	defer stop()
	var right []U
	more := func() bool {
		for ok := true; ok && len(right) == 0; {
			right, ok = next()
		}
		return len(right) > 0
	}
	complete := executor.Read(c, 0, func(t T) bool {
		if !more() {
			c.Fail(unequalZip(c.Partition))
		}
		u := right[0]
		right = right[1:]
		return yield(Joined[T, U]{t, u})
	})
	if complete && more() {
		c.Fail(unequalZip(c.Partition))
	}
	return complete
}

func unequalZip(partition int) error {
	return task.Permanent(fmt.Errorf("cannot Zip: the RDDs have different numbers of records in partition %d", partition))
}

// ZipWithIndex returns each record under its position in the RDD, from 0. If there are several
// partitions, the first action reads all but the last once more, to count them.
//
//go:noinline
func (r RDD[T]) ZipWithIndex() PairRDD[int64, T] {
	return newPairRDD[int64, T](r.h.number("ZipWithIndex", new(recordType[T]), true))
}

// ZipWithUniqueID returns record i of partition k under the id i*n+k, where n is the number of partitions.
// The ids have gaps, but need no counting.
//
//go:noinline
func (r RDD[T]) ZipWithUniqueID() PairRDD[int64, T] {
	return newPairRDD[int64, T](r.h.number("ZipWithUniqueID", new(recordType[T]), false))
}

//go:noinline
func (h handle) number(operation string, records looper, consecutive bool) handle {
	n := new(operator.Numbering)
	return h.derive(operation, n.Define(numberOp{records, n}, consecutive), nil)
}

// Cartesian returns every combination of a record of r and one of o: none if either is empty.
// It has a partition for each combination of theirs.
func (r RDD[T]) Cartesian[U any, J interface{ Joined[T, U] }](o RDD[U]) RDD[J] {
	op := new(cartesianOp[T, U])
	return newRDD[J](r.h.derive("Cartesian", op.inputs.Define(op), nil, o.h))
}

type cartesianOp[T, U any] struct{ inputs operator.Cartesian }

//go:noinline
func (o *cartesianOp[T, U]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Joined[T, U]) bool)
	return o.inputs.Read(c, func(left, rights codec.Values) bool {
		t := *codec.PointerTo(left).(*T)
		for _, u := range codec.Slice[U](rights) {
			if c.Check(); !yield(Joined[T, U]{t, u}) {
				return false
			}
		}
		return true
	})
}
