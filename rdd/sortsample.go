package rdd

import (
	"math"
	"math/rand/v2"

	"github.com/hibana-go/hibana/internal/codec"
	"github.com/hibana-go/hibana/internal/lineage"
	"github.com/hibana-go/hibana/internal/shuffle"
)

// sampler gives the key by which a shuffle will sort a record.
type sampler interface {
	sortKey() func(v codec.Values, dst []byte) []byte
}

type sampleSink struct {
	sampler sampler
	size    int
}

func (s sampleSink) Drain(c *lineage.Call) []byte {
	r := &reservoir{size: s.size, weight: 1, random: rand.New(rand.NewPCG(uint64(c.Partition), 0))}
	sortKey := s.sampler.sortKey()
	c.ReadEach(0, func(v codec.Values) bool {
		if r.wants() {
			r.keep(sortKey(v, nil))
		}
		return true
	})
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

type keySampler pairs

func (s keySampler) sortKey() func(codec.Values, []byte) []byte {
	key, _ := pairs(s).fields()
	return func(pair codec.Values, dst []byte) []byte { return key.Of(pair).AppendKey(dst) }
}

type recordSampler struct{}

func (recordSampler) sortKey() func(codec.Values, []byte) []byte {
	return func(v codec.Values, dst []byte) []byte {
		dst, err := v.Append(dst)
		if err != nil {
			panic(err)
		}
		return dst
	}
}
