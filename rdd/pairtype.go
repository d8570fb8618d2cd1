package rdd

import (
	"iter"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/operator"
)

// pairType is the [looper] of Pair[K, V].
type pairType[K, V any] [0]Pair[K, V]

func pairsOf[K, V any]() operator.PairType { return loopedPairs{new(pairType[K, V])} }

func (*pairType[K, V]) run(l *loop) bool {
	var each func(Pair[K, V]) bool
	switch l.kind {
	case filterLoop:
		keep, yield := l.f.(func(K, V) bool), l.yield.(func(Pair[K, V]) bool)
		each = func(p Pair[K, V]) bool { return !keep(p.Key, p.Value) || yield(p) }
	case foreachLoop:
		f := l.f.(func(K, V))
		each = func(p Pair[K, V]) bool {
			f(p.Key, p.Value)
			return true
		}
	case partitionLoop:
		w, f := l.whole, l.f.(func(*Task, iter.Seq2[K, V]) error)
		w.err = f(&w.task, func(yield func(K, V) bool) { w.input.read(yield) })
		return true
	case inputLoop:
		reading, yield := l.reading, l.yield.(func(K, V) bool)
		each = func(p Pair[K, V]) bool {
			reading.Pause()
			return reading.Resume(yield(p.Key, p.Value))
		}
	case keysLoop:
		yield := l.yield.(func(K) bool)
		each = func(p Pair[K, V]) bool { return yield(p.Key) }
	case valuesLoop:
		yield := l.yield.(func(V) bool)
		each = func(p Pair[K, V]) bool { return yield(p.Value) }
	case unzipLoop:
		b, batch := l.batcher, new(pairBatch[K, V])
		return executor.Read(l.call, l.input, func(p Pair[K, V]) bool {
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
	case zipLoop:
		pairs, values := codec.Slice[Pair[K, V]](l.records), codec.Slice[V](l.unzipped.Values)
		for i, key := range codec.Slice[K](l.unzipped.Keys) {
			pairs[i].Key, pairs[i].Value = key, values[i]
		}
		return true
	default:
		return runLoop[Pair[K, V]](l)
	}
	return executor.Read(l.call, 0, each)
}

// pairBatch is the typed view of a [shuffle.Batcher] that holds n records. It is one allocation, where three captured variables would be three.
type pairBatch[K, V any] struct {
	keys   []K
	values []V
	n      int
}

// isLight lets Go inline the method in generic code that is compiled in a user's package; see [onOwner].
func isLight(b *shuffle.Batcher, i int) bool { return b.IsLight(i) }
