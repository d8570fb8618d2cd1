package accesslog

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"

	"github.com/hibana-go/hibana/accesslog/internal/logline"
	"github.com/hibana-go/hibana/sketch"
)

const statusCodes = 1000

// A tally is everything in a report but the rankings. Tallies merge to the same result in any order.
type tally struct {
	parsed, malformed, blank int64
	// excluded counts the parsed lines that the filter left out. All that follows is of the others.
	excluded int64
	// These count the requests with no readable time, with no field for a size, and with an
	// X-Forwarded-For that names another client.
	undated, sizeless, forwarded int64

	totalHigh, totalLow uint64 // 128 bits, which 2^63 sizes cannot overflow
	minSize, maxSize    int64
	sizes               [64]int64
	status              [statusCodes]int64
	microseconds        sketch.Quantiles
	timeline            timeline
	places              places
}

func newTally() *tally { return &tally{minSize: math.MaxInt64} }

// String is what the web UI shows for the accumulator.
func (t *tally) String() string {
	return fmt.Sprintf("%d parsed, %d malformed, %d blank", t.parsed, t.malformed, t.blank)
}

func (t *tally) addBytes(high, low uint64) {
	var carry uint64
	t.totalLow, carry = bits.Add64(t.totalLow, low, 0)
	t.totalHigh += high + carry
}

func (t *tally) add(e *logline.Entry) {
	t.addBytes(0, uint64(e.Size))
	t.minSize, t.maxSize = min(t.minSize, e.Size), max(t.maxSize, e.Size)
	t.sizes[bits.Len64(uint64(e.Size))]++
	t.status[e.Status]++
	if e.Sizeless {
		t.sizeless++
	}
	if e.Forwarded != "" && e.Forwarded != e.Client {
		t.forwarded++
	}
	if e.Timed {
		t.microseconds.Add(float64(e.Duration.Microseconds()))
	}
}

func (t *tally) merge(o *tally, cal calendar) *tally {
	t.parsed += o.parsed
	t.malformed += o.malformed
	t.blank += o.blank
	t.excluded += o.excluded
	t.undated += o.undated
	t.sizeless += o.sizeless
	t.forwarded += o.forwarded
	t.addBytes(o.totalHigh, o.totalLow)
	t.minSize, t.maxSize = min(t.minSize, o.minSize), max(t.maxSize, o.maxSize)
	addCounts(t.sizes[:], o.sizes[:])
	addCounts(t.status[:], o.status[:])
	t.microseconds.Merge(&o.microseconds)
	t.timeline.merge(&o.timeline, cal)
	t.places.merge(&o.places)
	return t
}

func addCounts(sum, counts []int64) {
	for i, n := range counts {
		sum[i] += n
	}
}

func (t *tally) sizesReport() Sizes {
	total := new(big.Int).SetUint64(t.totalHigh)
	total.Lsh(total, 64).Add(total, new(big.Int).SetUint64(t.totalLow))
	s := Sizes{Total: total, Histogram: t.sizes}
	if requests := t.parsed - t.excluded; requests > 0 {
		s.Min, s.Max = t.minSize, t.maxSize
		s.Mean, _ = new(big.Rat).SetFrac(total, big.NewInt(requests)).Float64()
	}
	return s
}
