package rdd

import (
	"fmt"
	"slices"

	"github.com/hibana-go/hibana/internal/codec"
	"github.com/hibana-go/hibana/internal/lineage"
	"github.com/hibana-go/hibana/internal/shuffle"
)

// ReduceByKey returns each key once, with its values merged by f, in order. f must be associative, and may
// change and return its first argument. Values are combined before the shuffle as well as after it.
//
// Options: [Partitions], [PartitionWith].
func (p PairRDD[K, V]) ReduceByKey(f func(V, V) V, opts ...Option) PairRDD[K, V] {
	return PairRDD[K, V]{dataset[Pair[K, V]]{combineByKey[K](p.h, "ReduceByKey", reducing[V]{f}, opts)}}
}

// FoldByKey is like ReduceByKey, but starts from zero(), perhaps more than once for a key.
//
// Options: [Partitions], [PartitionWith].
func (p PairRDD[K, V]) FoldByKey(zero func() V, f func(V, V) V, opts ...Option) PairRDD[K, V] {
	return PairRDD[K, V]{dataset[Pair[K, V]]{combineByKey[K](p.h, "FoldByKey", aggregating[V, V]{zero, f, f}, opts)}}
}

// AggregateByKey returns each key once, with its values added to zero(), in order. A key may get several
// accumulators, which merge joins. add and merge may change and return their first argument.
//
// Options: [Partitions], [PartitionWith].
func (p PairRDD[K, V]) AggregateByKey[A any](zero func() A, add func(A, V) A, merge func(A, A) A, opts ...Option) PairRDD[K, A] {
	return PairRDD[K, A]{dataset[Pair[K, A]]{combineByKey[K](p.h, "AggregateByKey", aggregating[V, A]{zero, add, merge}, opts)}}
}

// CombineByKey is like AggregateByKey, but create makes an accumulator from a copy of a first value.
//
// Options: [Partitions], [PartitionWith].
func (p PairRDD[K, V]) CombineByKey[A any](create func(V) A, add func(A, V) A, merge func(A, A) A, opts ...Option) PairRDD[K, A] {
	return PairRDD[K, A]{dataset[Pair[K, A]]{combineByKey[K](p.h, "CombineByKey", creating[V, A]{create, add, merge}, opts)}}
}

// TopPerKey returns each key once, with its n largest values in the natural order, largest first.
// Of equal values the earlier comes first. A key with fewer has them all.
//
// Options: [SortValuesBy], [Partitions], [PartitionWith].
func (p PairRDD[K, V]) TopPerKey[G interface{ []V }](n int, opts ...Option) PairRDD[K, G] {
	order, err := valueOrderOf[V](opts)
	if order == nil && err == nil {
		order, err = naturalOrder[V]{}, keyTypeOf[V]().err
	}
	if n < 0 {
		err = fmt.Errorf("n is negative: %d", n)
	}
	k := combination[K]("TopPerKey", topping[V]{n, order}, opts)
	k.extra, k.err = []optionKind{sortValuesByOption}, err
	return PairRDD[K, G]{dataset[Pair[K, G]]{p.h.byKey(k)}}
}

// combining is the user's functions of a by-key aggregation, from which a task makes its combiner.
type combining[V, A any] interface {
	combiner(c *lineage.Call) shuffle.Combiner[V, A]
}

func combineByKey[K, V, A any](h handle, operation string, how combining[V, A], opts options) handle {
	return h.byKey(combination[K](operation, how, opts))
}

func combination[K, V, A any](operation string, how combining[V, A], opts options) keyed {
	op := combineOp[K, V, A]{how}
	return keyed{operation: operation, op: op, writers: []lineage.Sink{op}, key: keyTypeOf[K](), opts: opts, err: checkFunctions(how)}
}

// combineOp is both sides of the shuffle.
type combineOp[K, V, A any] struct{ how combining[V, A] }

func (o combineOp[K, V, A]) Drain(c *lineage.Call) []byte {
	return writeShuffle(c, func(w *shuffle.Writer) {
		in, out := shuffle.NewFormat[K, V](&c.Workspace), shuffle.NewFormat[K, A](&c.Workspace)
		shuffle.Precombine(&c.Workspace, o.how.combiner(c), batched(c, 0, in), partitioned(c, w, out))
	})
}

func (o combineOp[K, V, A]) Compute(c *lineage.Call, yield func(Pair[K, A]) bool) bool {
	w, combiner := &c.Workspace, o.how.combiner(c)
	if !c.IsShuffled(0) {
		return shuffle.Combine(w, combiner, batched(c, 0, shuffle.NewFormat[K, V](w)), unbatched(c, yield))
	}
	format := shuffle.NewFormat[K, A](w)
	format.Own = true
	merging := shuffle.Combiner[A, A]{Create: func(a A) A { return a }, Add: combiner.Merge, Merge: combiner.Merge}
	return shuffle.Combine(w, merging, decodedInput(c, 0, format), unbatched(c, yield))
}

// copier returns a function that makes deep copies.
func copier[T any](c *lineage.Call) func(T) T {
	encoding := codec.For[T]()
	if encoding.PointerFree() {
		return func(v T) T { return v }
	}
	return func(v T) T {
		v, err := encoding.Clone(v)
		c.Must(err)
		return v
	}
}

type reducing[V any] struct{ f func(V, V) V }

func (r reducing[V]) combiner(c *lineage.Call) shuffle.Combiner[V, V] {
	return shuffle.Combiner[V, V]{Create: copier[V](c), Add: r.f, Merge: r.f}
}

type aggregating[V, A any] struct {
	zero  func() A
	add   func(A, V) A
	merge func(A, A) A
}

func (a aggregating[V, A]) combiner(*lineage.Call) shuffle.Combiner[V, A] {
	return shuffle.Combiner[V, A]{Create: func(v V) A { return a.add(a.zero(), v) }, Add: a.add, Merge: a.merge}
}

type creating[V, A any] struct {
	create func(V) A
	add    func(A, V) A
	merge  func(A, A) A
}

func (cr creating[V, A]) combiner(c *lineage.Call) shuffle.Combiner[V, A] {
	clone := copier[V](c)
	return shuffle.Combiner[V, A]{Create: func(v V) A { return cr.create(clone(v)) }, Add: cr.add, Merge: cr.merge}
}

type topping[V any] struct {
	n     int
	order ordering[V]
}

func (t topping[V]) combiner(c *lineage.Call) shuffle.Combiner[V, []V] {
	compare, clone := t.order.comparison(), copier[V](c)
	add := func(best []V, v V) []V {
		if len(best) == t.n && (t.n == 0 || compare(v, best[t.n-1]) <= 0) {
			return best
		}
		at, _ := slices.BinarySearchFunc(best, v, func(kept, v V) int { return compare(v, kept)*2 - 1 }) // after its equals
		return slices.Insert(best[:min(len(best), t.n-1)], at, clone(v))
	}
	return shuffle.Combiner[V, []V]{
		Create: func(v V) []V { return add(nil, v) },
		Add:    add,
		Merge: func(best, others []V) []V {
			for _, v := range others {
				best = add(best, v)
			}
			return best
		},
	}
}
