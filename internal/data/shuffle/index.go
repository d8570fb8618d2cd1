package shuffle

import (
	"bytes"

	"github.com/hibana-go/hibana/internal/data/frame"
)

// Index is the right side of a join, grouped by key. It never changes, so tasks can share it.
type Index struct {
	table   *table
	tallies []tally
	values  []byte
}

// NewIndex reads the right side of a join. It gives up, and returns nil, once that needs more than limit bytes.
func (w *Workspace) NewIndex(right Input, limit int64) *Index {
	limited := *w
	limited.Limits.Buffer = limit
	// A pooled buffer may be far larger than this side needs, and the index would hold all of it.
	g := &Grouper{work: &limited, sides: 1, account: w.Budget.Account(0), table: newUnpooledTable()}
	defer g.account.Release()
	if !right(func(b *Batch) bool { return g.hold(0, b) }) {
		return nil
	}
	g.seal()
	return &Index{g.table, g.tallies, g.values}
}

// Size returns the bytes that the index holds. A nil index has none.
func (x *Index) Size() int64 {
	if x == nil {
		return 0
	}
	return int64(4*cap(x.table.slots) + 16*cap(x.table.entries) + cap(x.table.long) + 8*cap(x.tallies) + cap(x.values))
}

// joiner returns one that reads the index, and needs no Close.
func (x *Index) joiner(w *Workspace) *joiner {
	// The copy shares the keys, and has its own room for a batch.
	table := *x.table
	return &joiner{Grouper: &Grouper{work: w, sides: 1, table: &table, tallies: x.tallies, values: x.values}}
}

// Hold copies an input to frames that [Workspace.Batches] reads, and returns their size.
// It gives up, and returns no frames, once they pass the workspace's limit.
func (w *Workspace) Hold(in Input) (frames []frame.Frame, size int64) {
	account := w.Budget.Account(0)
	defer account.Release()
	open, count := frame.Begin(nil), 0
	seal := func() {
		frames, size = append(frames, bytes.Clone(frame.Seal(open, count))), size+int64(len(open))
		open, count = frame.Begin(open), 0
		account.Grow(size)
	}
	if !in(func(b *Batch) bool {
		for i, key := range b.Keys {
			open = appendRecord(open, key, b.Values[i])
		}
		count += len(b.Keys)
		if len(open) >= frame.TargetSize {
			seal()
		}
		return size <= w.Limits.Buffer
	}) {
		return nil, 0
	}
	if count > 0 {
		seal()
	}
	return frames, size
}
