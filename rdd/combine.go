package rdd

import (
	"cmp"
	"slices"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/operator"
)

// ReduceByKey returns each key once, with its values merged by f, in order. f must be associative, and may
// change and return its first argument. It may return or keep its second, but not change it.
// Values are combined before the shuffle as well as after it.
//
// Options: [Partitions], [PartitionWith].
//
//go:noinline
func (p PairRDD[K, V]) ReduceByKey(f func(V, V) V, opts ...Option) PairRDD[K, V] {
	p.h = p.h.reduceByKey("ReduceByKey", new(pairType[K, V]), new(recordType[V]), nil, f, opts)
	return p
}

// FoldByKey is like ReduceByKey, but starts from zero(), perhaps more than once for a key.
//
// Options: [Partitions], [PartitionWith].
//
//go:noinline
func (p PairRDD[K, V]) FoldByKey(zero func() V, f func(V, V) V, opts ...Option) PairRDD[K, V] {
	p.h = p.h.reduceByKey("FoldByKey", new(pairType[K, V]), new(recordType[V]), zero, f, opts)
	return p
}

// AggregateByKey returns each key once, with its values added to zero(), in order. A key may get several
// accumulators, which merge joins. add and merge may change and return their first argument. They may
// return or keep their second, but not change it.
//
// Options: [Partitions], [PartitionWith].
func (p PairRDD[K, V]) AggregateByKey[A any](zero func() A, add func(A, V) A, merge func(A, A) A, opts ...Option) PairRDD[K, A] {
	return newPairRDD[K, A](p.h.combineByKey("AggregateByKey", pairsOf[K, V](), pairsOf[K, A](), &aggregating[V, A]{zero, add, merge}, opts))
}

// CombineByKey is like AggregateByKey, but create makes an accumulator from a copy of a first value.
//
// Options: [Partitions], [PartitionWith].
func (p PairRDD[K, V]) CombineByKey[A any](create func(V) A, add func(A, V) A, merge func(A, A) A, opts ...Option) PairRDD[K, A] {
	return newPairRDD[K, A](p.h.combineByKey("CombineByKey", pairsOf[K, V](), pairsOf[K, A](), &creating[V, A]{create, add, merge}, opts))
}

// TopPerKey returns each key once, with its n largest values in the natural order, largest first.
// Of equal values the earlier comes first. A key with fewer has them all.
//
// Options: [SortValuesBy], [Partitions], [PartitionWith].
func (p PairRDD[K, V]) TopPerKey[G interface{ []V }](n int, opts ...Option) PairRDD[K, G] {
	order, err := options(opts).rankingOfValues(pairsOf[K, V](), n)
	k := operator.Combine(pairsOf[K, V](), pairsOf[K, G](), &topping[V]{n, order})
	return newPairRDD[K, G](p.h.byKey("TopPerKey", k, opts, err))
}

// rankingOfValues checks the arguments of TopPerKey.
func (opts options) rankingOfValues(pairs operator.PairType, n int) (operator.Ranking, error) {
	if err := cmp.Or(opts.allowKeyed(sortValuesByOption), operator.CheckCount(n)); err != nil {
		return nil, err
	}
	if opts.has(sortValuesByOption) {
		return opts.valueOrder(pairs)
	}
	_, value := operator.Fields(pairs)
	return operator.NaturalOrder{}, value.CheckKey()
}

//go:noinline
func (h handle) combineByKey(operation string, in, out operator.PairType, how operator.Combiner, opts options) handle {
	return h.byKey(operation, operator.Combine(in, out, how), opts, opts.allowKeyed())
}

// reduceByKey is also FoldByKey, if it has a zero.
//
//go:noinline
func (h handle) reduceByKey(operation string, pairs, values looper, zero, f any, opts options) handle {
	return h.combineByKey(operation, loopedPairs{pairs}, loopedPairs{pairs}, reducing{values, f, zero}, opts)
}

// copier returns a function that makes deep copies.
//
//go:noinline
func copier[T any](c *executor.Call) func(T) T {
	slot := make([]T, 1)
	one := codec.ValuesOf(slot)
	return func(v T) T {
		slot[0] = v
		c.Must(one.Detach())
		return slot[0]
	}
}

// foldsOf returns the folds of a combiner. merge gets accumulators that nothing else holds.
//
//go:noinline
func foldsOf[V, A any](create func(V) A, add func(A, V) A, merge func(A, A) A) (_, _ shuffle.Fold) {
	return shuffle.FoldOf(create, add), shuffle.FoldOf(func(a A) A { return a }, merge)
}

// isolated lets a user's add function return or keep its second argument, which others may hold too.
//
//go:noinline
func isolated(add, merge shuffle.Fold) (_, _ shuffle.Fold) { return shuffle.Isolated(add), merge }

type aggregating[V, A any] struct {
	zero  func() A
	add   func(A, V) A
	merge func(A, A) A
}

func (a *aggregating[V, A]) Folds(*executor.Call) (add, merge shuffle.Fold) {
	return isolated(foldsOf(func(v V) A { return a.add(a.zero(), v) }, a.add, a.merge))
}

type creating[V, A any] struct {
	create func(V) A
	add    func(A, V) A
	merge  func(A, A) A
}

func (cr *creating[V, A]) Folds(c *executor.Call) (add, merge shuffle.Fold) {
	clone := copier[V](c)
	return isolated(foldsOf(func(v V) A { return cr.create(clone(v)) }, cr.add, cr.merge))
}

type topping[V any] struct {
	n    int
	rank operator.Ranking
}

func (t *topping[V]) Folds(c *executor.Call) (_, _ shuffle.Fold) {
	slots, clone, rank := make([]V, 2), copier[V](c), t.rank.Comparison()
	first, second := codec.ValuesOf(slots), codec.ValuesOf(slots[1:])
	compare := func(a, b V) int {
		slots[0], slots[1] = a, b
		return rank(first, second)
	}
	add := func(best []V, v V) []V {
		if len(best) == t.n && (t.n == 0 || compare(v, best[t.n-1]) <= 0) {
			return best
		}
		at, _ := slices.BinarySearchFunc(best, v, func(kept, v V) int { return compare(v, kept)*2 - 1 }) // after its equals
		return slices.Insert(best[:min(len(best), t.n-1)], at, clone(v))
	}
	return foldsOf(func(v V) []V { return add(nil, v) }, add, func(best, others []V) []V {
		for _, v := range others {
			best = add(best, v)
		}
		return best
	})
}
