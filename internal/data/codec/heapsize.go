package codec

import (
	"reflect"
	"strings"
	"unsafe"
)

// sizeSamples is how many elements stand for a longer slice.
const sizeSamples = 64

// A sizer estimates the memory behind a value from its content alone, because the estimate decides where
// a task spills, and a task must spill at the same record whether its input was computed or decoded.
// It therefore ignores capacities, counts shared memory once for each reference to it, and visits every
// entry of a map. The total is an integer, so the order of the visits does not change it.
type sizer struct {
	total, limit int64
	pending      []sizeItem
	// pinned is by how much the strings fall short of cutFrom bytes each.
	pinned  int64
	cutFrom int
}

// A sizeItem is n values, each of which stands for weight values.
type sizeItem struct {
	plan   *plan
	at     unsafe.Pointer
	n      int
	weight float64
	trail  trail
}

func (pl *plan) heapSize(p unsafe.Pointer, limit int64, cutFrom int) (size, pinned int64) {
	if cutFrom == 0 {
		if size, ok := pl.simpleHeapSize(p, 1, simpleDepth); ok {
			return min(int64(size), limit), 0
		}
	}
	return pl.anyHeapSize(p, limit, cutFrom)
}

// simpleDepth is how many references simpleHeapSize follows in a row, which also ends any cycle.
const simpleDepth = 3

// simpleHeapSize gives what a sizer would for n values, only faster. It reports false unless they
// hold only strings, pointers and short slices, as most records do.
func (pl *plan) simpleHeapSize(p unsafe.Pointer, n, depth int) (size int, ok bool) {
	if pl.pointerFree {
		return 0, true
	}
	if n > sizeSamples || depth < 0 {
		return 0, false
	}
	for i := range n {
		for j := range pl.ops {
			o, inner, ok := &pl.ops[j], 0, true
			switch field := unsafe.Add(p, i*pl.size+o.offset); {
			case o.kind < opString:
			case o.kind == opString:
				size += allocated(len(*(*string)(field)))
			case o.kind == opSlice:
				if h := (*sliceHeader)(field); h.len > 0 {
					size += allocated(sliceRoom(h.len) * o.elem.size)
					inner, ok = o.elem.simpleHeapSize(h.data, h.len, depth-1)
				}
			case o.kind == opPointer:
				if target := *(*unsafe.Pointer)(field); target != nil {
					size += allocated(o.elem.size)
					inner, ok = o.elem.simpleHeapSize(target, 1, depth-1)
				}
			default:
				ok = false
			}
			if !ok {
				return 0, false
			}
			size += inner
		}
	}
	return size, true
}

// allocated rounds a size up, roughly as the allocator does.
func allocated(size int) int { return (size + 7) &^ 7 }

// sliceRoom adds the quarter that append leaves spare.
func sliceRoom(length int) int { return length + length/4 }

func (pl *plan) anyHeapSize(p unsafe.Pointer, limit int64, cutFrom int) (size, pinned int64) {
	s := sizer{limit: limit, cutFrom: cutFrom}
	s.addValues(sizeItem{plan: pl, at: p, n: 1, weight: 1})
	for len(s.pending) > 0 && s.total < limit {
		item := s.pending[len(s.pending)-1]
		s.pending = s.pending[:len(s.pending)-1]
		s.addValues(item)
	}
	return s.total, s.pinned
}

// add counts weight allocations of a size.
func (s *sizer) add(size int, weight float64) {
	s.total = min(s.total+int64(min(weight*float64(allocated(size)), float64(s.limit))), s.limit)
}

// follow steps through the reference o to the n values at p. A cycle has no end, so it reaches any limit.
func (s *sizer) follow(o *op, p unsafe.Pointer, n int, t trail) trail {
	t, cycle := t.enter(o, p, n)
	if cycle {
		s.total = s.limit
	}
	return t
}

// addLater counts what the values point to, without growing the stack.
func (s *sizer) addLater(item sizeItem) {
	if item.plan.shallow {
		s.addValues(item)
	} else {
		s.pending = append(s.pending, item)
	}
}

func (s *sizer) addValues(item sizeItem) {
	pl := item.plan
	if pl.pointerFree {
		return
	}
	samples := min(item.n, sizeSamples)
	for i := range samples {
		p := unsafe.Add(item.at, int(int64(i)*int64(item.n)/int64(samples))*pl.size)
		for j := range pl.ops {
			s.addField(&pl.ops[j], unsafe.Add(p, pl.ops[j].offset), item.weight*float64(item.n)/float64(samples), item.trail)
		}
	}
}

func (s *sizer) addField(o *op, p unsafe.Pointer, weight float64, t trail) {
	switch o.kind {
	case opString:
		length := len(*(*string)(p))
		s.add(length, weight)
		if length < s.cutFrom {
			s.pinned += int64(weight * float64(s.cutFrom-length))
		}
	case opSlice:
		if h := (*sliceHeader)(p); h.len > 0 {
			s.add(sliceRoom(h.len)*o.elem.size, weight)
			s.addLater(sizeItem{o.elem, h.data, h.len, weight, s.follow(o, h.data, h.len, t)})
		}
	case opPointer:
		if target := *(*unsafe.Pointer)(p); target != nil {
			s.add(o.elem.size, weight)
			s.addLater(sizeItem{o.elem, target, 1, weight, s.follow(o, target, 1, t)})
		}
	case opArray:
		s.addValues(sizeItem{o.elem, p, o.n, weight, t})
	case opMap:
		if m := *(*unsafe.Pointer)(p); m != nil {
			s.addMap(o, o.mapValue(m), weight, s.follow(o, m, 1, t))
		}
	case opInterface:
		if (*interfaceWords)(p).table == nil {
			return
		}
		if dyn, value := o.dynamic.held(p); dyn.direct {
			s.addValues(sizeItem{dyn.plan, value, 1, weight, t})
		} else {
			s.add(dyn.plan.size, weight)
			s.addLater(sizeItem{dyn.plan, value, 1, weight, t})
		}
	case opCustom:
		if o.typ == reflect.TypeFor[strings.Builder]() {
			s.add((*strings.Builder)(p).Len(), weight)
		}
	default:
	}
}

func (s *sizer) addMap(o *op, m reflect.Value, weight float64, t trail) {
	const header, groupSlots = 48, 8
	n := m.Len()
	s.add(header, weight)
	if n == 0 {
		return
	}
	slots := groupSlots
	if n > groupSlots {
		slots = n * 8 / 5
	}
	s.add(slots*(1+o.key.size+o.elem.size), weight)
	if o.key.pointerFree && o.elem.pointerFree || s.total == s.limit {
		return
	}
	entries := sizer{total: s.total, limit: s.limit, cutFrom: s.cutFrom} // a closure over s would move every sizer to the heap
	o.entries(m, func(key, value unsafe.Pointer) bool {
		entries.addValues(sizeItem{o.key, key, 1, weight, t})
		entries.addValues(sizeItem{o.elem, value, 1, weight, t})
		return entries.total < entries.limit
	})
	s.total, s.pinned, s.pending = entries.total, s.pinned+entries.pinned, append(s.pending, entries.pending...)
}
