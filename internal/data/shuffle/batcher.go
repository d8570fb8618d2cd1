package shuffle

import (
	"time"

	"github.com/hibana-go/hibana/internal/data/codec"
)

// Batcher gathers records into a [Stream]. Its user puts each record in Keys and Values, and calls Flush when
// they are full or the record has made the batch heavy:
//
//	if n++; n < len(keys) && (b.IsLight(n-1) || b.HasRoom(n-1)) { continue }
//
// A batch is outside the budget, so it ends early if its records are large. Where batches end depends on the
// records alone, which keeps spills, and so results, the same in every run.
type Batcher struct {
	Keys, Values codec.Values

	scale codec.Scale
	// heavy is the weight of the records that are not light, and nested that of all maps, pointers and the like.
	heavy, nested int

	work    *Workspace
	yield   func(*Records) bool
	views   codec.KeyBatch
	records Records

	// A short string may be cut from a huge one, which a batch would then pin. A record like that is slow to make,
	// and beside that a copy costs nothing. So unpins is set, and strings are copied, while records come slowly.
	unpins  bool
	batches int
	started time.Duration // zero unless the batch is being timed
}

const (
	// batchBytes is the weight of large records that ends a batch. The light ones may add as much again.
	batchBytes = batchSize * codec.LightRecord
	// fewRecords is the longest batch whose memory is not made at full length.
	fewRecords = 4
	// slowRecord is less than it takes to make a string that is large enough to matter.
	slowRecord = 2 * time.Microsecond
	// timedBatches is how many batches pass between two that are timed, once the first few have been.
	timedBatches = 16
)

var (
	processStart = time.Now()
	emptyKeys    [batchSize]string
)

// NewBatcher returns a batcher with room for one record.
func (f *Format) NewBatcher(yield func(*Records) bool) *Batcher {
	b := &Batcher{Keys: f.key.Make(0), Values: f.value.Make(0), work: f.work, yield: yield}
	b.begin(1, false)
	return b
}

// begin makes room for the next batch.
func (b *Batcher) begin(room int, unpins bool) {
	if room != b.Keys.Len() || unpins != b.unpins {
		capacity := room
		if room > fewRecords {
			capacity = b.longest() // which spares a short task most of its allocations
		}
		b.Keys, b.Values, b.unpins = b.Keys.Resize(capacity).Sub(0, room), b.Values.Resize(capacity).Sub(0, room), unpins
		b.scale.Watch(b.Keys, b.Values, unpins)
	}
	b.heavy, b.nested, b.started = 0, 0, 0
	if b.batches < timedBatches/4 || b.batches%timedBatches == 0 {
		b.started = time.Since(processStart)
	}
	b.batches++
}

// IsLight reports true if the record just put at index i is plainly too light to end the batch.
// Otherwise HasRoom decides. They are two calls so that this one is inlined.
func (b *Batcher) IsLight(i int) bool { return b.scale.IsLight(i) }

// HasRoom weighs the record just put at index i, and reports whether the batch may go on.
func (b *Batcher) HasRoom(i int) bool {
	b.weigh(i)
	if b.heavy >= batchBytes {
		return false
	}
	if b.unpins {
		b.Keys.At(i).UnpinStrings()
		b.Values.At(i).UnpinStrings()
	}
	return true
}

func (b *Batcher) weigh(i int) {
	weight, nested := b.scale.Weigh(i, batchBytes)
	b.nested += nested
	if weight >= codec.LightRecord {
		b.heavy += weight
	}
}

// Flush passes on the first n records, and reports whether the consumer wants more. It replaces Keys and Values.
func (b *Batcher) Flush(n int) bool {
	if n == 0 {
		return true
	}
	if n == b.Keys.Len() { // the user has not weighed the last record
		b.weigh(n - 1)
	}
	unpins := b.unpins
	if b.started != 0 {
		unpins = time.Since(processStart)-b.started > time.Duration(n)*slowRecord
	}
	r := &b.records
	r.Keys, r.Values, r.Encoded = b.Keys.Sub(0, n), b.Values.Sub(0, n), emptyKeys[:n]
	r.Size = n*b.width() + max(b.heavy, b.nested+b.scale.WeighValues(n))
	b.work.Budget.Handle(r.Size)
	if b.Keys.Type().Size() > 0 {
		r.Encoded = r.Keys.Keys(&b.views)
	}

	// The position is that of the last record, not of the one that a user function may fail on.
	position := b.work.Position
	b.work.Position = nil
	more := b.yield(r)
	b.work.Position = position

	if b.heavy >= batchBytes { // later batches may be too short to overwrite the large record
		r.Keys.Clear()
		r.Values.Clear()
	}
	b.begin(min(4*n, b.longest()), unpins)
	return more
}

// width returns the bytes of a record without what it points to.
func (b *Batcher) width() int { return b.Keys.Type().Size() + b.Values.Type().Size() }

// longest returns the most records that a batch may have.
func (b *Batcher) longest() int { return batchLength(int64(b.width() + 1)) }

// batchLength returns how many records of some bytes each make a batch.
func batchLength(bytes int64) int { return int(min(max(batchBytes/max(bytes, 1), 1), batchSize)) }
