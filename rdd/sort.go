package rdd

import (
	"cmp"

	"github.com/hibana-go/hibana/internal/engine/operator"
)

// SortByKey returns the pairs in the order of their keys, across partitions. Pairs with equal keys keep
// their order and share a partition. The first action reads the input, or a part of it, once more to choose
// the ranges; some of those may be empty.
//
// Options: [Descending]; [Partitions], by default as many as p has.
//
//go:noinline
func (p PairRDD[K, V]) SortByKey(opts ...Option) PairRDD[K, V] {
	p.h = p.h.sortByKey(new(pairType[K, V]), opts)
	return p
}

//go:noinline
func (h handle) sortByKey(records looper, opts options) handle {
	pairs := loopedPairs{records}
	key, _ := operator.Fields(pairs)
	sort, err := opts.sort()
	return h.derive("SortByKey", sort.ByKey(pairs), cmp.Or(err, key.CheckKey()))
}

func (opts options) sort() (operator.Sort, error) {
	return operator.Sort{Partitions: opts.number(partitionsOption), Descending: opts.has(descendingOption)}, opts.allow(partitionsOption, descendingOption)
}

// RepartitionAndSortWithinPartitions is PartitionBy that also sorts each partition by key, in the same shuffle.
// Pairs with equal keys keep their order.
//
//go:noinline
func (p PairRDD[K, V]) RepartitionAndSortWithinPartitions(part Partitioner[K]) PairRDD[K, V] {
	p.h = p.h.partitionBy("RepartitionAndSortWithinPartitions", &customPartitioner[K]{part}, new(pairType[K, V]), true)
	return p
}

// SortBy returns the records in the natural order of f, as [PairRDD.SortByKey] does, with the same options.
func (r RDD[T]) SortBy[K any](f func(T) K, opts ...Option) RDD[T] {
	r.h = r.h.sortBy(&orderBy[T, K]{f}, checkOrder(f), opts)
	return r
}

//go:noinline
func (h handle) sortBy(order operator.Ordering, badOrder error, opts options) handle {
	sort, err := opts.sort()
	return h.derive("SortBy", sort.By(order), cmp.Or(err, badOrder))
}

// SortFunc is like SortBy, with a comparison as in [slices.SortFunc]. It is several times slower,
// since it must decode records to compare them.
//
//go:noinline
func (r RDD[T]) SortFunc(cmp func(a, b T) int, opts ...Option) RDD[T] {
	r.h = r.h.sortFunc(cmp, opts)
	return r
}

//go:noinline
func (h handle) sortFunc(compare any, opts options) handle {
	sort, err := opts.sort()
	return h.derive("SortFunc", sort.Func(rankFunc{h.looper(), compare}), err)
}
