package shuffle

import (
	"math/bits"
	"reflect"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// Partitioner says which partition holds a key. With neither Ranges nor Custom it hashes.
type Partitioner struct {
	N      int
	Ranges *Ranges
	// Custom holds the user's partitioner, whose type depends on the key's.
	Custom any
}

// Equal reports whether two partitioners are known to agree. Nil equals nothing.
func (p *Partitioner) Equal(q *Partitioner) bool {
	return p != nil && q != nil && p.N == q.N && p.Ranges == q.Ranges && (p == q || reflect.DeepEqual(p.Custom, q.Custom))
}

// Of returns the partition of an encoded key. It does not serve a Custom partitioner.
func (p *Partitioner) Of(key string) int {
	if p.Ranges != nil {
		return p.Ranges.of(key)
	}
	partition, _ := bits.Mul64(xxh3.HashString(key), uint64(p.N))
	return int(partition)
}

// Order is an order of encoded keys. The zero value is ascending by bytes.
type Order struct {
	Descending bool
	// Compare, if set, replaces the comparison of bytes.
	Compare func(a, b string) int
}

func (o Order) compare(a, b string) int {
	if o.Descending {
		a, b = b, a
	}
	if o.Compare != nil {
		return o.Compare(a, b)
	}
	return strings.Compare(a, b)
}

// Ranges cuts ordered keys into partitions. A key equal to a bound joins the earlier one.
type Ranges struct {
	Descending bool
	Bounds     []string
	// Prefixes holds the sort prefix of each bound, which settles most comparisons.
	Prefixes []uint64
}

func (r *Ranges) of(key string) int {
	p := prefixOf(key, r.Descending)
	// A binary search with no branch to mispredict.
	at, n := 0, len(r.Prefixes)
	for ; n > 1; n -= n / 2 {
		_, less := bits.Sub64(r.Prefixes[at+n/2-1], p, 0)
		at += n / 2 & -int(less)
	}
	if n == 1 {
		_, less := bits.Sub64(r.Prefixes[at], p, 0)
		at += int(less)
	}
	if at < len(r.Prefixes) && r.Prefixes[at] == p {
		tied, _ := slices.BinarySearchFunc(r.Bounds[at:], key, Order{Descending: r.Descending}.compare)
		at += tied
	}
	return at
}

// Search returns the partition of a key under an order with its own comparison.
func (r *Ranges) Search(key string, o Order) int {
	at, _ := slices.BinarySearchFunc(r.Bounds, key, o.compare)
	return at
}

// Sample is some encoded keys of a partition that holds Count.
type Sample struct {
	Count int64
	Keys  []string
}

// SampleSize returns how many keys to draw from each of inputs partitions to cut n ranges.
func SampleSize(n, inputs int) int { return min(100*n, 1_000_000)/max(inputs, 1) + 20 }

// Fit sets at most n-1 bounds at the weighted quantiles of samples.
func (r *Ranges) Fit(samples []Sample, n int, o Order) {
	type candidate struct {
		key    string
		weight float64
	}
	var candidates []candidate
	var total, passed float64
	for _, s := range samples {
		total += float64(s.Count)
		for _, key := range s.Keys {
			candidates = append(candidates, candidate{key, float64(s.Count) / float64(len(s.Keys))})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return o.compare(a.key, b.key) })
	r.Bounds, r.Prefixes = nil, nil
	for _, c := range candidates {
		passed += c.weight
		cut := len(r.Bounds)
		if cut < n-1 && passed >= total*float64(cut+1)/float64(n) && (cut == 0 || o.compare(c.key, r.Bounds[cut-1]) > 0) {
			r.Bounds = append(r.Bounds, strings.Clone(c.key))
			r.Prefixes = append(r.Prefixes, prefixOf(c.key, o.Descending))
		}
	}
}
