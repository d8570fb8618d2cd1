package shuffle

import "github.com/hibana-go/hibana/internal/data/codec"

// heapEstimate follows the memory that accumulators point to. It measures a sample of them whenever the records or the
// keys have grown by an eighth, or enough bytes have come in to fill the table. In between it extrapolates.
type heapEstimate struct {
	// These are as of the last measurement.
	records, keys int
	size          int64
	perRecord     float64

	// incoming counts the bytes folded in since then.
	incoming int64
	// text counts the bytes of the strings of which accumulators may have kept a part, and so the whole.
	text int64
	// large has the accumulators that were given large values. A sample would miss them, so each is measured.
	large map[int32]bool
}

// largeValue is the average size from which the values of a batch are large.
const largeValue = 1 << 10

// add notes a batch of some bytes, whose values went to the accumulators that ids names.
func (e *heapEstimate) add(bytes int, ids []int32) {
	e.incoming += int64(bytes)
	if bytes < largeValue*len(ids) {
		return
	}
	if e.large == nil {
		e.large = map[int32]bool{}
	}
	for _, id := range ids {
		e.large[id] = true
	}
}

// update returns the estimate after a number of records. recent are the accumulators last added to,
// and limit is the size at which the table is full.
func (e *heapEstimate) update(records int, accumulators codec.Values, recent []int32, limit int64) int64 {
	guess := e.size + int64(e.perRecord*float64(records-e.records))
	mayBeFull := e.incoming > max(limit-guess, limit/2, e.size/4)
	if records <= e.records+e.records/8 && accumulators.Len() <= e.keys+e.keys/8 && !mayBeFull {
		return guess
	}
	size := e.measure(accumulators, recent, int(e.text/int64(records)))
	e.perRecord = max(float64(size-e.size)/float64(records-e.records), 0)
	e.records, e.keys, e.size, e.incoming = records, accumulators.Len(), size, 0
	return size
}

// measure returns the size of all accumulators, whose strings may each be a part of one of cutFrom bytes.
func (e *heapEstimate) measure(accumulators codec.Values, recent []int32, cutFrom int) int64 {
	const samples = 256
	stride := accumulators.Len()/samples + 1
	var total, pinned int64
	for id := 0; id < accumulators.Len(); id += stride {
		if !e.large[int32(id)] {
			size, pins := heapSize(accumulators.At(id), cutFrom)
			total, pinned = total+size*int64(stride), pinned+pins*int64(stride)
		}
	}
	// An even sample misses a hot key, but a few recent records do not.
	var hottest, hottestPins int64
	for _, id := range recent[:min(len(recent), 8)] {
		if int(id)%stride != 0 && !e.large[id] {
			size, pins := heapSize(accumulators.At(int(id)), cutFrom)
			hottest, hottestPins = max(hottest, size), max(hottestPins, pins)
		}
	}
	total, pinned = total+hottest, pinned+hottestPins
	for id := range e.large {
		size, pins := heapSize(accumulators.At(int(id)), cutFrom)
		total, pinned = total+size, pinned+pins
		if size+pins < largeValue {
			delete(e.large, id)
		}
	}
	return total + min(pinned, e.text)
}

// heapSize measures one accumulator. One with a cycle counts as nothing, since it could not be spilled.
func heapSize(accumulator codec.Values, cutFrom int) (size, pinned int64) {
	const endless = 1 << 36
	if size, pinned = accumulator.HeapSizeIfCut(endless, cutFrom); size < endless {
		return size, pinned
	}
	return 0, 0
}
