package codec

import (
	"math"
	"reflect"
	"strings"
	"unsafe"
)

// A Scale weighs what the records of a batch point to, while the batch is being filled. Like [Values.HeapSize],
// it goes by their content alone. A record is the key and the value at one index.
type Scale struct {
	// first and second are all that IsLight looks at.
	first, second lengthField

	lengths   []lengthField
	keyFields int      // how many of lengths are the key's
	nested    []Values // the keys or the values, if lengths cannot measure them
}

// LightRecord is a weight that no record reaches for which [Scale.IsLight] reports true.
const LightRecord = 2 << 10

// A lengthField is where each record holds the length of a string, or of a slice without pointers.
type lengthField struct {
	first        unsafe.Pointer
	stride, unit int
	light        int // the shortest length that is not light
}

func (f *lengthField) at(i int) int { return *(*int)(unsafe.Add(f.first, i*f.stride)) }

// noLength is what a lengthField reads if it stands for no field.
var noLength int

// Watch gives the scale the room of a batch, for at least one record. With doubtAll set, IsLight always reports false.
func (s *Scale) Watch(keys, values Values, doubtAll bool) {
	s.lengths, s.nested = s.lengths[:0], s.nested[:0]
	s.addColumn(keys)
	s.keyFields = len(s.lengths)
	s.addColumn(values)

	s.first, s.second = lengthField{first: unsafe.Pointer(&noLength)}, lengthField{}
	switch n := len(s.lengths); {
	case doubtAll || n > 2 || len(s.nested) > 0:
	case n == 0:
		s.first.light = math.MaxInt
	case n == 1:
		s.first = s.lengths[0]
	default:
		s.first, s.second = s.lengths[0], s.lengths[1]
	}
}

func (s *Scale) addColumn(column Values) {
	pl, before := column.typ.plan, len(s.lengths)
	for i := range pl.ops {
		o, unit := &pl.ops[i], 1
		switch {
		case o.kind < opString, o.kind == opRefused, o.kind == opCustom && o.typ != reflect.TypeFor[strings.Builder]():
			continue
		case o.kind == opSlice && o.elem.pointerFree:
			unit = o.elem.size
		case o.kind != opString:
			s.lengths, s.nested = s.lengths[:before], append(s.nested, column)
			return
		}
		// The length is the second word of a string and of a slice alike.
		length := unsafe.Add(column.first(), o.offset+int(unsafe.Offsetof(sliceHeader{}.len)))
		s.lengths = append(s.lengths, lengthField{length, pl.size, unit, LightRecord / 2 / max(unit, 1)})
	}
}

// IsLight reports true if record i is plainly light. It is small enough to be inlined in the loop over all records.
func (s *Scale) IsLight(i int) bool {
	return s.first.at(i) < s.first.light && (s.second.stride == 0 || s.second.at(i) < s.second.light)
}

// Weigh returns the weight of record i, and how much of it is in maps, pointers and the like. It stops counting those at limit.
func (s *Scale) Weigh(i, limit int) (weight, nested int) {
	for _, column := range s.nested {
		nested += int(column.At(i).HeapSize(int64(limit)))
	}
	for j := range s.lengths {
		weight += s.lengths[j].at(i) * s.lengths[j].unit
	}
	return weight + nested, nested
}

// WeighValues returns the weight of the first n values, without what is nested.
func (s *Scale) WeighValues(n int) (weight int) {
	for _, field := range s.lengths[s.keyFields:] {
		for i := range n {
			weight += field.at(i) * field.unit
		}
	}
	return weight
}
