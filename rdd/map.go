package rdd

import (
	"iter"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/operator"
	"github.com/hibana-go/hibana/internal/engine/plan"
)

// Map returns f of each record.
func (r RDD[T]) Map[U any](f func(T) U) RDD[U] {
	return newRDD[U](r.h.mapped("Map", &mapOp[T, U]{f}))
}

type mapOp[T, U any] struct{ f func(T) U }

func (o *mapOp[T, U]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(U) bool)
	return executor.Read(c, 0, func(v T) bool { return yield(o.f(v)) })
}

// TryMap returns f of each record. An error fails the task.
func (r RDD[T]) TryMap[U any](f func(T) (U, error)) RDD[U] {
	return newRDD[U](r.h.mapped("TryMap", &tryMapOp[T, U]{f}))
}

type tryMapOp[T, U any] struct{ f func(T) (U, error) }

func (o *tryMapOp[T, U]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(U) bool)
	return executor.Read(c, 0, func(v T) bool {
		u, err := o.f(v)
		c.Returned(err)
		return yield(u)
	})
}

// FilterMap returns f of each record for which it reports true.
func (r RDD[T]) FilterMap[U any](f func(T) (U, bool)) RDD[U] {
	return newRDD[U](r.h.narrow("FilterMap", &filterMapOp[T, U]{f}, plan.RecordByRecord|plan.Filters))
}

type filterMapOp[T, U any] struct{ f func(T) (U, bool) }

func (o *filterMapOp[T, U]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(U) bool)
	return executor.Read(c, 0, func(v T) bool {
		u, ok := o.f(v)
		return !ok || yield(u)
	})
}

// Filter returns the records for which f reports true. It keeps the partitioner.
//
//go:noinline
func (r RDD[T]) Filter(f func(T) bool) RDD[T] {
	r.h = r.h.filter(new(recordType[T]), f)
	return r
}

//go:noinline
func (h handle) filter(records looper, keep any) handle {
	return h.narrow("Filter", filterOp{records, keep}, plan.RecordByRecord|plan.KeepsKeys|plan.Filters)
}

// FlatMap returns all that f yields for each record. A nil sequence is empty.
func (r RDD[T]) FlatMap[U any](f func(T) iter.Seq[U]) RDD[U] {
	return newRDD[U](r.h.mapped("FlatMap", &flatMapOp[T, U]{f}))
}

type flatMapOp[T, U any] struct{ f func(T) iter.Seq[U] }

func (o *flatMapOp[T, U]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(U) bool)
	gate := c.NewSequenceGate(c.Log())
	defer gate.Close()
	guarded := emitThrough(gate, yield)
	each := func(u U) bool {
		if onOwner(gate) && enterQuickly(gate) {
			return leaveQuickly(gate, yield(u))
		}
		return guarded(u)
	}
	return executor.Read(c, 0, func(v T) bool {
		if seq := o.f(v); seq != nil {
			gate.Open()
			seq(each)
		}
		return gate.Returned(nil)
	})
}

// MapToPair returns the key and value that f gives for each record.
func (r RDD[T]) MapToPair[K comparable, V any](f func(T) (K, V)) PairRDD[K, V] {
	return newPairRDD[K, V](r.h.mapped("MapToPair", &mapToPairOp[T, K, V]{f}))
}

type mapToPairOp[T, K, V any] struct{ f func(T) (K, V) }

func (o *mapToPairOp[T, K, V]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Pair[K, V]) bool)
	return executor.Read(c, 0, func(record T) bool {
		k, v := o.f(record)
		return yield(Pair[K, V]{k, v})
	})
}

// ComputeInto is Compute and [pairType.Unzip] in one loop.
func (o *mapToPairOp[T, K, V]) ComputeInto(c *executor.Call, b *shuffle.Batcher) bool {
	var batch pairBatch[K, V]
	return executor.Read(c, 0, func(record T) bool {
		n := batch.n
		if n == 0 {
			batch.keys, batch.values = codec.Slice[K](b.Keys), codec.Slice[V](b.Values)
		}
		batch.keys[n], batch.values[n] = o.f(record)
		if batch.n++; batch.n < len(batch.keys) && (isLight(b, n) || b.HasRoom(n)) {
			return true
		}
		batch.n = 0
		return b.Flush(n + 1)
	}) && b.Flush(batch.n)
}

// FlatMapToPair returns all the keys and values that f yields for each record. A nil sequence is empty.
func (r RDD[T]) FlatMapToPair[K comparable, V any](f func(T) iter.Seq2[K, V]) PairRDD[K, V] {
	return newPairRDD[K, V](r.h.mapped("FlatMapToPair", &flatMapToPairOp[T, K, V]{f}))
}

type flatMapToPairOp[T, K, V any] struct{ f func(T) iter.Seq2[K, V] }

func (o *flatMapToPairOp[T, K, V]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Pair[K, V]) bool)
	gate := c.NewSequenceGate(c.Log())
	defer gate.Close()
	guarded := emitThrough(gate, yield)
	each := func(k K, v V) bool {
		if onOwner(gate) && enterQuickly(gate) {
			return leaveQuickly(gate, yield(Pair[K, V]{k, v}))
		}
		return guarded(Pair[K, V]{k, v})
	}
	return executor.Read(c, 0, func(record T) bool {
		if seq := o.f(record); seq != nil {
			gate.Open()
			seq(each)
		}
		return gate.Returned(nil)
	})
}

// KeyBy returns each record as a value under the key that f gives it.
func (r RDD[T]) KeyBy[K comparable](f func(T) K) PairRDD[K, T] {
	return newPairRDD[K, T](r.h.mapped("KeyBy", &keyByOp[T, K]{f}))
}

type keyByOp[T, K any] struct{ f func(T) K }

func (o *keyByOp[T, K]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Pair[K, T]) bool)
	return executor.Read(c, 0, func(v T) bool { return yield(Pair[K, T]{o.f(v), v}) })
}

// Process calls f for each record, and returns all that it emits. It is the per-record operation that
// has the [Task], for accumulators and files. An error fails the task.
func (r RDD[T]) Process[U any](f func(t *Task, v T, emit func(U)) error) RDD[U] {
	return newRDD[U](r.h.mapped("Process", &processOp[T, U]{f}))
}

type processOp[T, U any] struct {
	f func(*Task, T, func(U)) error
}

func (o *processOp[T, U]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(U) bool)
	gate := c.NewGate(c.Log())
	defer gate.Close()
	t, each := &Task{c}, emitThrough(gate, yield)
	emit := func(u U) { each(u) }
	return executor.Read(c, 0, func(v T) bool {
		gate.Open()
		return gate.Returned(o.f(t, v, emit))
	})
}

// MapPartitions calls f once for each partition, even an empty one, and returns all that it emits.
// f should return once emit reports false. An error fails the task.
//
// Any goroutine may read in or call emit until f returns. A later call does nothing, and is logged.
//
// Options: [KeepPartitioner].
func (r RDD[T]) MapPartitions[U any](f func(t *Task, in iter.Seq[T], emit func(U) bool) error, opts ...Option) RDD[U] {
	return newRDD[U](r.h.mapPartitions("MapPartitions", &mapPartitionsOp[T, U]{f}, opts))
}

// mapPartitions returns an RDD whose operator gets the same partition of h and of the others, whole.
//
//go:noinline
func (h handle) mapPartitions(operation string, op plan.Operator, opts options, others ...handle) handle {
	var traits plan.Traits
	if opts.has(keepPartitionerOption) {
		traits = plan.KeepsKeys
	}
	return h.derive(operation, operator.Narrow(op, traits), opts.allow(keepPartitionerOption), others...)
}

type mapPartitionsOp[T, U any] struct {
	f func(*Task, iter.Seq[T], func(U) bool) error
}

func (o *mapPartitionsOp[T, U]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(U) bool)
	gate := c.OpenGate()
	defer gate.Close()
	return gate.Returned(o.f(&Task{c}, inputOf[T](c, gate), emitThrough(gate, yield)))
}

// Glom returns one slice for each partition, holding its records. That of an empty partition is empty.
func (r RDD[T]) Glom[G interface{ []T }]() RDD[G] {
	return newRDD[G](r.h.narrow("Glom", new(glomOp[T]), 0))
}

type glomOp[T any] struct{}

func (*glomOp[T]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func([]T) bool)
	records := []T{}
	executor.Read(c, 0, func(v T) bool {
		records = append(records, v)
		return true
	})
	return yield(records)
}
