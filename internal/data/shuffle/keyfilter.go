package shuffle

import (
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/hibana-go/hibana/internal/sys/prefetch"
)

// KeyFilter tells most keys that one side of a join lacks from those that it has. It is a Bloom filter with all
// of a key's bits in one word, so a test costs one cache miss at most. Its hash is the same in every process.
type KeyFilter struct{ words []uint64 }

// keysPerWord gives each key 16 bits, at which about one absent key in 200 passes.
const keysPerWord = 4

// NewKeyFilter returns the filter of an input's keys, or nil if they are too many for the workspace's limit.
func (w *Workspace) NewKeyFilter(in Input) *KeyFilter {
	account := w.Budget.Account(0)
	defer account.Release()
	var hashes []uint64
	if !in(func(b *Batch) bool {
		hashes = reserve(hashes, len(b.Keys))
		for _, key := range b.Keys {
			hashes = append(hashes, xxh3.HashString(key))
		}
		size := 16 * int64(len(hashes)) // with the room that doubling leaves
		account.Grow(size)
		return size <= w.Limits.Buffer
	}) {
		return nil
	}
	f := &KeyFilter{make([]uint64, len(hashes)/keysPerWord+1)}
	for _, hash := range hashes {
		word, mask := f.place(hash)
		f.words[word] |= mask
	}
	return f
}

// Size returns the bytes that the filter holds. A nil filter has none.
func (f *KeyFilter) Size() int64 {
	if f == nil {
		return 0
	}
	return 8 * int64(len(f.words))
}

// place returns the word that has a key's bits, and those bits.
func (f *KeyFilter) place(hash uint64) (word int32, mask uint64) {
	at, _ := bits.Mul64(hash, uint64(len(f.words)))
	return int32(at), 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63)
}

// Apply passes on the records of in whose keys may be in the filter.
// Where the filter drops too few to pay for itself, it passes on all for a while. It reports whether it did each.
func (f *KeyFilter) Apply(in Stream, yield func(*Records) bool) (dropped, paused bool) {
	const trialRecords, skippedRecords = 1 << 15, 1 << 20
	var tried, passed, skipping int
	var run Records
	in(func(r *Records) bool {
		if skipping > 0 {
			skipping -= r.Len()
			return yield(r)
		}
		var buf [batchSize]uint8
		kept := f.positions(r.Encoded, &buf)
		dropped = dropped || len(kept) < r.Len()
		tried, passed = tried+r.Len(), passed+len(kept)
		if tried >= trialRecords {
			if passed > tried*3/4 {
				skipping, paused = skippedRecords, true
			}
			tried, passed = 0, 0
		}
		for len(kept) > 0 {
			from, n := int(kept[0]), 1
			for n < len(kept) && int(kept[n]) == from+n {
				n++
			}
			run, kept = Records{Keys: r.Keys.Sub(from, from+n), Values: r.Values.Sub(from, from+n), Encoded: r.Encoded[from : from+n]}, kept[n:]
			if !yield(&run) {
				return false
			}
		}
		return true
	})
	return dropped, paused
}

// positions returns where in a batch the keys are that pass.
func (f *KeyFilter) positions(keys []string, buf *[batchSize]uint8) []uint8 {
	var words [batchSize]int32
	var masks [batchSize]uint64
	keys = keys[:min(len(keys), batchSize)]
	for i, key := range keys {
		words[i], masks[i] = f.place(xxh3.HashString(key))
	}
	if f.Size() > cachedBytes {
		prefetch.Of(f.words).Elements(words[:len(keys)])
	}
	var n uint
	for i := range keys {
		missing := masks[i] &^ f.words[words[i]]
		buf[n%batchSize] = uint8(i)
		n += uint((missing|-missing)>>63 ^ 1) // one if no bit is missing, with no branch to mispredict
	}
	return buf[:n]
}
