package shuffle

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/hibana-go/hibana/internal/codec"
)

// table numbers distinct keys from 0 in the order it meets them. It holds no pointers, and its
// random seed shows in no result.
//
// A slot is zero, or an entry's index in its low bits and more of the key's hash in the others.
type table struct {
	slots   []uint32
	entries []entry // entry 0 matches no key, so that an empty slot needs no special case
	long    []byte  // keys over inlineMax
	seeds   [2]uint64

	probes [batchSize]entry
	hashes [batchSize]uint64
	ids    [batchSize]int32
}

// entry is a short key with its length in the top byte of hi, or else longTag and the hash
// in hi, and the offset and length in lo.
type entry struct{ lo, hi uint64 }

const (
	longTag  = 0xff << 56
	minSlots = 256
	absent   = -1
)

var tables = sync.Pool{New: func() any { return &table{seeds: [2]uint64{rand.Uint64(), rand.Uint64()}} }}

func newTable() *table {
	t := tables.Get().(*table)
	t.reset()
	return t
}

func (t *table) release() { tables.Put(t) }

func (t *table) reset() {
	t.entries = append(t.entries[:0], entry{hi: (inlineMax + 1) << 56})
	t.long = t.long[:0]
	t.rebuild(minSlots)
}

func (t *table) len() int { return len(t.entries) - 1 }

// size depends on the keys alone, not on what the table held before: it decides when to spill.
func (t *table) size() int64 { return int64(4*len(t.slots) + 16*len(t.entries) + len(t.long)) }

func (t *table) hash(e entry) uint64 {
	if e.hi >= longTag {
		e.lo = 0
	}
	hi, lo := bits.Mul64(e.lo^t.seeds[0], e.hi^t.seeds[1])
	hi, lo = bits.Mul64(hi^lo, 0x9e3779b97f4a7c15)
	return hi ^ lo
}

// find returns the number of each key of a batch, valid until the next call.
// A new key is added if insert is set, and is otherwise reported absent.
//
// Each pass is a loop of independent loads, so the processor waits for many cache misses at once.
func (t *table) find(keys []string, insert bool) []int32 {
	if need := 2 * (len(t.entries) + len(keys)); insert && need > len(t.slots) {
		t.rebuild(max(2*len(t.slots), 1<<bits.Len(uint(need))))
	}
	probes, hashes, ids := t.probes[:len(keys)], t.hashes[:len(keys)], t.ids[:len(keys)]
	for i, key := range keys {
		var e entry
		if len(key) <= inlineMax {
			e.lo, e.hi = shortWords(key)
			e.hi |= uint64(len(key)) << 56
		} else {
			e.hi = xxh3.HashStringSeed(key, t.seeds[0]) | longTag
		}
		probes[i], hashes[i] = e, t.hash(e)
	}
	slots, entries, mask := t.slots, t.entries, uint32(len(t.slots)-1)
	for i, h := range hashes {
		ids[i] = int32(slots[uint32(h)&mask] & mask)
	}
	var unsettled [batchSize]uint8
	n := 0
	for i, id := range ids {
		e := &entries[id]
		ids[i] = id - 1
		unsettled[n%batchSize] = uint8(i)
		// A long key always differs here, since its probe has no offset.
		differs := (e.lo ^ probes[i].lo) | (e.hi ^ probes[i].hi)
		n += int((differs | -differs) >> 63)
	}
	for _, i := range unsettled[:n] {
		ids[i] = t.probe(keys[i], probes[i], hashes[i], insert)
	}
	return ids
}

func (t *table) probe(key string, want entry, hash uint64, insert bool) int32 {
	mask := uint32(len(t.slots) - 1)
	tag := uint32(hash>>32) &^ mask
	at := uint32(hash) & mask
	for ; t.slots[at] != 0; at = (at + 1) & mask {
		if t.slots[at]&^mask != tag {
			continue
		}
		index := t.slots[at] & mask
		if e := t.entries[index]; e == want || e.hi == want.hi && e.hi >= longTag && t.longKey(e) == key {
			return int32(index - 1)
		}
	}
	if !insert {
		return absent
	}
	if want.hi >= longTag {
		want.lo = uint64(len(t.long))<<32 | uint64(len(key))
		t.long = append(reserve(t.long, len(key)), key...)
	}
	t.slots[at] = tag | uint32(len(t.entries))
	t.entries = append(reserve(t.entries, 1), want)
	return int32(t.len() - 1)
}

func (t *table) rebuild(size int) {
	t.slots = zeroed(t.slots, size)
	slots, mask := t.slots, uint32(size-1)
	for index := 1; index < len(t.entries); index++ {
		hash := t.hash(t.entries[index])
		at := uint32(hash) & mask
		for slots[at] != 0 {
			at = (at + 1) & mask
		}
		slots[at] = uint32(hash>>32)&^mask | uint32(index)
	}
}

func (t *table) longKey(e entry) string {
	return codec.View(t.long[e.lo>>32:][:uint32(e.lo)])
}

// key returns a key that is valid until buf or the table changes.
func (t *table) key(id int, buf *[16]byte) string {
	e := t.entries[1+id]
	if e.hi >= longTag {
		return t.longKey(e)
	}
	binary.LittleEndian.PutUint64(buf[:], e.lo)
	binary.LittleEndian.PutUint64(buf[8:], e.hi)
	return codec.View(buf[:e.hi>>56])
}

// keys sets dst to the keys numbered from start, as many as make a batch. They are copies that may be kept.
func (t *table) keys(dst []string, start int) []string {
	entries, size := t.entries[1+start:], 0
	for i, e := range entries {
		if i == batchSize || size > 32<<10 {
			entries = entries[:i]
			break
		}
		if e.hi >= longTag {
			size += int(uint32(e.lo))
		} else {
			size += int(e.hi >> 56)
		}
	}
	buf, dst := make([]byte, size+16), dst[:0]
	for _, e := range entries {
		n := int(e.hi >> 56)
		if e.hi >= longTag {
			n = copy(buf, t.longKey(e))
		} else {
			binary.LittleEndian.PutUint64(buf, e.lo)
			binary.LittleEndian.PutUint64(buf[8:], e.hi)
		}
		dst, buf = append(dst, codec.View(buf[:n])), buf[n:]
	}
	return dst
}

// reserve makes room for n more elements by doubling, where append would copy a large slice five times as often.
func reserve[E any](s []E, n int) []E {
	if len(s)+n <= cap(s) {
		return s
	}
	return append(make([]E, 0, max(2*cap(s), len(s)+n)), s...)
}

// zeroed returns n zeros, in the memory of s if it has room.
func zeroed[E any](s []E, n int) []E {
	if cap(s) < n {
		return make([]E, n)
	}
	clear(s[:n])
	return s[:n]
}
