package rdd

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hibana-go/hibana/internal/engine/action"
	"github.com/hibana-go/hibana/internal/engine/operator"
	"github.com/hibana-go/hibana/sketch"
)

// Quantiles estimates the quantiles qs of value of each record, in one pass with no shuffle: 0.5 is the median,
// and 0 and 1 are the exact minimum and maximum. Each result differs from the true quantile by at most
// relativeError times its value, which must be at least 0.000001 and below 1. NaN is left out.
// If there are no numbers it returns [ErrEmpty]. For the quantiles of each key, see [sketch.Quantiles].
//
//go:noinline
func (r RDD[T]) Quantiles(ctx context.Context, value func(T) float64, relativeError float64, qs ...float64) ([]float64, error) {
	return r.h.quantiles(ctx, value, relativeError, qs)
}

// Quantiles is [RDD.Quantiles] for pairs.
//
//go:noinline
func (p PairRDD[K, V]) Quantiles(ctx context.Context, value func(Pair[K, V]) float64, relativeError float64, qs ...float64) ([]float64, error) {
	return p.h.quantiles(ctx, value, relativeError, qs)
}

//go:noinline
func (h handle) quantiles(ctx context.Context, value any, relativeError float64, qs []float64) ([]float64, error) {
	numbers := measure{h.looper(), value}
	values, err := ask(ctx, h, "Quantiles", checkFunctions(numbers), func(a *action.Action) ([]float64, error) {
		return operator.Quantiles(a, numbers, relativeError, qs)
	})
	if err == nil && values == nil {
		return nil, ErrEmpty
	}
	return values, err
}

// CountApproxDistinctByKey returns each key once, with an estimate of how many of its values differ in the
// natural order. It keeps a [sketch.Distinct] for each key. relativeError is the standard deviation wanted,
// above 0 and below 1. Below 0.0021 it counts exactly, through a second shuffle.
// N is always inferred. It spares a program that never calls this from compiling a PairRDD of counts for each type of key.
//
// Options: [Partitions], [PartitionWith].
func (p PairRDD[K, V]) CountApproxDistinctByKey[N interface{ int64 }](relativeError float64, opts ...Option) PairRDD[K, N] {
	return newPairRDD[K, N](p.h.countDistinctByKey(pairsOf[K, V](), pairsOf[K, sketch.Distinct](), pairsOf[K, int64](), relativeError, opts))
}

//go:noinline
func (h handle) countDistinctByKey(in, sketches, counts operator.PairType, relativeError float64, opts options) handle {
	const name = "CountApproxDistinctByKey"
	_, value := operator.Fields(in)
	err := cmp.Or(opts.allowKeyed(), value.CheckKey())
	if !(relativeError > 0 && relativeError < 1) {
		err = fmt.Errorf("the relative error must be above 0 and below 1, not %v", relativeError)
	}
	if _, ok := operator.SketchPrecision(relativeError); !ok && err == nil {
		return h.distinct(nil).combineByKey(name, in, counts, operator.Counter{}, opts)
	}
	return h.byKey(name, operator.EstimateDistinctByKey(in, sketches, relativeError), opts, err)
}
