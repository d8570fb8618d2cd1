package rdd

import (
	"context"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/engine/action"
	"github.com/hibana-go/hibana/internal/engine/operator"
)

// Top returns the n largest records in the natural order, largest first, or all if there are fewer.
// Of equal records the earlier comes first.
//
//go:noinline
func (r RDD[T]) Top(ctx context.Context, n int) ([]T, error) {
	return sliceOf[T](r.h.top(ctx, "Top", n, operator.NaturalOrder{}, operator.Largest))
}

// Top is [RDD.Top] for pairs, which order by key and then by value.
//
//go:noinline
func (p PairRDD[K, V]) Top(ctx context.Context, n int) ([]Pair[K, V], error) {
	return sliceOf[Pair[K, V]](p.h.top(ctx, "Top", n, operator.NaturalOrder{}, operator.Largest))
}

// TakeOrdered is like Top, but returns the n smallest, smallest first.
//
//go:noinline
func (r RDD[T]) TakeOrdered(ctx context.Context, n int) ([]T, error) {
	return sliceOf[T](r.h.top(ctx, "TakeOrdered", n, operator.NaturalOrder{}, operator.Smallest))
}

// TakeOrdered is [RDD.TakeOrdered] for pairs.
//
//go:noinline
func (p PairRDD[K, V]) TakeOrdered(ctx context.Context, n int) ([]Pair[K, V], error) {
	return sliceOf[Pair[K, V]](p.h.top(ctx, "TakeOrdered", n, operator.NaturalOrder{}, operator.Smallest))
}

// TopFunc is like Top, with a comparison as in [slices.SortFunc].
//
//go:noinline
func (r RDD[T]) TopFunc(ctx context.Context, n int, cmp func(a, b T) int) ([]T, error) {
	return sliceOf[T](r.h.topFunc(ctx, n, cmp))
}

// TopFunc is [RDD.TopFunc] for pairs.
//
//go:noinline
func (p PairRDD[K, V]) TopFunc(ctx context.Context, n int, cmp func(a, b Pair[K, V]) int) ([]Pair[K, V], error) {
	return sliceOf[Pair[K, V]](p.h.topFunc(ctx, n, cmp))
}

//go:noinline
func (h handle) topFunc(ctx context.Context, n int, compare any) (codec.Values, error) {
	return h.top(ctx, "TopFunc", n, rankFunc{h.looper(), compare}, operator.Largest)
}

// Min returns the first of the smallest records in the natural order, or [ErrEmpty].
//
//go:noinline
func (r RDD[T]) Min(ctx context.Context) (T, error) {
	return firstOf[T](r.h.top(ctx, "Min", 1, operator.NaturalOrder{}, operator.Smallest))
}

// Min is [RDD.Min] for pairs.
//
//go:noinline
func (p PairRDD[K, V]) Min(ctx context.Context) (Pair[K, V], error) {
	return firstOf[Pair[K, V]](p.h.top(ctx, "Min", 1, operator.NaturalOrder{}, operator.Smallest))
}

// Max returns the first of the largest records in the natural order, in which NaN is largest, or [ErrEmpty].
//
//go:noinline
func (r RDD[T]) Max(ctx context.Context) (T, error) {
	return firstOf[T](r.h.top(ctx, "Max", 1, operator.NaturalOrder{}, operator.Largest))
}

// Max is [RDD.Max] for pairs.
//
//go:noinline
func (p PairRDD[K, V]) Max(ctx context.Context) (Pair[K, V], error) {
	return firstOf[Pair[K, V]](p.h.top(ctx, "Max", 1, operator.NaturalOrder{}, operator.Largest))
}

// TopByValue returns the n pairs with the largest values in the natural order, largest first, or all if there
// are fewer. Of equal values the one with the smaller key comes first.
//
//go:noinline
func (p PairRDD[K, V]) TopByValue(ctx context.Context, n int) ([]Pair[K, V], error) {
	return sliceOf[Pair[K, V]](p.h.topByValue(ctx, n, new(pairType[K, V])))
}

//go:noinline
func (h handle) topByValue(ctx context.Context, n int, pairs looper) (codec.Values, error) {
	return h.top(ctx, "TopByValue", n, operator.ByValue{Pairs: loopedPairs{pairs}}, operator.Largest)
}

//go:noinline
func (h handle) top(ctx context.Context, name string, n int, rank operator.Ranking, end operator.Extreme) (codec.Values, error) {
	err := checkFunctions(rank)
	switch rank.(type) {
	case operator.NaturalOrder, operator.ByValue:
		err = h.checkKey()
	}
	return ask(ctx, h, name, err, func(a *action.Action) (codec.Values, error) { return operator.Top(a, n, rank, end) })
}
