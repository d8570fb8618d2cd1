package rdd

import (
	"reflect"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
)

// pairType is the [operator.PairType], the [executor.Records] and the [looper] of Pair[K, V].
type pairType[K, V any] struct{}

func (*pairType[K, V]) Reflect() reflect.Type { return reflect.TypeOf((*Pair[K, V])(nil)).Elem() } //nolint:modernize // TypeFor is two more functions for each type

func (*pairType[K, V]) Lend(l *executor.Loan) bool { return executor.Lend[Pair[K, V]](l) }

// pairBatch is the typed view of a [shuffle.Batcher] that holds n records. It is one allocation, where three captured variables would be three.
type pairBatch[K, V any] struct {
	keys   []K
	values []V
	n      int
}

// isLight lets Go inline the method in generic code that is compiled in a user's package; see [onOwner].
func isLight(b *shuffle.Batcher, i int) bool { return b.IsLight(i) }

func (*pairType[K, V]) Unzip(c *executor.Call, input int, b *shuffle.Batcher) bool {
	var batch pairBatch[K, V]
	return executor.Read(c, input, func(p Pair[K, V]) bool {
		n := batch.n
		if n == 0 {
			batch.keys, batch.values = codec.Slice[K](b.Keys), codec.Slice[V](b.Values)
		}
		batch.keys[n], batch.values[n] = p.Key, p.Value
		if batch.n++; batch.n < len(batch.keys) && (isLight(b, n) || b.HasRoom(n)) {
			return true
		}
		batch.n = 0
		return b.Flush(n + 1)
	}) && b.Flush(batch.n)
}

func (*pairType[K, V]) Zip(pairs codec.Values, r *shuffle.Records) {
	dst, values := codec.Slice[Pair[K, V]](pairs), codec.Slice[V](r.Values)
	for i, key := range codec.Slice[K](r.Keys) {
		dst[i].Key, dst[i].Value = key, values[i]
	}
}

//go:noinline
func (*pairType[K, V]) Partition(custom any, key codec.Values) (int, bool) {
	p, ok := custom.(interface{ Partition(K) int })
	if !ok {
		return 0, false
	}
	return p.Partition(codec.Slice[K](key)[0]), true
}
