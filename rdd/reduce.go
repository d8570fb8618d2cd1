package rdd

import (
	"context"
	"reflect"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/operator"
)

// Reduce merges the records with f, in order, or returns [ErrEmpty]. f must be associative, and may change
// and return its first argument. It may return or keep its second, but not change it.
//
//go:noinline
func (r RDD[T]) Reduce(ctx context.Context, f func(T, T) T) (T, error) {
	return firstOf[T](r.h.reduce(ctx, "Reduce", nil, f))
}

// Reduce is [RDD.Reduce] for pairs.
//
//go:noinline
func (p PairRDD[K, V]) Reduce(ctx context.Context, f func(a, b Pair[K, V]) Pair[K, V]) (Pair[K, V], error) {
	return firstOf[Pair[K, V]](p.h.reduce(ctx, "Reduce", nil, f))
}

// Fold is like Reduce, but starts each partition, and then their merging, from zero(). Of no records it returns a merge of zeros.
//
//go:noinline
func (r RDD[T]) Fold(ctx context.Context, zero func() T, f func(T, T) T) (T, error) {
	return firstOf[T](r.h.reduce(ctx, "Fold", zero, f))
}

// Fold is [RDD.Fold] for pairs.
//
//go:noinline
func (p PairRDD[K, V]) Fold(ctx context.Context, zero func() Pair[K, V], f func(a, b Pair[K, V]) Pair[K, V]) (Pair[K, V], error) {
	return firstOf[Pair[K, V]](p.h.reduce(ctx, "Fold", zero, f))
}

// Aggregate adds each partition's records to zero(), then merges the partitions into zero(), all in order.
// Of no records it returns a merge of zeros. add and merge may change and return their first argument. They may
// return or keep their second, but not change it.
func (r RDD[T]) Aggregate[A any](ctx context.Context, zero func() A, add func(A, T) A, merge func(A, A) A) (A, error) {
	return firstOf[A](r.h.fold(ctx, "Aggregate", &adder[T, A]{add}, zero, merge))
}

// Aggregate is [RDD.Aggregate] for pairs.
func (p PairRDD[K, V]) Aggregate[A any](ctx context.Context, zero func() A, add func(A, Pair[K, V]) A, merge func(A, A) A) (A, error) {
	return firstOf[A](p.h.fold(ctx, "Aggregate", &adder[Pair[K, V], A]{add}, zero, merge))
}

// adder is the [operator.Adder] of Aggregate.
type adder[T, A any] struct{ add func(A, T) A }

func (a *adder[T, A]) Read(c *executor.Call, sum *operator.Sum) { addAll(c, sum, a.add) }

//go:noinline
func addAll[T, A any](c *executor.Call, sum *operator.Sum, add func(A, T) A) {
	total, record := sum.Total.(*A), sum.Record.(*T)
	executor.Read(c, 0, func(v T) bool {
		if sum.Guarded {
			if *record = v; !sum.Before() {
				return true
			}
			v = *record
		}
		if *total = add(*total, v); sum.Guarded {
			sum.After()
		}
		return true
	})
}

// reduce is [handle.fold] for a total that has the type of the records.
//
//go:noinline
func (h handle) reduce(ctx context.Context, name string, zero, f any) (codec.Values, error) {
	return h.fold(ctx, name, reducer{h.looper(), f}, zero, f)
}

// fold runs an [operator.Fold], whose fields its arguments are.
//
//go:noinline
func (h handle) fold(ctx context.Context, name string, add operator.Adder, zero, merge any) (codec.Values, error) {
	err := checkFunctions(add)
	if zero != nil && reflect.ValueOf(zero).IsNil() || reflect.ValueOf(merge).IsNil() {
		err = errNilFunction
	}
	return ask(ctx, h, name, err, operator.Fold{Add: add, Zero: zero, Merge: merge}.Run)
}
