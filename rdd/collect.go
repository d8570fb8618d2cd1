package rdd

import (
	"context"
	"iter"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/engine/action"
	"github.com/hibana-go/hibana/internal/engine/operator"
)

// Collect returns all records, partition after partition: an empty slice if there are none.
// A result over spark.driver.maxResultSize is refused.
//
//go:noinline
func (r RDD[T]) Collect(ctx context.Context) ([]T, error) {
	return sliceOf[T](r.h.collect(ctx, "Collect"))
}

// Collect is [RDD.Collect] for pairs.
//
//go:noinline
func (p PairRDD[K, V]) Collect(ctx context.Context) ([]Pair[K, V], error) {
	return sliceOf[Pair[K, V]](p.h.collect(ctx, "Collect"))
}

//go:noinline
func (h handle) collect(ctx context.Context, name string) (codec.Values, error) {
	return ask(ctx, h, name, nil, operator.Collect)
}

// All yields the records in the order of Collect, running a job for each partition and holding only that one.
// An error is the last thing yielded.
//
//go:noinline
func (r RDD[T]) All(ctx context.Context) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if err := r.h.all(ctx, yield); err != nil {
			yield(*new(T), err)
		}
	}
}

// All is [RDD.All] for pairs.
//
//go:noinline
func (p PairRDD[K, V]) All(ctx context.Context) iter.Seq2[Pair[K, V], error] {
	return func(yield func(Pair[K, V], error) bool) {
		if err := p.h.all(ctx, yield); err != nil {
			yield(Pair[K, V]{}, err)
		}
	}
}

//go:noinline
func (h handle) all(ctx context.Context, yield any) error {
	return h.act(ctx, "All", nil, func(a *action.Action) error {
		return operator.CollectEach(a, func(records codec.Values) bool {
			return h.looper().run(&loop{kind: allLoop, yield: yield, records: records})
		})
	})
}

// Take returns the first n records, or all if there are fewer. It reads partitions only until it has enough.
//
//go:noinline
func (r RDD[T]) Take(ctx context.Context, n int) ([]T, error) {
	return sliceOf[T](r.h.take(ctx, "Take", n))
}

// Take is [RDD.Take] for pairs.
//
//go:noinline
func (p PairRDD[K, V]) Take(ctx context.Context, n int) ([]Pair[K, V], error) {
	return sliceOf[Pair[K, V]](p.h.take(ctx, "Take", n))
}

// First returns the first record, or [ErrEmpty].
//
//go:noinline
func (r RDD[T]) First(ctx context.Context) (T, error) {
	return firstOf[T](r.h.take(ctx, "First", 1))
}

// First is [RDD.First] for pairs.
//
//go:noinline
func (p PairRDD[K, V]) First(ctx context.Context) (Pair[K, V], error) {
	return firstOf[Pair[K, V]](p.h.take(ctx, "First", 1))
}

//go:noinline
func (h handle) take(ctx context.Context, name string, n int) (codec.Values, error) {
	return ask(ctx, h, name, nil, func(a *action.Action) (codec.Values, error) { return operator.Take(a, n) })
}

// IsEmpty reports whether there are no records. It stops at the first.
//
//go:noinline
func (d dataset) IsEmpty(ctx context.Context) (bool, error) {
	return ask(ctx, d.h, "IsEmpty", nil, operator.IsEmpty)
}

// Count returns the number of records.
//
//go:noinline
func (d dataset) Count(ctx context.Context) (int64, error) {
	return ask(ctx, d.h, "Count", nil, operator.Count)
}

// sliceOf gives an action's records their type.
//
//go:noinline
func sliceOf[T any](records codec.Values, err error) ([]T, error) {
	return codec.Slice[T](records), err
}

// firstOf is like sliceOf, for an action that returns one record or [ErrEmpty].
//
//go:noinline
func firstOf[T any](records codec.Values, err error) (first T, _ error) {
	if err = checkNotEmpty(records, err); err == nil {
		first = codec.Slice[T](records)[0]
	}
	return first, err
}

//go:noinline
func checkNotEmpty(records codec.Values, err error) error {
	if err == nil && records.Len() == 0 {
		return ErrEmpty
	}
	return err
}
