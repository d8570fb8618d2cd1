package shuffle

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/sys/prefetch"
)

// table numbers distinct keys from 0 in the order it meets them. It holds no pointers, and neither its
// random seed nor its number of slots shows in any result.
//
// A slot is zero, or an entry's index in its low bits and more of the key's hash, a tag, in the others.
// A key's search starts at a group of slots that share a cache line, and nearly always ends there.
type table struct {
	slots   []uint32
	entries []entry // entry 0 matches no key, so that an empty slot needs no special case
	long    []byte  // keys over inlineMax
	seeds   [2]uint64
	direct  numberRange
	// expected is how many keys the table's last use suggests that this one will have.
	expected int
	// beside is what the table's owner holds for each key, which find fetches into the cache too.
	beside prefetch.Array

	probes [batchSize]entry
	tags   [batchSize]uint32
	homes  [batchSize]int32
	ids    [batchSize]int32
}

// entry is a short key with its length in the top byte of hi, or else longTag and the hash
// in hi, and the offset and length in lo.
type entry struct{ lo, hi uint64 }

const (
	longTag   = 0xff << 56
	groupSize = 4
	minSlots  = 256
	absent    = -1
	// cachedBytes is about what the second-level cache keeps of a table.
	cachedBytes = 512 << 10
)

var tables sync.Pool

func newTable() *table {
	t, ok := tables.Get().(*table)
	if !ok {
		return newUnpooledTable()
	}
	t.reset()
	return t
}

func newUnpooledTable() *table {
	t := &table{seeds: [2]uint64{rand.Uint64(), rand.Uint64()}}
	t.reset()
	return t
}

func (t *table) release() { tables.Put(t) }

// reset keeps room for half as many keys as there were: the next use is usually like the last.
func (t *table) reset() {
	if len(t.entries) == 1 { // it has just been reset, and must not forget its last use
		t.beside = prefetch.Array{}
		return
	}
	t.direct, t.expected = numberRange{}, len(t.entries)
	slots := slotsFor(len(t.entries) / 2)
	t.entries = append(t.entries[:0], entry{hi: (inlineMax + 1) << 56})
	t.long, t.beside = t.long[:0], prefetch.Array{}
	t.rebuild(slots)
}

func slotsFor(keys int) int { return max(minSlots, 1<<bits.Len(uint(2*keys))) }

func (t *table) len() int { return len(t.entries) - 1 }

// size depends on the keys alone, not on what the table held before: it decides when to spill.
func (t *table) size() int64 {
	return int64(4*slotsFor(len(t.entries)) + 16*len(t.entries) + len(t.long))
}

// place returns a key's first slot and its tag, among mask+1 slots.
func (t *table) place(e entry, mask uint32) (home, tag uint32) {
	if e.hi >= longTag {
		e.lo = 0
	}
	hi, lo := bits.Mul64(e.lo^t.seeds[0], e.hi^t.seeds[1])
	hi, lo = bits.Mul64(hi^lo, 0x9e3779b97f4a7c15)
	return uint32(hi^lo) & mask &^ (groupSize - 1), uint32((hi^lo)>>32) &^ mask
}

// find returns the number of each key of a batch, valid until the next call.
// A new key is added if insert is set, and is otherwise reported absent.
func (t *table) find(keys []string, insert bool) []int32 {
	wasDirect := t.direct.width != 0
	if wasDirect && t.findDirectly(keys, insert) {
		return t.ids[:len(keys)]
	}
	if wasDirect || insert && len(keys) > 0 && len(t.entries) >= t.direct.nextTry {
		if t.layOutDirectly(keys) && t.findDirectly(keys, insert) {
			return t.ids[:len(keys)]
		}
		t.direct.nextTry = 2 * (len(t.entries) + len(keys))
		if t.direct.width != 0 {
			t.direct.width = 0
			t.rebuild(slotsFor(len(t.entries) + len(keys)))
		}
	}
	return t.findByHash(keys, insert)
}

// findByHash goes over the batch in passes with no branch to mispredict, and fetches what each needs beforehand.
func (t *table) findByHash(keys []string, insert bool) []int32 {
	if need := len(t.entries) + len(keys); insert && 2*need > len(t.slots) {
		t.rebuild(slotsFor(need))
	}
	n, large := len(keys), t.size() > cachedBytes
	t.placeAll(keys)
	if large {
		prefetch.Of(t.slots).Elements(t.homes[:n])
	}
	t.guessAll(n)
	if large {
		prefetch.Of(t.entries[1:]).Elements(t.ids[:n])
		t.beside.Elements(t.ids[:n])
	}
	var buf [batchSize]uint8
	unsettled := t.checkAll(n, &buf)
	if large && len(t.long) > 0 {
		t.fetchLong(unsettled)
	}
	for _, i := range unsettled {
		if i %= batchSize; !t.holdsLong(t.entries[t.ids[i]+1], t.probes[i], keys[i]) {
			t.ids[i] = t.probe(keys[i], t.probes[i], uint32(t.homes[i]), t.tags[i], insert)
		}
	}
	return t.ids[:n]
}

func (t *table) placeAll(keys []string) {
	mask := uint32(len(t.slots) - 1)
	for i, key := range keys[:min(len(keys), batchSize)] {
		var e entry
		if len(key) <= inlineMax {
			e.lo, e.hi = codec.ShortWords(key)
			e.hi |= uint64(len(key)) << 56
		} else {
			e.hi = xxh3.HashStringSeed(key, t.seeds[0]) | longTag
		}
		home, tag := t.place(e, mask)
		t.probes[i], t.homes[i], t.tags[i] = e, int32(home), tag
	}
}

// guessAll sets each id to that of an entry with the key's tag in its group, or to absent.
func (t *table) guessAll(n int) {
	slots, mask := t.slots, uint32(len(t.slots)-1)
	for i, home := range t.homes[:n] {
		group, tag := (*[groupSize]uint32)(slots[home:]), t.tags[i]
		index := min(group[0]^tag, group[1]^tag, group[2]^tag, group[3]^tag) // an equal tag leaves only the index
		if index > mask {
			index = 0
		}
		t.ids[i] = int32(index) - 1
	}
}

// checkAll returns the positions of the wrong guesses, and of all long keys, whose probes have no offset.
func (t *table) checkAll(n int, buf *[batchSize]uint8) []uint8 {
	entries, wrong := t.entries, uint(0)
	for i, id := range t.ids[:n] {
		e := &entries[id+1]
		buf[wrong%batchSize] = uint8(i)
		differs := (e.lo ^ t.probes[i].lo) | (e.hi ^ t.probes[i].hi)
		wrong += uint((differs | -differs) >> 63)
	}
	return buf[:wrong]
}

// fetchLong fetches both ends of the long keys guessed at some positions. For a short key it wastes a fetch.
func (t *table) fetchLong(positions []uint8) {
	var ends [2 * batchSize]int32
	for n, i := range positions {
		lo := t.entries[t.ids[i%batchSize]+1].lo
		ends[2*n], ends[2*n+1] = int32(lo>>32), int32(lo>>32)+int32(lo)-1
	}
	prefetch.Of(t.long).Elements(ends[:2*len(positions)])
}

func (t *table) holdsLong(e, probe entry, key string) bool {
	return e.hi >= longTag && e.hi == probe.hi && t.longKey(e) == key
}

func (t *table) probe(key string, want entry, at, tag uint32, insert bool) int32 {
	mask := uint32(len(t.slots) - 1)
	for ; t.slots[at] != 0; at = (at + 1) & mask {
		if t.slots[at]&^mask != tag {
			continue
		}
		index := t.slots[at] & mask
		if e := t.entries[index]; e == want || t.holdsLong(e, want, key) {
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
	for first := 1; first < len(t.entries); first += batchSize {
		entries := t.entries[first:min(first+batchSize, len(t.entries))]
		for i, e := range entries {
			home, tag := t.place(e, mask)
			t.homes[i], t.tags[i] = int32(home), tag
		}
		prefetch.Of(slots).Elements(t.homes[:len(entries)])
		for i := range entries {
			at := uint32(t.homes[i])
			for slots[at] != 0 {
				at = (at + 1) & mask
			}
			slots[at] = t.tags[i] | uint32(first+i)
		}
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
	buf, dst := make([]byte, size+16), slices.Grow(dst[:0], len(entries))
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
	return append(prefetch.Make[E](0, max(2*cap(s), len(s)+n)), s...)
}

// zeroed returns n zeros, in the memory of s if it has room.
func zeroed[E any](s []E, n int) []E {
	if cap(s) < n {
		return prefetch.Make[E](n, n)
	}
	clear(s[:n])
	return s[:n]
}
