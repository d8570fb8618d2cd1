package shuffle

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/sys/prefetch"
)

// Keys are often ids that lie close together. While they do, a table has one slot for each number of their range,
// and finds a key with no hash and no comparison. The keys' numbers are the same either way.

// numberRange is the state of a table whose slots are addressed directly.
type numberRange struct {
	// width is the length of every key, 4 or 8. It is zero while the table hashes.
	width int
	first uint64
	// nextTry is the number of entries at which a table that hashes looks at its keys again.
	nextTry int
}

// numberOf reads a key of 4 or 8 bytes as a number. Keys that are close as integers are close as numbers.
func numberOf(key string) uint64 {
	if len(key) == 8 {
		return binary.BigEndian.Uint64(codec.ViewBytes(key))
	}
	return uint64(binary.BigEndian.Uint32(codec.ViewBytes(key)))
}

func (e entry) number(width int) uint64 { return bits.ReverseBytes64(e.lo) >> (64 - 8*width) }

// findDirectly is find for a table that is addressed directly. It reports false, having added nothing,
// if a key that is to be added lies outside the range.
func (t *table) findDirectly(keys []string, insert bool) bool {
	// The last slot stays empty, and stands for every key outside the range.
	slots, width, first := t.slots, t.direct.width, t.direct.first
	outside, furthest := uint64(len(slots)-1), uint64(0)
	keys = keys[:min(len(keys), batchSize)]
	homes, ids := t.homes[:len(keys)], t.ids[:len(keys)]
	for i, key := range keys {
		home := outside
		if len(key) == width {
			home = min(numberOf(key)-first, outside)
		}
		homes[i], furthest = int32(home), max(furthest, home)
	}
	if insert && furthest == outside {
		return false
	}
	large := 4*len(slots) > cachedBytes
	if large {
		prefetch.Of(slots).Elements(homes)
	}
	if insert {
		t.insertDirectly(homes, ids)
	} else {
		for i, home := range homes {
			ids[i] = int32(slots[home]) - 1
		}
	}
	if large {
		t.beside.Elements(ids)
	}
	return true
}

// insertDirectly sets ids from some slots, and fills those that are empty. New keys come at random, so it
// does not branch on them.
func (t *table) insertDirectly(homes, ids []int32) {
	var added [batchSize]int32
	slots, known, n := t.slots, uint32(len(t.entries)), uint32(0)
	for i, home := range homes {
		index := slots[home]
		isNew := uint32((uint64(index) - 1) >> 63)
		index |= (known + n) & -isNew
		slots[home], ids[i], added[n%batchSize] = index, int32(index)-1, home
		n += isNew
	}
	entries, width, first := reserve(t.entries, int(n)), t.direct.width, t.direct.first
	for _, home := range added[:n] {
		entries = append(entries, entry{bits.ReverseBytes64((first + uint64(home)) << (64 - 8*width)), uint64(width) << 56})
	}
	t.entries = entries
}

// layOutDirectly gives a slot to each number around the table's keys and those of a batch.
// It reports false, having changed nothing, if they are not numbers or lie too far apart.
func (t *table) layOutDirectly(keys []string) bool {
	width := len(keys[0])
	if width != 4 && width != 8 {
		return false
	}
	// A range may have three times the slots that hashing would, of which a third is room to grow.
	widest := 2 * uint64(slotsFor(max(len(t.entries)+len(keys), t.expected)))
	least, greatest := uint64(math.MaxUint64), uint64(0)
	for _, key := range keys {
		if len(key) != width {
			return false
		}
		least, greatest = min(least, numberOf(key)), max(greatest, numberOf(key))
	}
	for _, e := range t.entries[1:] {
		if e.hi != uint64(width)<<56 || greatest-least > widest {
			return false
		}
		least, greatest = min(least, e.number(width)), max(greatest, e.number(width))
	}
	span := greatest - least
	if span > widest {
		return false
	}
	// Ids mostly come in rising order, so most of the room is above them.
	first := least - min(least, span/8)
	t.slots = zeroed(t.slots, int(span+span/2+2))
	for i, e := range t.entries[1:] {
		t.slots[e.number(width)-first] = uint32(i + 1)
	}
	t.direct.width, t.direct.first = width, first
	return true
}
