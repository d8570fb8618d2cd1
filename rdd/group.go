package rdd

import (
	"cmp"
	"errors"
	"iter"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/operator"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/task"
)

// GroupByKey returns each key once, with all its values in order. A group is never empty, and one too
// large for memory is an error: MapGroups streams it, and ReduceByKey never builds it.
//
// Options: [SortValuesBy] with [Descending], [Partitions], [PartitionWith].
func (p PairRDD[K, V]) GroupByKey[G interface{ []V }](opts ...Option) PairRDD[K, G] {
	return newPairRDD[K, G](groupByKey[K, V](p.h, "GroupByKey", opts))
}

// GroupBy is KeyBy followed by [PairRDD.GroupByKey], and takes the same options.
func (r RDD[T]) GroupBy[K comparable, G interface{ []T }](f func(T) K, opts ...Option) PairRDD[K, G] {
	return newPairRDD[K, G](groupByKey[K, T](r.h.mapped("GroupBy", &keyByOp[T, K]{f}).typed(new(pairType[K, T])).h, "GroupBy", opts))
}

func groupByKey[K, V any](h handle, operation string, opts options) handle {
	op := new(groupOp[K, V])
	return h.group(operation, op, &op.groups, pairsOf[K, V](), opts)
}

// MapGroups returns each key once, with f of its values. They are streamed in order, so a group may be
// larger than memory. The sequence is never empty, may be left unfinished, and is valid until f returns.
//
// Options: [SortValuesBy] with [Descending], [Partitions], [PartitionWith].
func (p PairRDD[K, V]) MapGroups[W any](f func(K, iter.Seq[V]) W, opts ...Option) PairRDD[K, W] {
	op := &mapGroupsOp[K, V, W]{f: f}
	return newPairRDD[K, W](p.h.group("MapGroups", op, &op.groups, pairsOf[K, V](), opts))
}

// group returns an RDD whose operator reads through groups, which it fills in.
//
//go:noinline
func (h handle) group(operation string, op plan.Operator, groups *operator.Grouping, pairs operator.PairType, opts options) handle {
	allowed := []optionKind{sortValuesByOption}
	if opts.has(sortValuesByOption) {
		allowed = append(allowed, descendingOption)
	}
	order, err := opts.valueOrder(pairs)
	*groups = operator.Grouping{Pairs: pairs, Order: order, Descending: opts.has(descendingOption)}
	return h.byKey(operation, operator.Keyed{Op: op, Inputs: []operator.PairType{pairs}}, opts, cmp.Or(opts.allowKeyed(allowed...), err))
}

type groupOp[K, V any] struct{ groups operator.Grouping }

//go:noinline
func (o *groupOp[K, V]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Pair[K, []V]) bool)
	return o.groups.Read(c, func(format *shuffle.Format, g *shuffle.Group) bool {
		return yield(Pair[K, []V]{*codec.PointerTo(format.GroupKey(g)).(*K), codec.Slice[V](format.Values(g, 0))})
	})
}

type mapGroupsOp[K, V, W any] struct {
	groups operator.Grouping
	f      func(K, iter.Seq[V]) W
}

var errGroupReused = task.Permanent(errors.New("a group's values were read twice, or after the function returned; collect them into a slice to read them again"))

func (o *mapGroupsOp[K, V, W]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Pair[K, W]) bool)
	gate := c.NewGate(c.Log())
	var format *shuffle.Format
	var group *shuffle.Group
	input := gate.NewInput(errGroupReused)
	values := func(yield func(V) bool) {
		input.Read(func(r *task.Reading) {
			operator.StreamGroup(format, group, func(batch codec.Values) bool {
				for _, v := range codec.Slice[V](batch) {
					if r.Pause(); !r.Resume(yield(v)) {
						return false
					}
				}
				return true
			})
		})
	}
	return o.groups.Read(c, func(f *shuffle.Format, g *shuffle.Group) bool {
		defer gate.Close() // before the grouper frees what another goroutine may be reading
		format, group = f, g
		key := *codec.PointerTo(format.GroupKey(g)).(*K)
		gate.Open()
		w := o.f(key, values)
		gate.Returned(nil)
		return yield(Pair[K, W]{key, w})
	})
}

// CoGroup returns each key of either RDD once, with its values from both. A side that lacks the key has nil.
// A group too large for memory is an error, as in GroupByKey.
//
// Options: [Partitions], [PartitionWith].
func (p PairRDD[K, V]) CoGroup[W any, J interface{ Joined[[]V, []W] }](o PairRDD[K, W], opts ...Option) PairRDD[K, J] {
	s := operator.Sides{Left: pairsOf[K, V](), Right: pairsOf[K, W]()}
	return newPairRDD[K, J](p.h.byKey("CoGroup", s.Keyed(&coGroupOp[K, V, W]{s}), opts, options(opts).allowKeyed(), o.h))
}

type coGroupOp[K, V, W any] struct{ inputs operator.Sides }

//go:noinline
func (o *coGroupOp[K, V, W]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Pair[K, Joined[[]V, []W]]) bool)
	return o.inputs.CoGroup(c, func(key, left, right codec.Values) bool {
		return yield(Pair[K, Joined[[]V, []W]]{*codec.PointerTo(key).(*K), Joined[[]V, []W]{codec.Slice[V](left), codec.Slice[W](right)}})
	})
}
