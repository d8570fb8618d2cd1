package rdd

import (
	"math"
	"math/rand/v2"

	"github.com/hibana-go/hibana/internal/lineage"
	"github.com/hibana-go/hibana/internal/shuffle"
)

// sampler reads a partition into a reservoir of encoded keys.
type sampler interface {
	sample(c *lineage.Call, r *reservoir)
}

type sampleSink struct {
	sampler sampler
	size    int
}

func (s sampleSink) Drain(c *lineage.Call) []byte {
	r := &reservoir{size: s.size, weight: 1, random: rand.New(rand.NewPCG(uint64(c.Partition), 0))}
	s.sampler.sample(c, r)
	if len(c.Cached) == 0 { // or the shuffle will read the cache, and add nothing itself
		c.Updates = nil
	}
	return encodeResult(c, r.Sample)
}

// reservoir is a uniform sample. It works out how many records to skip (Li's algorithm L), so most cost one comparison.
type reservoir struct {
	shuffle.Sample
	size   int
	next   int64
	weight float64
	random *rand.Rand
}

// wants counts a record, and reports whether to keep its key.
func (r *reservoir) wants() bool {
	r.Count++
	return r.Count > r.next
}

func (r *reservoir) keep(key []byte) {
	if len(r.Keys) < r.size {
		if r.Keys = append(r.Keys, string(key)); len(r.Keys) < r.size {
			return
		}
	} else {
		r.Keys[r.random.IntN(r.size)] = string(key)
	}
	r.weight *= math.Exp(-r.random.ExpFloat64() / float64(r.size))
	r.next = r.Count + int64(min(-r.random.ExpFloat64()/math.Log1p(-r.weight), 1<<60))
}

type keySampler[K, V any] struct{}

func (keySampler[K, V]) sample(c *lineage.Call, r *reservoir) {
	sortKey := naturalOrder[K]{}.sortKey()
	sampleWith(c, r, func(p Pair[K, V]) []byte { return sortKey(nil, p.Key) })
}

type orderSampler[T any] struct{ order ordering[T] }

func (s orderSampler[T]) sample(c *lineage.Call, r *reservoir) {
	sortKey := s.order.sortKey()
	sampleWith(c, r, func(v T) []byte { return sortKey(nil, v) })
}

type recordSampler[T any] struct{}

func (recordSampler[T]) sample(c *lineage.Call, r *reservoir) {
	sampleWith(c, r, func(v T) []byte { return encodeResult(c, v) })
}

func sampleWith[T any](c *lineage.Call, r *reservoir, key func(T) []byte) {
	lineage.Read(c, 0, func(v T) bool {
		if r.wants() {
			r.keep(key(v))
		}
		return true
	})
}
