package shuffle

import (
	"time"

	"github.com/hibana-go/hibana/internal/data/codec"
)

// Batcher gathers records into a [Stream]. Its user puts each record in Keys and Values, and calls Flush when
// they are full or the record has made the batch heavy:
//
//	if n++; n < len(keys) && (b.StaysLight(n-1) || b.HasRoom(n-1)) { continue }
//
// A batch is outside the budget, so it ends once it holds batchBytes. Where batches end depends on the
// records alone, which keeps spills, and so results, the same in every run.
type Batcher struct {
	Keys, Values codec.Values

	scale   codec.Scale
	work    *Workspace
	yield   func(*Records) bool
	views   codec.KeyBatch
	records Records

	// A short string may be cut from a huge one, which a batch would then pin. A record like that is slow to make,
	// and beside that a copy costs nothing. So unpins is set, and strings are copied, while records come slowly.
	unpins  bool
	started time.Duration
}

const (
	// batchBytes is about the most memory that a batch holds before its last record.
	batchBytes = 256 << 10
	// slowRecord is less than it takes to make a string that is large enough to matter.
	slowRecord = 2 * time.Microsecond
)

var processStart = time.Now()

// NewBatcher returns a batcher with room for one record.
func (f *Format) NewBatcher(yield func(*Records) bool) *Batcher {
	b := &Batcher{Keys: f.key.Make(0), Values: f.value.Make(0), work: f.work, yield: yield}
	b.begin(1)
	return b
}

func (b *Batcher) begin(room int) {
	b.Keys, b.Values = b.Keys.Resize(room), b.Values.Resize(room)
	bound := batchBytes
	if b.unpins {
		bound = 0
	}
	b.scale.Reset(bound, b.Keys, b.Values)
	b.started = time.Since(processStart)
}

// StaysLight weighs the record just put at index i, and reports true if the batch may go on. If it cannot tell
// quickly, it reports false and HasRoom decides. They are two calls so that this one is inlined.
func (b *Batcher) StaysLight(i int) bool { return b.scale.Add(i) }

// HasRoom finishes weighing the record at index i, and reports whether the batch may go on.
func (b *Batcher) HasRoom(i int) bool {
	b.scale.AddNested(i, batchBytes)
	if b.scale.Weight >= batchBytes {
		return false
	}
	if b.unpins {
		b.Keys.At(i).UnpinStrings()
		b.Values.At(i).UnpinStrings()
	}
	return true
}

// Flush passes on the first n records, and reports whether the consumer wants more. It replaces Keys and Values.
func (b *Batcher) Flush(n int) bool {
	if n == 0 {
		return true
	}
	if n == b.Keys.Len() { // the user has not weighed the last record
		b.scale.Add(n - 1)
		b.scale.AddNested(n-1, batchBytes)
	}
	b.unpins = time.Since(processStart)-b.started > time.Duration(n)*slowRecord
	r, width := &b.records, b.Keys.Type().Size()+b.Values.Type().Size()
	r.Keys, r.Values, r.Size = b.Keys.Sub(0, n), b.Values.Sub(0, n), b.scale.Weight+n*width
	b.work.Budget.Handle(r.Size)
	r.Encoded = r.Keys.Keys(&b.views)

	// The position is that of the last record, not of the one that a user function may fail on.
	position := b.work.Position
	b.work.Position = nil
	more := b.yield(r)
	b.work.Position = position

	if b.scale.Weight >= batchBytes { // later batches may be too short to overwrite the large record
		r.Keys.Clear()
		r.Values.Clear()
		clear(r.Encoded)
	}
	b.begin(max(min(batchSize, 4*n, batchBytes/(width+1)), 1))
	return more
}

// batchLength returns how many records of some bytes each make a batch.
func batchLength(bytes int64) int { return int(min(max(batchBytes/max(bytes, 1), 1), batchSize)) }
