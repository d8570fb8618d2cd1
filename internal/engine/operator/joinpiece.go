package operator

import (
	"math"

	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
)

// readPiece is [Join.Read] for a piece of a shared partition. One piece after another has the rows of the whole, in their order.
func (j Join) readPiece(c *executor.Call, piece *executor.Piece, yield func(*shuffle.Matches) bool) bool {
	r := &pieceReader{Join: j, call: c, piece: piece, yield: yield, from: piece.Done, to: math.MaxInt64}
	if piece.ByRows {
		r.byRows()
	} else {
		r.byLeftRecords()
	}
	return !r.declined
}

// pieceReader passes on those rows of a join whose numbers are from from up to to.
type pieceReader struct {
	Join
	call  *executor.Call
	piece *executor.Piece
	yield func(*shuffle.Matches) bool

	seen, from, to int64
	// ignoring is set while the rows belong to earlier pieces, and declined once yield has returned false.
	ignoring, declined bool
}

// byRows takes the partition to have about as many rows as right records. The last piece has any more.
func (r *pieceReader) byRows() {
	c, right := r.call, readPairs(r.call, r.Right, rightInput)
	all := right.Encoded
	right.Encoded = func(yield func(*shuffle.Batch) bool) bool {
		var records int64
		complete := all(func(b *shuffle.Batch) bool {
			records += int64(len(b.Keys))
			return yield(b)
		})
		index, count := int64(r.piece.Index), int64(r.piece.Count)
		r.from += records * index / count
		if !r.piece.IsLast() {
			r.to = records * (index + 1) / count
		}
		return complete
	}
	c.Workspace().Join(r.Kind, readPairs(c, r.Left, leftInput), right, r.pass)
}

// byLeftRecords leaves to the last piece what needs the whole left side: the right records that nothing matches,
// and all of a join whose right side turns out not to fit in memory, since its rows then come in the order of their keys.
func (r *pieceReader) byLeftRecords() {
	c, kind := r.call, r.Kind
	between := func(from, to plan.Cut) shuffle.Input {
		return c.Workspace().Batches(c.FetchBetween(leftInput, from, to))
	}
	own, sorted := between(r.piece.From, r.piece.To), fetchBatches(c, leftInput)
	probed := own
	if !r.piece.IsLast() {
		kind, sorted = kind&^shuffle.RightOnly, between(plan.Cut{}, plan.Cut{})
	} else if kind&shuffle.RightOnly != 0 {
		probed = func(yield func(*shuffle.Batch) bool) bool {
			r.ignoring = true
			between(plan.Cut{}, r.piece.From)(yield)
			r.ignoring = false
			return own(yield)
		}
	}
	left := encodedSide(pairFormat(c, r.Left), probed)
	left.ToSort = sorted
	c.Workspace().Join(kind, left, readPairs(c, r.Right, rightInput), r.pass)
}

func (r *pieceReader) pass(m *shuffle.Matches) bool {
	if r.ignoring {
		return true
	}
	count, wanted := int64(len(m.Rows)), *m
	start, end := min(max(r.from-r.seen, 0), count), min(max(r.to-r.seen, 0), count)
	r.seen += count
	if start < end {
		wanted.Rows = m.Rows[start:end]
		r.piece.Done += end - start
		r.declined = !r.yield(&wanted)
	}
	return !r.declined && !r.piece.IsFull && r.seen < r.to
}
