package rdd

import (
	"context"
	"math"

	"github.com/hibana-go/hibana/internal/codec"
	"github.com/hibana-go/hibana/internal/lineage"
)

// CollectAsMap returns the pairs as a map, which is empty if there are none. Of a key's values the last counts.
func (p PairRDD[K, V]) CollectAsMap(ctx context.Context) (map[K]V, error) {
	return collectAsMap[K, V](ctx, p.h, "CollectAsMap")
}

func collectAsMap[K comparable, V any](ctx context.Context, h handle, action string) (map[K]V, error) {
	pairs, err := decodeRecords[Pair[K, V]](h.run(ctx, action, collectSink[Pair[K, V]]{math.MaxInt}))
	if err != nil {
		return nil, err
	}
	m := make(map[K]V, len(pairs))
	// Go's == tells apart some keys that are one here, such as an instant in two zones.
	if key, err := codec.KeyFor[K](); err == nil && !key.Exact() {
		last := map[string]int{}
		for i := range pairs {
			last[string(key.Append(nil, &pairs[i].Key))] = i
		}
		for _, i := range last {
			m[pairs[i].Key] = pairs[i].Value
		}
		return m, nil
	}
	for _, p := range pairs {
		m[p.Key] = p.Value
	}
	return m, nil
}

// CountByKey returns the number of pairs that each key has: an empty map if there are none.
func (p PairRDD[K, V]) CountByKey(ctx context.Context) (map[K]int64, error) {
	return countKeys[K](ctx, p.h.keysKept("CountByKey", countKeyOp[K, V]{}), "CountByKey")
}

type countKeyOp[K, V any] struct{}

func (countKeyOp[K, V]) Compute(c *lineage.Call, yield func(Pair[K, int64]) bool) bool {
	return lineage.Read(c, 0, func(p Pair[K, V]) bool { return yield(Pair[K, int64]{p.Key, 1}) })
}

// CountBy returns the number of records that key gives each of its results: an empty map if there are none.
func (r RDD[T]) CountBy[K comparable](ctx context.Context, key func(T) K) (map[K]int64, error) {
	return countKeys[K](ctx, r.h.mapped("CountBy", countByOp[T, K]{key}), "CountBy")
}

type countByOp[T, K any] struct{ key func(T) K }

func (o countByOp[T, K]) Compute(c *lineage.Call, yield func(Pair[K, int64]) bool) bool {
	return lineage.Read(c, 0, func(v T) bool { return yield(Pair[K, int64]{o.key(v), 1}) })
}

func countKeys[K comparable](ctx context.Context, ones handle, action string) (map[K]int64, error) {
	return collectAsMap[K, int64](ctx, combineByKey[K](ones, action, reducing[int64]{Sum[int64]}, nil), action)
}

// Lookup returns the values of a key, in order: an empty slice if it has none.
// If p has a partitioner, it reads only the key's partition.
func (p PairRDD[K, V]) Lookup(ctx context.Context, key K) ([]V, error) {
	encoding, err := codec.KeyFor[K]()
	if err != nil {
		return nil, actionError("Lookup", err)
	}
	encoded := string(encoding.Append(nil, &key))
	return decodeRecords[V](p.h.lookup(ctx, encoded, lookupSink[K, V]{encoded}, func(l *lineage.Layout) (int, error) {
		return customPartition(l.Partitioner, key)
	}))
}

func (h handle) lookup(ctx context.Context, key string, sink lineage.Sink, custom func(*lineage.Layout) (int, error)) (_ [][]byte, err error) {
	defer recoverMerge(&err)
	layout, err := h.prepare(ctx)
	if err != nil {
		return nil, err
	}
	job := lineage.Job{Action: "Lookup", Sink: sink}
	switch p := layout.Partitioner; {
	case p == nil || p.N == 0:
	case p.Custom == nil:
		job.Partitions = []int{p.Of(key)}
	default:
		partition, err := custom(layout)
		if err != nil {
			return nil, actionError("Lookup", err)
		}
		job.Partitions = []int{partition}
	}
	return h.runJob(ctx, job)
}

type lookupSink[K, V any] struct{ key string }

func (s lookupSink[K, V]) Drain(c *lineage.Call) []byte {
	var buf []byte
	sortKey, out := naturalOrder[K]{}.sortKey(), newRecordsResult[V](c)
	lineage.Read(c, 0, func(p Pair[K, V]) bool {
		if buf = sortKey(buf[:0], p.Key); string(buf) == s.key {
			out.add(p.Value)
		}
		return true
	})
	return out.bytes()
}
