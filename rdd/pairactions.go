package rdd

import (
	"context"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/engine/action"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/operator"
)

// CollectAsMap returns the pairs as a map, which is empty if there are none. Of a key's values the last counts.
//
//go:noinline
func (p PairRDD[K, V]) CollectAsMap(ctx context.Context) (map[K]V, error) {
	return mapOf[K, V](p.h.collect(ctx, "CollectAsMap"))
}

//go:noinline
func mapOf[K comparable, V any](pairs codec.Values, err error) (map[K]V, error) {
	if err != nil {
		return nil, err
	}
	m := make(map[K]V, pairs.Len())
	for _, p := range codec.Slice[Pair[K, V]](operator.LastOfEachKey(pairs)) {
		m[p.Key] = p.Value
	}
	return m, nil
}

// CountByKey returns the number of pairs that each key has: an empty map if there are none.
//
//go:noinline
func (p PairRDD[K, V]) CountByKey(ctx context.Context) (map[K]int64, error) {
	return mapOf[K, int64](p.h.countKeys(ctx, "CountByKey", new(pairType[K, V]), new(pairType[K, int64])))
}

// CountBy returns the number of records that key gives each of its results: an empty map if there are none.
func (r RDD[T]) CountBy[K comparable](ctx context.Context, key func(T) K) (map[K]int64, error) {
	keys := r.h.mapped("CountBy", &countByOp[T, K]{key}).typed(new(pairType[K, struct{}]))
	return mapOf[K, int64](keys.h.countKeys(ctx, "CountBy", new(pairType[K, struct{}]), new(pairType[K, int64])))
}

type countByOp[T, K any] struct{ key func(T) K }

func (o *countByOp[T, K]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Pair[K, struct{}]) bool)
	return executor.Read(c, 0, func(v T) bool { return yield(Pair[K, struct{}]{Key: o.key(v)}) })
}

//go:noinline
func (h handle) countKeys(ctx context.Context, name string, in, counts looper) (codec.Values, error) {
	return h.combineByKey(name, loopedPairs{in}, loopedPairs{counts}, operator.Counter{}, nil).typed(counts).h.collect(ctx, name)
}

// Lookup returns the values of a key, in order: an empty slice if it has none.
// If p has a partitioner, it reads only the key's partition.
//
//go:noinline
func (p PairRDD[K, V]) Lookup(ctx context.Context, key K) ([]V, error) {
	return sliceOf[V](p.h.lookup(ctx, new(pairType[K, V]), &key))
}

//go:noinline
func (h handle) lookup(ctx context.Context, pairs looper, keyPointer any) (codec.Values, error) {
	key := codec.ValueAt(keyPointer)
	return ask(ctx, h, "Lookup", nil, func(a *action.Action) (codec.Values, error) { return operator.Lookup(a, loopedPairs{pairs}, key) })
}
