package closure

import (
	"cmp"
	"errors"
	"reflect"
	"unsafe"

	"github.com/hibana-go/hibana/internal/data/closure/internal/image"
	"github.com/hibana-go/hibana/internal/data/codec"
)

// A graph is all the memory that a value reaches. It is explored from a worklist, so depth is no limit.
type graph struct {
	hooks []Hook
	// digesting is set when the encoding is only to be hashed. It must then be the same for equal
	// values, and treats package-level variables like other memory.
	digesting bool
	limit     int // on the bytes reached, if not 0
	// standIns replace errors that cannot be sent, so that those which wrap them can be.
	standIns map[interfaceWords]*interfaceWords

	pieces  []piece
	known   map[pieceKey]int // to an index in pieces
	size    int
	ids     map[unsafe.Pointer][]byte // of the handle at each address
	statics statics
	scratch []byte
}

type pieceKind uint8

const (
	// Pointers and slices reach blocks, which may overlap.
	block pieceKind = iota
	// A box is the value behind an interface, and a frame the struct behind a func. Nothing points
	// into either.
	box
	frame
	// A table is a map.
	table
)

// A piece is memory that one reference reaches.
type piece struct {
	kind    pieceKind
	layout  *layout
	at      unsafe.Pointer
	n       int
	beyond  int      // values after the n that belong to the block, but that an earlier piece covers
	entries *entries // of a table
	origin  place
	object  int // the index of the object that holds it in the encoding
}

// A pieceKey names a block by its end, so that the many tails of one array are explored only once.
type pieceKey struct {
	kind    pieceKind
	layout  *layout
	address uintptr
}

// A place is a slot in a piece, kept to explain a refusal.
type place struct {
	piece   int // -1 for the root
	slot    *slot
	index   int
	inKey   bool
	dynamic reflect.Type // what an interface in slot holds
	outer   *place       // the array or interface that slot is part of
}

var errTooLarge = errors.New("the value is too large")

func (g *graph) explore(root *layout, p unsafe.Pointer) error {
	g.known = map[pieceKey]int{}
	g.pieces = append(g.pieces, piece{kind: box, layout: root, at: p, n: 1, origin: place{piece: -1}})
	for i := 0; i < len(g.pieces); i++ { //nolint:intrange // the loop appends to it
		var err error
		if pc := g.pieces[i]; pc.kind == table {
			if err = g.visit(pc.entries.key, pc.entries.keys, pc.n, place{piece: i, inKey: true}); err == nil {
				err = g.visit(pc.entries.elem, pc.entries.elems, pc.n, place{piece: i})
			}
		} else {
			err = g.visit(pc.layout, pc.at, pc.n, place{piece: i})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *graph) visit(l *layout, base unsafe.Pointer, n int, here place) error {
	if g.size += n * l.size; g.limit > 0 && g.size > g.limit {
		return errTooLarge
	}
	if l.plain {
		return nil
	}
	for here.index = range n {
		for i := range l.slots {
			here.slot = &l.slots[i]
			if err := g.visitSlot(here.slot, unsafe.Add(l.at(base, here.index), here.slot.offset), here); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *graph) visitSlot(s *slot, p unsafe.Pointer, here place) (err error) {
	switch s.kind {
	case slotArray:
		return g.visit(s.elem(), p, s.n, place{piece: here.piece, outer: new(here)})
	case slotPointer:
		return g.visitPointer(s.elem(), *(*unsafe.Pointer)(p), here)
	case slotSlice:
		if h := (*sliceHeader)(p); h.cap > 0 && s.elem().size > 0 {
			g.addBlock(s.elem(), h.data, h.cap, here)
		}
	case slotMap:
		if m := *(*unsafe.Pointer)(p); m != nil && g.add(piece{kind: table, layout: layoutOf(s.typ), at: m, origin: here}) {
			added := &g.pieces[len(g.pieces)-1]
			added.entries, added.n = readEntries(s, p, g.digesting)
		}
	case slotFunc:
		return g.visitFunc(*(*unsafe.Pointer)(p), here)
	case slotInterface:
		return g.visitInterface(s.typ, (*interfaceWords)(p), here)
	case slotCustom:
		if g.scratch, err = s.custom.Append(g.scratch[:0], p); err != nil {
			return g.refuse(here, err.Error())
		}
	case slotHandle:
		return g.visitHandle(s.typ, p, here)
	case slotRefused:
		if !codec.IsZero(s.typ, p) && !pointsToConstant(s, p) {
			refusal := g.refuse(here, s.reason)
			refusal.Advice = adviceFor(s.typ)
			return refusal
		}
	case slotBytes, slotString, slotTime, slotZone:
	}
	return nil
}

// isConstant reports whether p points to read-only static data, which the receiver has too.
func isConstant(p unsafe.Pointer) bool {
	im := image.Containing(p)
	return im != nil && !im.Writable(p)
}

// pointsToConstant recognises the dictionary that a closure in generic code captures.
func pointsToConstant(s *slot, p unsafe.Pointer) bool {
	return s.typ.Kind() == reflect.UnsafePointer && isConstant(*(*unsafe.Pointer)(p))
}

func (g *graph) visitPointer(elem *layout, target unsafe.Pointer, here place) error {
	static := image.Containing(target) != nil
	switch {
	case target == nil || isConstant(target):
	case elem.size == 0:
		if !static && isOpaque(elem.typ) {
			return g.refuse(here, "it points to state that the runtime or C code keeps, as behind iter.Pull")
		}
	case static && !g.digesting:
		return g.addVariable(elem, target, here)
	default:
		g.addBlock(elem, target, 1, here)
	}
	return nil
}

// isOpaque reports whether an empty type stands in for memory that Go code cannot see.
func isOpaque(t reflect.Type) bool {
	_, reason := codec.Rule(t)
	return reason != "" || codec.IsStandard(t.PkgPath()) || t.Kind() == reflect.Struct && t.NumField() == 1 && t.Field(0).Type.PkgPath() == "runtime/cgo"
}

func (g *graph) visitFunc(f unsafe.Pointer, here place) error {
	if f == nil || image.Containing(f) != nil { // A static func value captures nothing.
		return nil
	}
	t := image.Captures(*(*unsafe.Pointer)(f))
	if t == nil {
		return g.refuse(here, "what it captures cannot be found, as for a function made by package reflect")
	}
	g.add(piece{kind: frame, layout: frameLayout(t), at: f, n: 1, origin: here})
	return nil
}

func (g *graph) visitInterface(iface reflect.Type, w *interfaceWords, here place) error {
	if w.table == nil {
		return nil
	}
	w = g.orStandIn(w)
	here.dynamic = w.held(iface)
	if image.Containing(image.Descriptor(here.dynamic)) == nil {
		return g.refuse(here, "its type was made by package reflect, so executors do not have it")
	}
	held := layoutOf(here.dynamic)
	if held.direct {
		return g.visit(held, unsafe.Pointer(&w.data), 1, place{piece: here.piece, outer: new(here)})
	}
	if held.size > 0 {
		g.add(piece{kind: box, layout: held, at: w.data, n: 1, origin: here})
	}
	return nil
}

func (g *graph) orStandIn(w *interfaceWords) *interfaceWords {
	return cmp.Or(g.standIns[*w], w)
}

func (g *graph) visitHandle(t reflect.Type, p unsafe.Pointer, here place) error {
	if codec.IsZero(t, p) || g.digesting {
		return nil
	}
	for _, h := range g.hooks {
		if h.typ != t || h.send == nil {
			continue
		}
		id, err := h.send(p)
		if err != nil {
			refusal := g.refuse(here, err.Error())
			refusal.cause = err
			return refusal
		}
		if g.ids == nil {
			g.ids = map[unsafe.Pointer][]byte{}
		}
		g.ids[p] = id
		return nil
	}
	return g.refuse(here, handles[t]+" cannot be sent from here")
}

func (pc *piece) key() pieceKey {
	if pc.kind == table { // Generic code may see one map under two types.
		return pieceKey{kind: table, address: uintptr(pc.at)}
	}
	return pieceKey{pc.kind, pc.layout, pc.end()}
}

func (pc *piece) end() uintptr { return uintptr(pc.at) + uintptr((pc.n+pc.beyond)*pc.layout.size) }

// add queues pc and reports true, unless it is known.
func (g *graph) add(pc piece) bool {
	if _, ok := g.known[pc.key()]; ok {
		return false
	}
	g.known[pc.key()] = len(g.pieces)
	g.pieces = append(g.pieces, pc)
	return true
}

func (g *graph) addBlock(l *layout, at unsafe.Pointer, n int, from place) {
	for l.typ.Kind() == reflect.Array { // An array and a slice of it must agree on the type.
		l, n = layoutOf(l.typ.Elem()), n*l.typ.Len()
	}
	pc := piece{kind: block, layout: l, at: at, n: n, origin: from}
	key := pc.key()
	if i, ok := g.known[key]; ok {
		explored := uintptr(g.pieces[i].at)
		if explored <= uintptr(at) {
			return
		}
		pc.n = int(explored-uintptr(at)) / l.size
		pc.beyond = n - pc.n
	}
	g.known[key] = len(g.pieces)
	g.pieces = append(g.pieces, pc)
}
