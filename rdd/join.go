package rdd

import (
	"github.com/hibana-go/hibana/internal/lineage"
	"github.com/hibana-go/hibana/internal/shuffle"
)

// Join returns a pair for each combination of a value of p and a value of o under the same key, and
// nothing for a key that only one has. A key may have more values than fit in memory, on either side.
// It is fastest with the smaller RDD as o.
//
// Options: [Partitions], [PartitionWith].
func (p PairRDD[K, V]) Join[W any, J interface{ Joined[V, W] }](o PairRDD[K, W], opts ...Option) PairRDD[K, J] {
	return PairRDD[K, J]{dataset[Pair[K, J]]{p.h.byKey(twoSided[K, V, W]("Join", innerJoinOp[K, V, W]{}, opts), o.h)}}
}

type innerJoinOp[K, V, W any] struct{}

func (innerJoinOp[K, V, W]) Compute(c *lineage.Call, yield func(Pair[K, Joined[V, W]]) bool) bool {
	return join(c, joinCases[K, V, W]{
		both: func(k K, v V, w W) bool { return yield(Pair[K, Joined[V, W]]{k, Joined[V, W]{v, w}}) },
	})
}

// LeftOuterJoin is like Join, but also returns the pairs of p whose key o lacks, with no Right.
func (p PairRDD[K, V]) LeftOuterJoin[W any, J interface{ Joined[V, Optional[W]] }](o PairRDD[K, W], opts ...Option) PairRDD[K, J] {
	return PairRDD[K, J]{dataset[Pair[K, J]]{p.h.byKey(twoSided[K, V, W]("LeftOuterJoin", leftJoinOp[K, V, W]{}, opts), o.h)}}
}

type leftJoinOp[K, V, W any] struct{}

func (leftJoinOp[K, V, W]) Compute(c *lineage.Call, yield func(Pair[K, Joined[V, Optional[W]]]) bool) bool {
	type joined = Joined[V, Optional[W]]
	return join(c, joinCases[K, V, W]{
		both:     func(k K, v V, w W) bool { return yield(Pair[K, joined]{k, joined{v, Optional[W]{w, true}}}) },
		leftOnly: func(k K, v V) bool { return yield(Pair[K, joined]{k, joined{Left: v}}) },
	})
}

// RightOuterJoin is like Join, but also returns the pairs of o whose key p lacks, with no Left.
func (p PairRDD[K, V]) RightOuterJoin[W any, J interface{ Joined[Optional[V], W] }](o PairRDD[K, W], opts ...Option) PairRDD[K, J] {
	return PairRDD[K, J]{dataset[Pair[K, J]]{p.h.byKey(twoSided[K, V, W]("RightOuterJoin", rightJoinOp[K, V, W]{}, opts), o.h)}}
}

type rightJoinOp[K, V, W any] struct{}

func (rightJoinOp[K, V, W]) Compute(c *lineage.Call, yield func(Pair[K, Joined[Optional[V], W]]) bool) bool {
	type joined = Joined[Optional[V], W]
	return join(c, joinCases[K, V, W]{
		both:      func(k K, v V, w W) bool { return yield(Pair[K, joined]{k, joined{Optional[V]{v, true}, w}}) },
		rightOnly: func(k K, w W) bool { return yield(Pair[K, joined]{k, joined{Right: w}}) },
	})
}

// FullOuterJoin is like Join, but also returns the pairs of either RDD whose key the other lacks.
func (p PairRDD[K, V]) FullOuterJoin[W any, J interface {
	Joined[Optional[V], Optional[W]]
}](o PairRDD[K, W], opts ...Option) PairRDD[K, J] {
	return PairRDD[K, J]{dataset[Pair[K, J]]{p.h.byKey(twoSided[K, V, W]("FullOuterJoin", fullJoinOp[K, V, W]{}, opts), o.h)}}
}

type fullJoinOp[K, V, W any] struct{}

func (fullJoinOp[K, V, W]) Compute(c *lineage.Call, yield func(Pair[K, Joined[Optional[V], Optional[W]]]) bool) bool {
	type joined = Joined[Optional[V], Optional[W]]
	return join(c, joinCases[K, V, W]{
		both: func(k K, v V, w W) bool {
			return yield(Pair[K, joined]{k, joined{Optional[V]{v, true}, Optional[W]{w, true}}})
		},
		leftOnly:  func(k K, v V) bool { return yield(Pair[K, joined]{k, joined{Left: Optional[V]{v, true}}}) },
		rightOnly: func(k K, w W) bool { return yield(Pair[K, joined]{k, joined{Right: Optional[W]{w, true}}}) },
	})
}

// SubtractByKey returns the pairs of p whose key o lacks.
//
// Options: [Partitions], [PartitionWith]. By default it keeps p's partitioner, or its number of partitions.
func (p PairRDD[K, V]) SubtractByKey[W any](o PairRDD[K, W], opts ...Option) PairRDD[K, V] {
	k := twoSided[K, V, struct{}]("SubtractByKey", antiJoinOp[K, V]{}, opts)
	k.fallback = (*Context).receiversPartitioner
	return PairRDD[K, V]{dataset[Pair[K, V]]{p.h.byKey(k, o.h.keysKept("SubtractByKey", dropValuesOp[K, W]{}))}}
}

type dropValuesOp[K, V any] struct{}

func (dropValuesOp[K, V]) Compute(c *lineage.Call, yield func(Pair[K, struct{}]) bool) bool {
	return lineage.Read(c, 0, func(p Pair[K, V]) bool { return yield(Pair[K, struct{}]{Key: p.Key}) })
}

type antiJoinOp[K, V any] struct{}

func (antiJoinOp[K, V]) Compute(c *lineage.Call, yield func(Pair[K, V]) bool) bool {
	return join(c, joinCases[K, V, struct{}]{leftOnly: func(k K, v V) bool { return yield(Pair[K, V]{k, v}) }})
}

func twoSided[K, V, W any](operation string, op any, opts options) keyed {
	return keyed{operation: operation, op: op, writers: []lineage.Sink{pairWriter[K, V]{}, pairWriter[K, W]{}}, key: keyTypeOf[K](), opts: opts}
}

// joinCases says what to do with each kind of record. A nil case is dropped.
type joinCases[K, V, W any] struct {
	both      func(K, V, W) bool
	leftOnly  func(K, V) bool
	rightOnly func(K, W) bool
}

func join[K, V, W any](c *lineage.Call, cases joinCases[K, V, W]) bool {
	left, right := shuffle.NewFormat[K, V](&c.Workspace), shuffle.NewFormat[K, W](&c.Workspace)
	var key K
	var value V
	both := func(w W) bool { return cases.both(key, value, w) }
	matched := func(k K, v V, values shuffle.Chunk) bool {
		if c.Check(); values.Count == 0 {
			return cases.leftOnly == nil || cases.leftOnly(k, v)
		}
		key, value = k, v
		return cases.both == nil || right.Each(values, both)
	}
	rightOnly := func(w W) bool { return cases.rightOnly(key, w) }
	unmatched := func(encoded string, values shuffle.Chunk) bool {
		if cases.rightOnly == nil {
			return true
		}
		key = right.Key(encoded, values.Values)
		return right.Each(values, rightOnly)
	}

	joiner := c.NewJoiner()
	defer joiner.Close()
	if !joiner.Build(encodedInput(c, 1, right), cases.rightOnly != nil) {
		return joiner.Merge(encodedInput(c, 0, left), func(one *shuffle.Batch, values shuffle.Chunk) bool {
			r := left.Decode(one)
			return matched(r.Keys[0], r.Values[0], values)
		}, unmatched)
	}
	return decodedInput(c, 0, left)(func(r *shuffle.Records[K, V]) bool {
		for i, values := range joiner.Probe(r.Encoded) {
			if !matched(r.Keys[i], r.Values[i], values) {
				return false
			}
		}
		return true
	}) && joiner.Unmatched(unmatched)
}
