package codec

import "unsafe"

// sizeSamples is how many elements stand for a longer slice or map.
const sizeSamples = 64

// A sizer adds up the memory behind a value, counting what is shared once.
type sizer struct {
	total   float64
	pending []sizeItem
	seen    map[unsafe.Pointer]struct{}
}

// A sizeItem is n values, each of which stands for weight values.
type sizeItem struct {
	plan   *plan
	at     unsafe.Pointer
	n      int
	weight float64
}

func (pl *plan) heapSize(p unsafe.Pointer) int64 {
	var s sizer
	s.addValues(pl, p, 1, 1)
	for len(s.pending) > 0 {
		item := s.pending[len(s.pending)-1]
		s.pending = s.pending[:len(s.pending)-1]
		s.addValues(item.plan, item.at, item.n, item.weight)
	}
	return int64(s.total)
}

// allocated rounds n up roughly as the allocator does.
func allocated(n int) float64 { return float64((n + 7) &^ 7) }

func (s *sizer) firstVisit(p unsafe.Pointer) bool {
	if _, ok := s.seen[p]; ok {
		return false
	}
	if s.seen == nil {
		s.seen = map[unsafe.Pointer]struct{}{}
	}
	s.seen[p] = struct{}{}
	return true
}

// addBlock counts an allocation with room for capacity values, and what its first n point to.
func (s *sizer) addBlock(pl *plan, p unsafe.Pointer, n, capacity int, weight float64) {
	if p == nil || !pl.shallow && !s.firstVisit(p) {
		return
	}
	s.total += weight * allocated(capacity*pl.size)
	if pl.shallow {
		s.addValues(pl, p, n, weight)
	} else {
		s.pending = append(s.pending, sizeItem{pl, p, n, weight})
	}
}

func (s *sizer) addValues(pl *plan, base unsafe.Pointer, n int, weight float64) {
	if pl.pointerFree {
		return
	}
	samples := min(n, sizeSamples)
	for i := range samples {
		p := unsafe.Add(base, int(int64(i)*int64(n)/int64(samples))*pl.size)
		for j := range pl.ops {
			s.addField(&pl.ops[j], unsafe.Add(p, pl.ops[j].offset), weight*float64(n)/float64(samples))
		}
	}
}

func (s *sizer) addField(o *op, p unsafe.Pointer, weight float64) {
	switch o.kind {
	case opString:
		s.total += weight * allocated(len(*(*string)(p)))
	case opSlice:
		h := (*sliceHeader)(p)
		s.addBlock(o.elem, h.data, h.len, h.cap, weight)
	case opPointer:
		s.addBlock(o.elem, *(*unsafe.Pointer)(p), 1, 1, weight)
	case opArray:
		s.addValues(o.elem, p, o.n, weight)
	case opMap:
		if m := *(*unsafe.Pointer)(p); m != nil && s.firstVisit(m) {
			s.addMap(o, m, weight)
		}
	case opInterface:
		if (*interfaceWords)(p).table == nil {
			return
		}
		if dyn, value := o.dynamic.held(p); dyn.direct {
			s.addValues(dyn.plan, value, 1, weight)
		} else {
			s.addBlock(dyn.plan, value, 1, 1, weight)
		}
	default:
	}
}

func (s *sizer) addMap(o *op, m unsafe.Pointer, weight float64) {
	const header, groupSlots, slotsPerEntry = 48, 8, 1.6
	v := o.mapValue(m)
	n := v.Len()
	s.total += weight * header
	if n == 0 {
		return
	}
	slots := float64(groupSlots)
	if n > groupSlots {
		slots = float64(n) * slotsPerEntry
	}
	s.total += weight * slots * float64(1+o.key.size+o.elem.size)
	if o.key.pointerFree && o.elem.pointerFree {
		return
	}
	samples := min(n, sizeSamples)
	keys, values := newArray(o.key.desc, samples), newArray(o.elem.desc, samples)
	i := 0
	o.entries(v, func(key, value unsafe.Pointer) bool {
		typedMove(o.key.desc, unsafe.Add(keys, i*o.key.size), key)
		typedMove(o.elem.desc, unsafe.Add(values, i*o.elem.size), value)
		i++
		return i < samples
	})
	weight *= float64(n) / float64(samples)
	s.pending = append(s.pending, sizeItem{o.key, keys, samples, weight}, sizeItem{o.elem, values, samples, weight})
}
