package rdd

import (
	"cmp"
	"errors"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/operator"
	"github.com/hibana-go/hibana/internal/engine/plan"
)

// BroadcastRight makes Join, LeftOuterJoin or SubtractByKey send the right side to every executor. The left side is
// not shuffled, and keeps its partitions, order and partitioner. The right side's index must fit in a quarter
// of spark.executor.memory, and in 1 GiB, or else the job fails.
func BroadcastRight() Option { return Option{kind: broadcastRightOption} }

// Join returns a pair for each combination of a value of p and a value of o under the same key, and
// nothing for a key that only one has. A key may have more values than fit in memory, on either side.
// It is fastest with the smaller RDD as o.
//
// Options: [Partitions], [PartitionWith], [BroadcastRight].
func (p PairRDD[K, V]) Join[W any, J interface{ Joined[V, W] }](o PairRDD[K, W], opts ...Option) PairRDD[K, J] {
	j := operator.Join{Left: pairsOf[K, V](), Right: pairsOf[K, W](), Kind: shuffle.Matched}
	return newPairRDD[K, J](p.h.join("Join", j, &innerJoinOp[K, V, W]{j}, o.h, opts))
}

type innerJoinOp[K, V, W any] struct{ join operator.Join }

func (o *innerJoinOp[K, V, W]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Pair[K, Joined[V, W]]) bool)
	return join(c, o.join, func(k K, v Optional[V], w Optional[W]) bool {
		return yield(Pair[K, Joined[V, W]]{k, Joined[V, W]{v.Value, w.Value}})
	})
}

// LeftOuterJoin is like Join, but also returns the pairs of p whose key o lacks, with no Right.
func (p PairRDD[K, V]) LeftOuterJoin[W any, J interface{ Joined[V, Optional[W]] }](o PairRDD[K, W], opts ...Option) PairRDD[K, J] {
	j := operator.Join{Left: pairsOf[K, V](), Right: pairsOf[K, W](), Kind: shuffle.Matched | shuffle.LeftOnly}
	return newPairRDD[K, J](p.h.join("LeftOuterJoin", j, &leftJoinOp[K, V, W]{j}, o.h, opts))
}

type leftJoinOp[K, V, W any] struct{ join operator.Join }

func (o *leftJoinOp[K, V, W]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Pair[K, Joined[V, Optional[W]]]) bool)
	return join(c, o.join, func(k K, v Optional[V], w Optional[W]) bool {
		return yield(Pair[K, Joined[V, Optional[W]]]{k, Joined[V, Optional[W]]{v.Value, w}})
	})
}

// RightOuterJoin is like Join, but also returns the pairs of o whose key p lacks, with no Left.
// It does not take [BroadcastRight].
func (p PairRDD[K, V]) RightOuterJoin[W any, J interface{ Joined[Optional[V], W] }](o PairRDD[K, W], opts ...Option) PairRDD[K, J] {
	j := operator.Join{Left: pairsOf[K, V](), Right: pairsOf[K, W](), Kind: shuffle.Matched | shuffle.RightOnly}
	return newPairRDD[K, J](p.h.join("RightOuterJoin", j, &rightJoinOp[K, V, W]{j}, o.h, opts))
}

type rightJoinOp[K, V, W any] struct{ join operator.Join }

func (o *rightJoinOp[K, V, W]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Pair[K, Joined[Optional[V], W]]) bool)
	return join(c, o.join, func(k K, v Optional[V], w Optional[W]) bool {
		return yield(Pair[K, Joined[Optional[V], W]]{k, Joined[Optional[V], W]{v, w.Value}})
	})
}

// FullOuterJoin is like Join, but also returns the pairs of either RDD whose key the other lacks.
// It does not take [BroadcastRight].
func (p PairRDD[K, V]) FullOuterJoin[W any, J interface {
	Joined[Optional[V], Optional[W]]
}](o PairRDD[K, W], opts ...Option) PairRDD[K, J] {
	j := operator.Join{Left: pairsOf[K, V](), Right: pairsOf[K, W](), Kind: shuffle.Matched | shuffle.LeftOnly | shuffle.RightOnly}
	return newPairRDD[K, J](p.h.join("FullOuterJoin", j, &fullJoinOp[K, V, W]{j}, o.h, opts))
}

type fullJoinOp[K, V, W any] struct{ join operator.Join }

func (o *fullJoinOp[K, V, W]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Pair[K, Joined[Optional[V], Optional[W]]]) bool)
	return join(c, o.join, func(k K, v Optional[V], w Optional[W]) bool {
		return yield(Pair[K, Joined[Optional[V], Optional[W]]]{k, Joined[Optional[V], Optional[W]]{v, w}})
	})
}

// SubtractByKey returns the pairs of p whose key o lacks.
//
// Options: [Partitions], [PartitionWith], [BroadcastRight]. By default it keeps p's partitioner, or its number of partitions.
func (p PairRDD[K, V]) SubtractByKey[W any](o PairRDD[K, W], opts ...Option) PairRDD[K, V] {
	j := operator.Join{Left: pairsOf[K, V](), Right: pairsOf[K, struct{}](), Kind: shuffle.LeftOnly}
	p.h = p.h.join("SubtractByKey", j, &antiJoinOp[K, V]{j}, o.h.keysKept("SubtractByKey", new(dropValuesOp[K, W])).typed(new(pairType[K, struct{}])).h, opts)
	return p
}

type dropValuesOp[K, V any] struct{}

func (*dropValuesOp[K, V]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Pair[K, struct{}]) bool)
	return executor.Read(c, 0, func(p Pair[K, V]) bool { return yield(Pair[K, struct{}]{Key: p.Key}) })
}

type antiJoinOp[K, V any] struct{ join operator.Join }

func (o *antiJoinOp[K, V]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Pair[K, V]) bool)
	return join(c, o.join, func(k K, v Optional[V], _ Optional[struct{}]) bool { return yield(Pair[K, V]{k, v.Value}) })
}

//go:noinline
func (h handle) join(operation string, j operator.Join, op plan.Operator, right handle, opts options) handle {
	if j.Kind&shuffle.RightOnly != 0 {
		return h.byKey(operation, j.Keyed(op), opts, opts.allowKeyed(), right)
	}
	if !opts.has(broadcastRightOption) {
		return h.byKey(operation, j.Keyed(op), opts, opts.allowKeyed(broadcastRightOption), right)
	}
	err := opts.allowKeyed(broadcastRightOption)
	if opts.has(partitionsOption) || opts.has(partitionWithOption) {
		err = errors.New("with BroadcastRight the result has the left side's partitions, so Partitions and PartitionWith do not apply")
	}
	key, _ := operator.Fields(j.Left)
	return h.derive(operation, j.BroadcastRight(op), cmp.Or(err, key.CheckKey()), right)
}

//go:noinline
func join[K, V, W any](c *executor.Call, j operator.Join, yield func(K, Optional[V], Optional[W]) bool) bool {
	return j.Read(c, func(m *shuffle.Matches) bool {
		keys, lefts, rights := codec.Slice[K](m.Keys), codec.Slice[V](m.Left), codec.Slice[W](m.Right)
		for _, row := range m.Rows {
			var v Optional[V]
			var w Optional[W]
			if row.Left >= 0 {
				v = Optional[V]{lefts[row.Left], true}
			}
			if row.Right >= 0 {
				w = Optional[W]{rights[row.Right], true}
			}
			if c.Check(); !yield(keys[row.Key], v, w) {
				return false
			}
		}
		return true
	})
}
