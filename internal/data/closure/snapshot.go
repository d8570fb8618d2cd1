package closure

import (
	"bytes"
	"container/list"
	"encoding/binary"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/hibana-go/hibana/internal/data/codec"
)

// A Snapshot remembers all the memory that a value reaches, to tell later whether any of it was written.
type Snapshot struct {
	graph  *graph
	hashes []uint64 // of each piece
}

// TakeSnapshot remembers what v reaches. It refuses what [Marshal] does, and ignores handles.
func TakeSnapshot(v any) (*Snapshot, error) {
	s := &Snapshot{graph: &graph{digesting: true}}
	if err := s.graph.explore(layoutOf(reflect.TypeFor[any]()), unsafe.Pointer(&v)); err != nil {
		return nil, err
	}
	for i := range s.graph.pieces {
		s.hashes = append(s.hashes, s.graph.pieces[i].hash())
	}
	return s, nil
}

// Changed describes the first memory that has changed, if any has. What a [sync.Once] has set up does not count.
func (s *Snapshot) Changed() (what string, changed bool) {
	g := s.graph
	var written, excused []int
	for i := range g.pieces {
		switch pc := &g.pieces[i]; {
		case pc.kind != block && pc.kind != table, pc.hash() == s.hashes[i]:
		case pc.layout.typ == onceType: // it may guard any of the variables that were captured with it
			excused = append(excused, g.holderOf(i))
		case holdsOnce(pc.layout.typ):
			excused = append(excused, i)
		default:
			written = append(written, i)
		}
	}
	for _, i := range written {
		if !slices.ContainsFunc(excused, func(holder int) bool { return g.isWithin(i, holder) }) {
			return g.refuse(g.pieces[i].origin, "").describeValue(), true
		}
	}
	return "", false
}

func (g *graph) holderOf(piece int) int { return g.pieces[piece].origin.piece }

func (g *graph) isWithin(piece, holder int) bool {
	for piece > holder {
		piece = g.holderOf(piece)
	}
	return piece == holder
}

var onceType = reflect.TypeFor[sync.Once]()

func holdsOnce(t reflect.Type) bool {
	return t == onceType || t.Kind() == reflect.Struct && slices.ContainsFunc(codec.Fields(t), func(f reflect.StructField) bool { return holdsOnce(f.Type) })
}

// hash covers the piece's own memory, in which a reference is only an address.
func (pc *piece) hash() uint64 {
	if pc.kind != table {
		return xxh3.Hash(appendMemory(nil, pc.layout, pc.at, pc.n))
	}
	t := pc.layout.typ
	entries, n := readEntries(&slot{typ: t, key: lazyLayout(t.Key()), elem: lazyLayout(t.Elem())}, unsafe.Pointer(&pc.at), false)
	var sum uint64
	for i := range n {
		key := appendMemory(nil, entries.key, entries.key.at(entries.keys, i), 1)
		sum += xxh3.Hash(appendMemory(key, entries.elem, entries.elem.at(entries.elems, i), 1))
	}
	return sum
}

func appendMemory(dst []byte, l *layout, base unsafe.Pointer, n int) []byte {
	if l.dense {
		return append(dst, unsafe.Slice((*byte)(base), n*l.size)...)
	}
	for i := range n {
		for _, s := range l.slots {
			switch p := unsafe.Add(l.at(base, i), s.offset); s.kind {
			case slotBytes:
				dst = append(dst, unsafe.Slice((*byte)(p), s.n)...)
			case slotString:
				dst = append(append(dst, *(*string)(p)...), 0)
			case slotArray:
				dst = appendMemory(dst, s.elem(), p, s.n)
			case slotCustom: // its memory may change as it is used, as a strings.Replacer's does
				dst, _ = s.custom.Append(dst, p)
			case slotRefused: // it was zero, and may have become a cache, as a sync.Pool does
				dst = binary.AppendUvarint(dst, uint64(gathered(reflect.NewAt(s.typ, p).Interface())))
			default:
				dst = append(dst, unsafe.Slice((*byte)(p), s.typ.Size())...)
			}
		}
	}
	return dst
}

// gathered returns how much one of the standard library's containers holds, and 0 for anything else.
func gathered(pointer any) (n int) {
	switch container := pointer.(type) {
	case *bytes.Buffer:
		return container.Len()
	case *strings.Builder:
		return container.Len()
	case *list.List:
		return container.Len()
	case *sync.Map:
		for range container.Range {
			n++
		}
	}
	return n
}
