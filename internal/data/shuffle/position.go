package shuffle

import (
	"cmp"
	"container/heap"
	"math"

	"github.com/hibana-go/hibana/internal/data/frame"
)

// Position is the place of a frame in a shuffle. Frames are stored, sent and read in the order of their positions,
// so a reducer's input, or that of several neighbours, is one range of them.
type Position struct {
	Reducer, Map int32
	// Serial orders the frames that one map task wrote for one reducer. It may leave gaps.
	Serial int32
}

// End comes after every frame.
var End = Position{Reducer: math.MaxInt32}

// StartOf returns the position at which a reducer's frames from a map partition start.
func StartOf(reducer, mapPartition int) Position {
	return Position{Reducer: int32(reducer), Map: int32(mapPartition)}
}

// Compare orders positions by reducer, then by map partition, then by serial number.
func (p Position) Compare(q Position) int {
	if p.Reducer != q.Reducer {
		return cmp.Compare(p.Reducer, q.Reducer)
	}
	if p.Map != q.Map {
		return cmp.Compare(p.Map, q.Map)
	}
	return cmp.Compare(p.Serial, q.Serial)
}

// Before reports whether p comes before q.
func (p Position) Before(q Position) bool { return p.Compare(q) < 0 }

// Next returns the first position after p.
func (p Position) Next() Position { return Position{p.Reducer, p.Map, p.Serial + 1} }

// Range is the positions from From up to, but not including, To.
type Range struct{ From, To Position }

// InputOf returns the range of one reducer's frames.
func InputOf(reducer int) Range { return Range{StartOf(reducer, 0), StartOf(reducer+1, 0)} }

// placedFrame is a frame in memory, with its position.
type placedFrame struct {
	Position
	frame frame.Frame
}

// Cursor steps through frames in the order of their positions. It does no work until it is asked for a frame,
// so thousands can be merged while few hold a buffer or wait for a peer.
type Cursor interface {
	// At returns a position that no remaining frame comes before, or [End] if none remains.
	At() Position
	// Take returns the frame at that position as it is stored, or nil if there is none. Either way the cursor moves on.
	Take() (frame.Frame, error)
}

// Merge returns a cursor over the frames of several.
func Merge(cursors []Cursor) Cursor {
	if len(cursors) == 1 {
		return cursors[0]
	}
	merged := make(mergedCursor, len(cursors))
	for i, c := range cursors {
		merged[i] = head{c.At(), c}
	}
	heap.Init(&merged)
	return &merged
}

// mergedCursor is a heap whose size never changes, since a cursor that has ended sinks to the bottom.
type mergedCursor []head

type head struct {
	at     Position
	cursor Cursor
}

func (m *mergedCursor) At() Position {
	if len(*m) == 0 {
		return End
	}
	return (*m)[0].at
}

func (m *mergedCursor) Take() (frame.Frame, error) {
	first := &(*m)[0]
	f, err := first.cursor.Take()
	first.at = first.cursor.At()
	heap.Fix(m, 0)
	return f, err
}

func (m *mergedCursor) Len() int           { return len(*m) }
func (m *mergedCursor) Less(i, j int) bool { return (*m)[i].at.Before((*m)[j].at) }
func (m *mergedCursor) Swap(i, j int)      { (*m)[i], (*m)[j] = (*m)[j], (*m)[i] }
func (m *mergedCursor) Push(any)           { panic("the heap of cursors does not grow") }
func (m *mergedCursor) Pop() any           { panic("the heap of cursors does not shrink") }

// FramesOf returns the frames of a cursor that lie in a range, ready to be read. It drops those before the range.
func FramesOf(c Cursor, r Range) frame.Stream {
	return func(yield func(frame.Frame, error) bool) {
		for at := c.At(); at.Before(r.To); at = c.At() {
			f, err := c.Take()
			if err == nil && (f == nil || at.Before(r.From)) {
				continue
			}
			if err == nil {
				f, err = f.Expand()
			}
			if !yield(f, err) || err != nil {
				return
			}
		}
	}
}
