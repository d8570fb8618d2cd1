package shuffle

import (
	"slices"
	"sync"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/sys/prefetch"
)

// Sorter sorts records stably by key, spilling sorted runs at its limit.
type Sorter struct {
	work    *Workspace
	order   Order
	limit   int64
	account memory.Account

	chunks [][]byte // of records; never changed once written
	owned  bool     // whether the last chunk is the sorter's to append to
	size   int64
	*refBuffers
	runs runFile
}

type refBuffers struct{ refs, spare []ref }

var refPool = sync.Pool{New: func() any { return new(refBuffers) }}

// refCost is the memory of a record's ref and spare.
const refCost = 32

// NewSorter returns an empty sorter. The caller closes it.
func (w *Workspace) NewSorter(o Order) *Sorter { return w.newSorter(o, w.Limits.Buffer) }

func (w *Workspace) newSorter(o Order, limit int64) *Sorter {
	return &Sorter{
		work: w, order: o, limit: limit, account: w.Budget.Account(0),
		refBuffers: refPool.Get().(*refBuffers), runs: runFile{work: w, order: o},
	}
}

// Close frees the sorter's memory and files, if there is a sorter.
func (s *Sorter) Close() {
	if s == nil {
		return
	}
	s.empty()
	s.runs.file.Remove()
	refPool.Put(s.refBuffers)
}

// AddFrames adds the records of frames without copying them.
func (s *Sorter) AddFrames(frames frame.Stream) {
	for f, err := range frames {
		s.work.Must(err)
		s.work.Check()
		records := f.Records()
		s.refs = reserve(s.refs, f.Count())
		for at := 0; at < len(records); {
			key, value, end := recordAt(records, at)
			prefix := prefixOf(codec.View(records[key:value]), s.order.Descending)
			s.refs = append(s.refs, ref{prefix, uint32(len(s.chunks)), uint32(at)})
			at = end
		}
		s.chunks, s.owned = append(s.chunks, records), false
		s.grow(len(f) + refCost*f.Count())
	}
}

// AddBatch adds copies of records. It returns true, to serve as the yield of an [Input].
func (s *Sorter) AddBatch(b *Batch) bool {
	for i, key := range b.Keys {
		s.add(key, b.Values[i])
	}
	return true
}

func (s *Sorter) add(key string, value []byte) {
	need, last := len(key)+len(value)+20, len(s.chunks)-1
	if !s.owned || cap(s.chunks[last])-len(s.chunks[last]) < need {
		s.chunks = append(s.chunks, make([]byte, 0, max(need, int(min(s.size+512, 32<<10)))))
		s.owned, last = true, last+1
	}
	at := len(s.chunks[last])
	s.chunks[last] = appendRecord(s.chunks[last], key, value)
	s.refs = append(reserve(s.refs, 1), ref{prefixOf(key, s.order.Descending), uint32(last), uint32(at)})
	s.grow(len(s.chunks[last]) - at + refCost)
}

func (s *Sorter) grow(n int) {
	s.size += int64(n)
	if s.account.Grow(s.size); s.size > s.limit {
		s.spill()
	}
}

func (s *Sorter) spill() {
	if len(s.refs) > 0 {
		s.runs.write(s.sortHeld())
		s.empty()
	}
}

func (s *Sorter) empty() {
	s.chunks, s.owned, s.size, s.refs = nil, false, 0, s.refs[:0]
	s.account.Release()
}

// Sorted is the [Input] of all records added, in order. It is called once.
func (s *Sorter) Sorted(yield func(*Batch) bool) bool { return s.work.drain(s.cursor(), yield) }

func (s *Sorter) cursor() cursor {
	if len(s.runs.runs) == 0 {
		return s.sortHeld()
	}
	s.spill()
	return s.runs.merge(s.limit, &s.account)
}

func (s *Sorter) sortHeld() cursor {
	if s.order.Compare != nil {
		slices.SortStableFunc(s.refs, func(a, b ref) int { return s.order.compare(s.key(a), s.key(b)) })
	} else {
		s.spare = slices.Grow(s.spare[:0], len(s.refs))
		radix{s.key, s.order.Descending}.sort(s.refs, s.spare[:len(s.refs)], 0)
	}
	return &heldCursor{chunks: s.chunks, refs: s.refs}
}

func (s *Sorter) key(r ref) string {
	chunk := s.chunks[r.chunk]
	key, value, _ := recordAt(chunk, int(r.at))
	return codec.View(chunk[key:value])
}

type heldCursor struct {
	chunks [][]byte
	refs   []ref
}

func (c *heldCursor) next() (string, []byte, bool) {
	if len(c.refs) == 0 {
		return "", nil, false
	}
	if ahead := 32; ahead < len(c.refs) { // sorted records lie all over memory
		prefetch.Record(&c.chunks[c.refs[ahead].chunk][c.refs[ahead].at])
	}
	r := c.refs[0]
	c.refs = c.refs[1:]
	chunk := c.chunks[r.chunk]
	key, value, end := recordAt(chunk, int(r.at))
	return codec.View(chunk[key:value]), chunk[value:end], true
}
