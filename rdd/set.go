package rdd

import (
	"cmp"

	"github.com/hibana-go/hibana/internal/lineage"
	"github.com/hibana-go/hibana/internal/shuffle"
)

// Distinct returns the first of each set of records that are equal in the natural order.
// If the RDD has a partitioner and keeps its number of partitions, there is no shuffle.
//
// Options: [Partitions], by default as many as r has.
func (r RDD[T]) Distinct(opts ...Option) RDD[T] { return RDD[T]{dataset[T]{distinct[T](r.h, opts)}} }

// Distinct is [RDD.Distinct] for pairs: both key and value must be equal.
func (p PairRDD[K, V]) Distinct(opts ...Option) PairRDD[K, V] {
	return PairRDD[K, V]{dataset[Pair[K, V]]{distinct[Pair[K, V]](p.h, opts)}}
}

func distinct[T any](h handle, opts options) handle {
	return h.distinct(distinctOp[T]{}, keyTypeOf[T]().err, opts)
}

func (h handle) distinct(op lineage.Sink, err error, opts options) handle {
	n := opts.number(partitionsOption)
	return h.derive("Distinct", nil, cmp.Or(opts.allow(partitionsOption), err), func(parents []*lineage.Layout) (lineage.Layout, error) {
		in := parents[0]
		layout := lineage.Layout{Partitions: cmp.Or(n, in.Partitions), Op: op, Deps: []lineage.Dep{{Parent: h.node}}}
		if in.Partitioner != nil && layout.Partitions == in.Partitions {
			layout.Partitioner = in.Partitioner
		} else {
			layout.Deps[0].Shuffle = h.sc.driver.NewShuffle(op, &shuffle.Partitioner{N: layout.Partitions})
		}
		return layout, nil
	})
}

// member is a record as a key with no value.
type member[T any] = Pair[T, struct{}]

var keepFirst = shuffle.Combiner[struct{}, struct{}]{
	Create: func(first struct{}) struct{} { return first },
	Add:    func(first, _ struct{}) struct{} { return first },
	Merge:  func(first, _ struct{}) struct{} { return first },
}

// members returns an input of records as keys.
func members[T any](c *lineage.Call, input int, format *shuffle.Format[T, struct{}]) shuffle.Stream[T, struct{}] {
	if c.IsShuffled(input) {
		return format.Decoded(c.Batches(c.Fetch(input)))
	}
	return batches(c, format, func(yield func(member[T]) bool) bool {
		return lineage.Read(c, input, func(v T) bool { return yield(member[T]{Key: v}) })
	})
}

// distinctOp is both sides of the shuffle.
type distinctOp[T any] struct{}

func (distinctOp[T]) Drain(c *lineage.Call) []byte {
	return writeShuffle(c, func(w *shuffle.Writer) {
		format := shuffle.NewFormat[T, struct{}](&c.Workspace)
		shuffle.Precombine(&c.Workspace, keepFirst, members(c, 0, format), partitioned(c, w, format))
	})
}

func (distinctOp[T]) Compute(c *lineage.Call, yield func(T) bool) bool {
	in := members(c, 0, shuffle.NewFormat[T, struct{}](&c.Workspace))
	return shuffle.Combine(&c.Workspace, keepFirst, in, unbatched(c, func(m member[T]) bool { return yield(m.Key) }))
}

// Intersection returns, once each, the records of r that are equal to one of o in the natural order.
//
// Options: [Partitions], by default as many as the wider RDD has.
func (r RDD[T]) Intersection(o RDD[T], opts ...Option) RDD[T] {
	writers := []lineage.Sink{distinctOp[T]{}, distinctOp[T]{}}
	return RDD[T]{dataset[T]{r.h.compare("Intersection", o.h, comparisonOp[T]{common: true}, writers, keyTypeOf[T]().err, opts)}}
}

// Subtract returns the records of r, repeats included, that are equal to none of o in the natural order.
//
// Options: [Partitions], by default as many as r has.
func (r RDD[T]) Subtract(o RDD[T], opts ...Option) RDD[T] {
	writers := []lineage.Sink{memberWriter[T]{}, distinctOp[T]{}}
	return RDD[T]{dataset[T]{r.h.compare("Subtract", o.h, comparisonOp[T]{}, writers, keyTypeOf[T]().err, opts)}}
}

// compare shuffles two RDDs by their whole records.
func (h handle) compare(operation string, o handle, op any, writers []lineage.Sink, err error, opts options) handle {
	n := opts.number(partitionsOption)
	return h.derive(operation, []handle{o}, cmp.Or(opts.allow(partitionsOption), err), func(parents []*lineage.Layout) (lineage.Layout, error) {
		p := &shuffle.Partitioner{N: n}
		if n == 0 && operation == "Subtract" {
			p.N = parents[0].Partitions
		}
		if p.N == 0 {
			p = h.sc.defaultPartitioner([]*lineage.Layout{{Partitions: parents[0].Partitions}, {Partitions: parents[1].Partitions}})
		}
		return lineage.Layout{Partitions: p.N, Op: op, Deps: []lineage.Dep{
			{Parent: h.node, Shuffle: h.sc.driver.NewShuffle(writers[0], p)},
			{Parent: o.node, Shuffle: h.sc.driver.NewShuffle(writers[1], p)},
		}}, nil
	})
}

type memberWriter[T any] struct{}

func (memberWriter[T]) Drain(c *lineage.Call) []byte {
	return writeShuffle(c, func(w *shuffle.Writer) {
		format := shuffle.NewFormat[T, struct{}](&c.Workspace)
		members(c, 0, format)(partitioned(c, w, format))
	})
}

// comparisonOp returns the first left record of each group that has both sides, or else all left records of the other groups.
type comparisonOp[T any] struct{ common bool }

func (o comparisonOp[T]) Compute(c *lineage.Call, yield func(T) bool) bool {
	format := shuffle.NewFormat[T, struct{}](&c.Workspace)
	return c.CompareSets(c.Batches(c.Fetch(0)), c.Batches(c.Fetch(1)), o.common, func(key string, value []byte) bool {
		return yield(format.Key(key, value))
	})
}
