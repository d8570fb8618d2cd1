package shuffle

import (
	"encoding/binary"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/frame"
)

// batchSize is enough records for their cache misses to overlap, and few enough to stay in the first-level cache.
const batchSize = 128

// Batch is a few records, lent for the call that receives it.
type Batch struct {
	Keys   []string
	Values [][]byte
}

// Input passes batches to yield, and reports whether it reached its end.
type Input func(yield func(*Batch) bool) bool

func (b *Batch) reset() { b.Keys, b.Values = b.Keys[:0], b.Values[:0] }

func (b *Batch) add(key string, value []byte) {
	b.Keys, b.Values = append(b.Keys, key), append(b.Values, value)
}

// appendRecord writes the two lengths as varints, then the key and the value.
func appendRecord(dst []byte, key string, value []byte) []byte {
	if len(key)|len(value) < 0x80 {
		dst = append(dst, byte(len(key)), byte(len(value)))
	} else {
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(len(key))), uint64(len(value)))
	}
	return appendBytes(appendBytes(dst, codec.ViewBytes(key)), value)
}

// appendBytes is append, without a call for the commonest size.
func appendBytes(dst, src []byte) []byte {
	if len(src) == 8 {
		return binary.LittleEndian.AppendUint64(dst, binary.LittleEndian.Uint64(src))
	}
	return append(dst, src...)
}

// recordAt returns where the key and the value of the record at an offset start, and where it ends.
func recordAt(records []byte, at int) (key, value, end int) {
	keyLen, valueLen := int(records[at]), int(records[at+1])
	if keyLen|valueLen >= 0x80 {
		return longRecordAt(records, at)
	}
	return at + 2, at + 2 + keyLen, at + 2 + keyLen + valueLen
}

func longRecordAt(records []byte, at int) (key, value, end int) {
	keyLen, n := binary.Uvarint(records[at:])
	valueLen, m := binary.Uvarint(records[at+n:])
	key = at + n + m
	return key, key + int(keyLen), key + int(keyLen) + int(valueLen)
}

// Batches returns the records in frames. A batch may span frames, but holds little more than one frame's bytes.
func (w *Workspace) Batches(frames frame.Stream) Input {
	return func(yield func(*Batch) bool) bool {
		g := new(gatherer)
		for f, err := range frames {
			w.Must(err)
			for records := f.Records(); len(records) > 0; {
				records = g.fill(records)
				if g.isFull() {
					if size := g.size; !w.pass(g.take(), size, yield) {
						return false
					}
				}
			}
		}
		return g.count == 0 || yield(g.take())
	}
}

// gatherer makes batches of the records in frames.
type gatherer struct {
	keys        [batchSize]string
	values      [batchSize][]byte
	count, size int
	batch       Batch
}

func (g *gatherer) isFull() bool { return g.count == batchSize || g.size > frame.TargetSize }

// fill adds records until the batch is full, and returns the others.
func (g *gatherer) fill(records []byte) []byte {
	at, n, last := 0, uint(g.count), min(len(records)-1, frame.TargetSize-g.size)
	for ; n < batchSize && at <= last; n++ {
		key, value, end := at+2, at+2+int(records[at]), at+2+int(records[at])+int(records[at+1])
		if records[at]|records[at+1] >= 0x80 {
			key, value, end = longRecordAt(records, at)
		}
		g.keys[n], g.values[n], at = codec.View(records[key:value]), records[value:end], end
	}
	g.count, g.size = int(n), g.size+at
	return records[at:]
}

func (g *gatherer) take() *Batch {
	g.batch = Batch{g.keys[:g.count], g.values[:g.count]}
	g.count, g.size = 0, 0
	return &g.batch
}

// pass lends yield a batch of some bytes, and then empties it.
func (w *Workspace) pass(b *Batch, bytes int, yield func(*Batch) bool) bool {
	w.Budget.Handle(bytes)
	w.Check()
	more := yield(b)
	if bytes > batchBytes { // later batches may be too short to overwrite the large record
		clear(b.Keys[:cap(b.Keys)])
		clear(b.Values[:cap(b.Values)])
	}
	b.reset()
	return more
}

// cursor steps through records in order. Their bytes never change.
type cursor interface {
	next() (key string, value []byte, ok bool)
}

func (w *Workspace) drain(c cursor, yield func(*Batch) bool) bool {
	b, size := new(Batch), 0
	for key, value, ok := c.next(); ok; key, value, ok = c.next() {
		b.add(key, value)
		if size += len(key) + len(value); len(b.Keys) == batchSize || size > frame.TargetSize {
			if !w.pass(b, size, yield) {
				return false
			}
			size = 0
		}
	}
	return len(b.Keys) == 0 || yield(b)
}
