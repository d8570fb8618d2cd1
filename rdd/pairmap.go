package rdd

import (
	"iter"

	"github.com/hibana-go/hibana/internal/engine/executor"
)

// Keys returns the key of each pair, repeats included.
//
//go:noinline
func (p PairRDD[K, V]) Keys() RDD[K] {
	return newRDD[K](p.h.field("Keys", new(pairType[K, V]), keysLoop))
}

// Values returns the value of each pair.
//
//go:noinline
func (p PairRDD[K, V]) Values() RDD[V] {
	return newRDD[V](p.h.field("Values", new(pairType[K, V]), valuesLoop))
}

//go:noinline
func (h handle) field(operation string, pairs looper, kind loopKind) handle {
	return h.mapped(operation, fieldOp{pairs, kind})
}

// Map returns f of each pair.
func (p PairRDD[K, V]) Map[U any](f func(K, V) U) RDD[U] {
	return newRDD[U](p.h.mapped("Map", &pairMapOp[K, V, U]{f}))
}

type pairMapOp[K, V, U any] struct{ f func(K, V) U }

func (o *pairMapOp[K, V, U]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(U) bool)
	return executor.Read(c, 0, func(p Pair[K, V]) bool { return yield(o.f(p.Key, p.Value)) })
}

// FlatMap returns all that f yields for each pair. A nil sequence is empty.
func (p PairRDD[K, V]) FlatMap[U any](f func(K, V) iter.Seq[U]) RDD[U] {
	return newRDD[U](p.h.mapped("FlatMap", &pairFlatMapOp[K, V, U]{f}))
}

type pairFlatMapOp[K, V, U any] struct{ f func(K, V) iter.Seq[U] }

func (o *pairFlatMapOp[K, V, U]) Compute(c *executor.Call, out executor.Yield) bool {
	return (&flatMapOp[Pair[K, V], U]{func(p Pair[K, V]) iter.Seq[U] { return o.f(p.Key, p.Value) }}).Compute(c, out)
}

// MapToPair returns the key and value that f gives for each pair. It drops the partitioner; MapValues does not.
func (p PairRDD[K, V]) MapToPair[L comparable, W any](f func(K, V) (L, W)) PairRDD[L, W] {
	return newPairRDD[L, W](p.h.mapped("MapToPair", &pairMapToPairOp[K, V, L, W]{f}))
}

type pairMapToPairOp[K, V, L, W any] struct{ f func(K, V) (L, W) }

func (o *pairMapToPairOp[K, V, L, W]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Pair[L, W]) bool)
	return executor.Read(c, 0, func(p Pair[K, V]) bool {
		l, w := o.f(p.Key, p.Value)
		return yield(Pair[L, W]{l, w})
	})
}

// FlatMapToPair returns all the keys and values that f yields for each pair. A nil sequence is empty.
func (p PairRDD[K, V]) FlatMapToPair[L comparable, W any](f func(K, V) iter.Seq2[L, W]) PairRDD[L, W] {
	return newPairRDD[L, W](p.h.mapped("FlatMapToPair", &pairFlatMapToPairOp[K, V, L, W]{f}))
}

type pairFlatMapToPairOp[K, V, L, W any] struct{ f func(K, V) iter.Seq2[L, W] }

func (o *pairFlatMapToPairOp[K, V, L, W]) Compute(c *executor.Call, out executor.Yield) bool {
	return (&flatMapToPairOp[Pair[K, V], L, W]{func(p Pair[K, V]) iter.Seq2[L, W] { return o.f(p.Key, p.Value) }}).Compute(c, out)
}

// MapValues replaces each value with f of it. It keeps the partitioner.
func (p PairRDD[K, V]) MapValues[W any](f func(V) W) PairRDD[K, W] {
	return newPairRDD[K, W](p.h.keysKept("MapValues", &mapValuesOp[K, V, W]{f}))
}

type mapValuesOp[K, V, W any] struct{ f func(V) W }

func (o *mapValuesOp[K, V, W]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Pair[K, W]) bool)
	return executor.Read(c, 0, func(p Pair[K, V]) bool { return yield(Pair[K, W]{p.Key, o.f(p.Value)}) })
}

// FlatMapValues returns each key with all that f yields for its value. A nil sequence is empty. It keeps the partitioner.
func (p PairRDD[K, V]) FlatMapValues[W any](f func(V) iter.Seq[W]) PairRDD[K, W] {
	return newPairRDD[K, W](p.h.keysKept("FlatMapValues", &flatMapValuesOp[K, V, W]{f}))
}

type flatMapValuesOp[K, V, W any] struct{ f func(V) iter.Seq[W] }

func (o *flatMapValuesOp[K, V, W]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Pair[K, W]) bool)
	var key K
	return (&flatMapOp[Pair[K, V], W]{func(p Pair[K, V]) iter.Seq[W] {
		key = p.Key
		return o.f(p.Value)
	}}).Compute(c, func(w W) bool { return yield(Pair[K, W]{key, w}) })
}

// Filter returns the pairs for which f reports true. It keeps the partitioner.
//
//go:noinline
func (p PairRDD[K, V]) Filter(f func(K, V) bool) PairRDD[K, V] {
	p.h = p.h.filter(new(pairType[K, V]), f)
	return p
}

// Process is [RDD.Process] for pairs.
func (p PairRDD[K, V]) Process[L comparable, W any](f func(t *Task, k K, v V, emit func(L, W)) error) PairRDD[L, W] {
	return newPairRDD[L, W](p.h.mapped("Process", &pairProcessOp[K, V, L, W]{f}))
}

type pairProcessOp[K, V, L, W any] struct {
	f func(*Task, K, V, func(L, W)) error
}

func (o *pairProcessOp[K, V, L, W]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Pair[L, W]) bool)
	gate := c.NewGate(c.Log())
	defer gate.Close()
	t, each := &Task{c}, emitThrough(gate, yield)
	emit := func(l L, w W) { each(Pair[L, W]{l, w}) }
	return executor.Read(c, 0, func(p Pair[K, V]) bool {
		gate.Open()
		return gate.Returned(o.f(t, p.Key, p.Value, emit))
	})
}

// MapPartitions is [RDD.MapPartitions] for pairs.
//
// Options: [KeepPartitioner].
func (p PairRDD[K, V]) MapPartitions[L comparable, W any](f func(t *Task, in iter.Seq2[K, V], emit func(L, W) bool) error, opts ...Option) PairRDD[L, W] {
	return newPairRDD[L, W](p.h.mapPartitions("MapPartitions", &pairMapPartitionsOp[K, V, L, W]{f}, opts))
}

type pairMapPartitionsOp[K, V, L, W any] struct {
	f func(*Task, iter.Seq2[K, V], func(L, W) bool) error
}

func (o *pairMapPartitionsOp[K, V, L, W]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Pair[L, W]) bool)
	gate := c.OpenGate()
	defer gate.Close()
	each := emitThrough(gate, yield)
	emit := func(l L, w W) bool { return each(Pair[L, W]{l, w}) }
	return gate.Returned(o.f(&Task{c}, pairInputOf[K, V](c, gate), emit))
}
