package rdd

import (
	"errors"
	"iter"

	"github.com/hibana-go/hibana/internal/lineage"
	"github.com/hibana-go/hibana/internal/shuffle"
	"github.com/hibana-go/hibana/internal/task"
)

// GroupByKey returns each key once, with all its values in order. A group is never empty, and one too
// large for memory is an error: MapGroups streams it, and ReduceByKey never builds it.
//
// Options: [SortValuesBy] with [Descending], [Partitions], [PartitionWith].
func (p PairRDD[K, V]) GroupByKey[G interface{ []V }](opts ...Option) PairRDD[K, G] {
	return PairRDD[K, G]{dataset[Pair[K, G]]{groupByKey[K, V](p.h, "GroupByKey", opts)}}
}

// GroupBy is KeyBy followed by [PairRDD.GroupByKey], and takes the same options.
func (r RDD[T]) GroupBy[K comparable, G interface{ []T }](f func(T) K, opts ...Option) PairRDD[K, G] {
	return PairRDD[K, G]{dataset[Pair[K, G]]{groupByKey[K, T](r.h.mapped("GroupBy", keyByOp[T, K]{f}), "GroupBy", opts)}}
}

func groupByKey[K, V any](h handle, operation string, opts options) handle {
	g, k := groupingOf[K, V](operation, opts)
	k.op = groupOp[K, V]{g}
	return h.byKey(k)
}

// MapGroups returns each key once, with f of its values. They are streamed in order, so a group may be
// larger than memory. The sequence is never empty, may be left unfinished, and is valid until f returns.
//
// Options: [SortValuesBy] with [Descending], [Partitions], [PartitionWith].
func (p PairRDD[K, V]) MapGroups[W any](f func(K, iter.Seq[V]) W, opts ...Option) PairRDD[K, W] {
	g, k := groupingOf[K, V]("MapGroups", opts)
	k.op = mapGroupsOp[K, V, W]{g, f}
	return PairRDD[K, W]{dataset[Pair[K, W]]{p.h.byKey(k)}}
}

// grouping reads the groups of one input.
type grouping[K, V any] struct {
	order      ordering[V] // nil keeps values as they came
	descending bool
}

func groupingOf[K, V any](operation string, opts options) (grouping[K, V], keyed) {
	order, err := valueOrderOf[V](opts)
	k := keyed{operation: operation, writers: []lineage.Sink{pairWriter[K, V]{}}, key: keyTypeOf[K](), opts: opts, err: err}
	if k.extra = []optionKind{sortValuesByOption}; opts.has(sortValuesByOption) {
		k.extra = append(k.extra, descendingOption)
	}
	return grouping[K, V]{order, opts.has(descendingOption)}, k
}

func (g grouping[K, V]) read(c *lineage.Call, format *shuffle.Format[K, V], yield func(*shuffle.Group) bool) bool {
	grouper := c.NewGrouper(1)
	defer grouper.Close()
	if in := encodedInput(c, 0, format); g.order == nil {
		grouper.Add(0, in)
	} else {
		sortKey, one := g.order.sortKey(), make([]V, 1)
		grouper.AddOrdered(in, func(dst, value []byte) []byte {
			format.Take(shuffle.Chunk{Values: value, Count: 1}, one)
			return sortKey(dst, one[0])
		}, g.descending)
	}
	return grouper.Groups(yield)
}

type groupOp[K, V any] struct{ grouping[K, V] }

func (o groupOp[K, V]) Compute(c *lineage.Call, yield func(Pair[K, []V]) bool) bool {
	format := shuffle.NewFormat[K, V](&c.Workspace)
	return o.read(c, format, func(g *shuffle.Group) bool {
		return yield(Pair[K, []V]{format.GroupKey(g), format.Values(g, 0)})
	})
}

type mapGroupsOp[K, V, W any] struct {
	grouping[K, V]
	f func(K, iter.Seq[V]) W
}

var errGroupReused = task.Permanent(errors.New("a group's values were read twice, or after the function returned; collect them into a slice to read them again"))

func (o mapGroupsOp[K, V, W]) Compute(c *lineage.Call, yield func(Pair[K, W]) bool) bool {
	format := shuffle.NewFormat[K, V](&c.Workspace)
	var unread *shuffle.Group
	values := func(yield func(V) bool) {
		g := unread
		if unread = nil; g == nil {
			c.Fail(errGroupReused)
		}
		for chunk := g.Next(0); chunk.Count > 0 && format.Each(chunk, yield); {
			chunk = g.Next(0)
		}
	}
	return o.read(c, format, func(g *shuffle.Group) bool {
		unread = g
		key := format.GroupKey(g)
		w := o.f(key, values)
		unread = nil
		c.Returned(nil)
		return yield(Pair[K, W]{key, w})
	})
}

// CoGroup returns each key of either RDD once, with its values from both. A side that lacks the key has nil.
// A group too large for memory is an error, as in GroupByKey.
//
// Options: [Partitions], [PartitionWith].
func (p PairRDD[K, V]) CoGroup[W any, J interface{ Joined[[]V, []W] }](o PairRDD[K, W], opts ...Option) PairRDD[K, J] {
	return PairRDD[K, J]{dataset[Pair[K, J]]{p.h.byKey(twoSided[K, V, W]("CoGroup", coGroupOp[K, V, W]{}, opts), o.h)}}
}

type coGroupOp[K, V, W any] struct{}

func (coGroupOp[K, V, W]) Compute(c *lineage.Call, yield func(Pair[K, Joined[[]V, []W]]) bool) bool {
	left, right := shuffle.NewFormat[K, V](&c.Workspace), shuffle.NewFormat[K, W](&c.Workspace)
	grouper := c.NewGrouper(2)
	defer grouper.Close()
	grouper.Add(0, encodedInput(c, 0, left))
	grouper.Add(1, encodedInput(c, 1, right))
	return grouper.Groups(func(g *shuffle.Group) bool {
		return yield(Pair[K, Joined[[]V, []W]]{left.GroupKey(g), Joined[[]V, []W]{left.Values(g, 0), right.Values(g, 1)}})
	})
}
