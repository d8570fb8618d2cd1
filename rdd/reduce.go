package rdd

import (
	"context"

	"github.com/hibana-go/hibana/internal/lineage"
)

// Reduce merges the records with f, in order, or returns [ErrEmpty]. f must be associative, and may change
// and return its first argument.
func (d dataset[T]) Reduce(ctx context.Context, f func(T, T) T) (total T, err error) {
	defer recoverMerge(&err)
	partials, err := decodeRecords[T](d.h.run(ctx, "Reduce", reduceSink[T]{f}))
	if total, err = firstOf(partials, err); err == nil {
		for _, partial := range partials[1:] {
			total = f(total, partial)
		}
	}
	return total, err
}

type reduceSink[T any] struct{ f func(T, T) T }

func (s reduceSink[T]) Drain(c *lineage.Call) []byte {
	var total T
	seeded := false
	lineage.Read(c, 0, func(v T) bool {
		if seeded {
			total = s.f(total, v)
		} else {
			total, seeded = copier[T](c)(v), true
		}
		return true
	})
	out := newRecordsResult[T](c)
	if seeded {
		out.add(total)
	}
	return out.bytes()
}

// Fold is like Reduce, but starts each partition, and then their merging, from zero(). Of no records it returns a merge of zeros.
func (d dataset[T]) Fold(ctx context.Context, zero func() T, f func(T, T) T) (T, error) {
	return aggregate(ctx, d.h, "Fold", aggregating[T, T]{zero, f, f})
}

// Aggregate adds each partition's records to zero(), then merges the partitions into zero(), all in order.
// Of no records it returns a merge of zeros. add and merge may change and return their first argument.
func (d dataset[T]) Aggregate[A any](ctx context.Context, zero func() A, add func(A, T) A, merge func(A, A) A) (A, error) {
	return aggregate(ctx, d.h, "Aggregate", aggregating[T, A]{zero, add, merge})
}

func aggregate[T, A any](ctx context.Context, h handle, action string, how aggregating[T, A]) (total A, err error) {
	defer recoverMerge(&err)
	results, err := h.run(ctx, action, how)
	if err != nil {
		return total, err
	}
	total = how.zero()
	for i := range results { // one at a time, since each may be large
		partial, err := decodeResults[A](results[i : i+1])
		if err != nil {
			return total, err
		}
		total, results[i] = how.merge(total, partial[0]), nil
	}
	return total, nil
}

func (a aggregating[V, A]) Drain(c *lineage.Call) []byte {
	total := a.zero()
	lineage.Read(c, 0, func(v V) bool {
		total = a.add(total, v)
		return true
	})
	return encodeResult(c, total)
}
