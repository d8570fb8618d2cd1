package accesslog

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
)

// A tally is everything in a report but the rankings. Tallies merge to the same result in any order.
type tally struct {
	parsed, malformed, blank int64
	totalHigh, totalLow      uint64 // 128 bits, which 2^63 sizes cannot overflow
	minSize, maxSize         int64
	sizes                    [64]int64
	status                   [1000]int64
	timeline                 timeline
	places                   places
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

func (t *tally) add(r *Record) {
	t.parsed++
	t.addBytes(0, uint64(r.Size))
	t.minSize, t.maxSize = min(t.minSize, r.Size), max(t.maxSize, r.Size)
	t.sizes[bits.Len64(uint64(r.Size))]++
	t.status[r.Status]++
}

func (t *tally) merge(o *tally) *tally {
	t.parsed += o.parsed
	t.malformed += o.malformed
	t.blank += o.blank
	t.addBytes(o.totalHigh, o.totalLow)
	t.minSize, t.maxSize = min(t.minSize, o.minSize), max(t.maxSize, o.maxSize)
	addCounts(t.sizes[:], o.sizes[:])
	addCounts(t.status[:], o.status[:])
	t.timeline.merge(&o.timeline)
	t.places.merge(&o.places)
	return t
}

func addCounts(sum, counts []int64) {
	for i, n := range counts {
		sum[i] += n
	}
}

func (t *tally) report() *Report {
	total := new(big.Int).SetUint64(t.totalHigh)
	total.Lsh(total, 64).Add(total, new(big.Int).SetUint64(t.totalLow))
	r := &Report{
		Lines:          t.parsed + t.malformed + t.blank,
		Parsed:         t.parsed,
		Malformed:      t.malformed,
		Blank:          t.blank,
		Sizes:          Sizes{Total: total, Histogram: t.sizes},
		Status:         map[int]int64{},
		Timeline:       t.timeline.report(),
		FirstMalformed: t.places.firstMalformed(),
	}
	if t.parsed > 0 {
		r.Sizes.Min, r.Sizes.Max = t.minSize, t.maxSize
		r.Sizes.Mean, _ = new(big.Rat).SetFrac(total, big.NewInt(t.parsed)).Float64()
	}
	for status, n := range t.status {
		if n > 0 {
			r.Status[status] = n
		}
	}
	return r
}

// A scanner fills a tally from the lines of one partition.
type scanner struct {
	*tally
	partition int
	clock     clock
	record    Record
}

func newScanner(partition int) *scanner { return &scanner{tally: newTally(), partition: partition} }

// scan counts a line. It returns the line's record, valid until the next call, or nil if it has none.
func (s *scanner) scan(path string, offset int64, line string) *Record {
	s.places.visit(s.partition, path, offset)
	switch f := s.record.parse(line); f {
	case noFault:
		s.add(&s.record)
		if unix, ok := s.clock.read(s.record.Timestamp); ok {
			s.timeline.add(unix, statusClass(s.record.Status))
		}
		return &s.record
	case blankLine:
		s.blank++
	default:
		s.malformed++
		s.places.noteMalformed(line, f)
	}
	return nil
}
