package rdd

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hibana-go/hibana/internal/codec"
	"github.com/hibana-go/hibana/internal/lineage"
)

// Top returns the n largest records in the natural order, largest first, or all if there are fewer.
// Of equal records the earlier comes first.
func (d dataset[T]) Top(ctx context.Context, n int) ([]T, error) {
	return top(ctx, d.h, "Top", topSink[T]{n, naturalOrder[T]{}, -1}, keyTypeOf[T]().err)
}

// TakeOrdered is like Top, but returns the n smallest, smallest first.
func (d dataset[T]) TakeOrdered(ctx context.Context, n int) ([]T, error) {
	return top(ctx, d.h, "TakeOrdered", topSink[T]{n, naturalOrder[T]{}, 1}, keyTypeOf[T]().err)
}

// TopFunc is like Top, with a comparison as in [slices.SortFunc].
func (d dataset[T]) TopFunc(ctx context.Context, n int, cmp func(a, b T) int) ([]T, error) {
	return top(ctx, d.h, "TopFunc", topSink[T]{n, rankFunc[T]{cmp}, -1}, checkFunctions(rankFunc[T]{cmp}))
}

// Min returns the first of the smallest records in the natural order, or [ErrEmpty].
func (d dataset[T]) Min(ctx context.Context) (T, error) {
	return firstOf(top(ctx, d.h, "Min", topSink[T]{1, naturalOrder[T]{}, 1}, keyTypeOf[T]().err))
}

// Max returns the first of the largest records in the natural order, in which NaN is largest, or [ErrEmpty].
func (d dataset[T]) Max(ctx context.Context) (T, error) {
	return firstOf(top(ctx, d.h, "Max", topSink[T]{1, naturalOrder[T]{}, -1}, keyTypeOf[T]().err))
}

// TopByValue returns the n pairs with the largest values in the natural order, largest first, or all if there
// are fewer. Of equal values the one with the smaller key comes first.
func (p PairRDD[K, V]) TopByValue(ctx context.Context, n int) ([]Pair[K, V], error) {
	return top(ctx, p.h, "TopByValue", topSink[Pair[K, V]]{n, rankByValue[K, V]{}, -1}, keyTypeOf[Pair[K, V]]().err)
}

// ranking is the part of an [ordering] that a comparison alone can give.
type ranking[T any] interface {
	comparison() func(a, b T) int
}

type rankFunc[T any] struct{ compare func(a, b T) int }

func (r rankFunc[T]) comparison() func(a, b T) int {
	return func(a, b T) int { return cmp.Compare(r.compare(a, b), 0) }
}

type rankByValue[K, V any] struct{}

func (rankByValue[K, V]) comparison() func(a, b Pair[K, V]) int {
	keys, _ := codec.OrderFor[K]()
	values, _ := codec.OrderFor[V]()
	return func(a, b Pair[K, V]) int {
		if c := values.Compare(&a.Value, &b.Value); c != 0 {
			return c
		}
		return keys.Compare(&b.Key, &a.Key)
	}
}

func top[T any](ctx context.Context, h handle, action string, sink topSink[T], err error) (best []T, _ error) {
	if err := checkCount(action, sink.n, err); err != nil {
		return nil, err
	}
	if best, err = decodeRecords[T](h.run(ctx, action, sink)); err == nil {
		best, err = sink.merge(best)
	}
	return best, err
}

// checkCount returns the error of an action that is asked for n records, or has the error err already.
func checkCount(action string, n int, err error) error {
	if err == nil && n < 0 {
		err = fmt.Errorf("n is negative: %d", n)
	}
	if err != nil {
		return actionError(action, err)
	}
	return nil
}

// topSink returns the first n records in the order of rank, which sign -1 reverses.
type topSink[T any] struct {
	n    int
	rank ranking[T]
	sign int
}

func (s topSink[T]) merge(candidates []T) (_ []T, err error) {
	defer recoverMerge(&err)
	return s.best(candidates, s.rank.comparison()), nil
}

func (s topSink[T]) best(candidates []T, compare func(a, b T) int) []T {
	order := span(0, len(candidates))
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(s.sign*compare(candidates[i], candidates[j]), i-j) })
	best := make([]T, min(s.n, len(order)))
	for i := range best {
		best[i] = candidates[order[i]]
	}
	return best
}

func (s topSink[T]) Drain(c *lineage.Call) []byte {
	var candidates []T
	compare, full := s.rank.comparison(), false // once full, the first n candidates are in order
	lineage.Read(c, 0, func(v T) bool {
		if s.n == 0 || full && s.sign*compare(v, candidates[s.n-1]) >= 0 {
			return true
		}
		if candidates = append(candidates, v); len(candidates)/2 >= s.n {
			candidates, full = s.best(candidates, compare), true
		}
		return true
	})
	out := newRecordsResult[T](c)
	for _, v := range s.best(candidates, compare) {
		out.add(v)
	}
	return out.bytes()
}
