package rdd

import (
	"context"

	"github.com/hibana-go/hibana/internal/engine/action"
	"github.com/hibana-go/hibana/internal/engine/operator"
)

// Stats summarises some numbers. Variance is that of the population.
type Stats struct {
	Count                         int64
	Sum, Min, Max, Mean, Variance float64
}

// Stats summarises value of each record, in one pass. Of no records all fields are 0. A NaN makes all but Count NaN.
//
//go:noinline
func (r RDD[T]) Stats(ctx context.Context, value func(T) float64) (Stats, error) {
	return r.h.stats(ctx, value)
}

// Stats is [RDD.Stats] for pairs.
//
//go:noinline
func (p PairRDD[K, V]) Stats(ctx context.Context, value func(Pair[K, V]) float64) (Stats, error) {
	return p.h.stats(ctx, value)
}

func (h handle) stats(ctx context.Context, value any) (Stats, error) {
	numbers := measure{h.looper(), value}
	m, err := ask(ctx, h, "Stats", checkFunctions(numbers), func(a *action.Action) (operator.Moments, error) { return operator.Stats(a, numbers) })
	if m.Count == 0 {
		return Stats{}, err
	}
	n := float64(m.Count)
	return Stats{Count: m.Count, Sum: m.Sum, Min: m.Min, Max: m.Max, Mean: m.Sum / n, Variance: m.Squares / n}, nil
}

// Histogram counts value of each record into the buckets between edges, which are at least two and ascend.
// A bucket includes its lower edge, and the last also its upper one. Other values, and NaN, are not counted.
// Of no records all counts are 0.
//
//go:noinline
func (r RDD[T]) Histogram(ctx context.Context, value func(T) float64, edges []float64) ([]int64, error) {
	return r.h.histogram(ctx, value, edges)
}

// Histogram is [RDD.Histogram] for pairs.
//
//go:noinline
func (p PairRDD[K, V]) Histogram(ctx context.Context, value func(Pair[K, V]) float64, edges []float64) ([]int64, error) {
	return p.h.histogram(ctx, value, edges)
}

func (h handle) histogram(ctx context.Context, value any, edges []float64) ([]int64, error) {
	numbers := measure{h.looper(), value}
	return ask(ctx, h, "Histogram", checkFunctions(numbers), func(a *action.Action) ([]int64, error) { return operator.Histogram(a, numbers, edges) })
}
