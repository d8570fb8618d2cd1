package codec

import (
	"reflect"
	"strings"
	"unsafe"
)

// A Scale adds up the memory that the records of a batch point to, while the batch is being filled. Like
// [Values.HeapSize], it goes by their content alone. A record is the value at one index of each column.
type Scale struct {
	// Weight is the total so far.
	Weight int
	// Bound is the weight from which Add reports false. At zero it always does.
	Bound int

	lengths []lengthField
	nested  []Values // the columns that lengths cannot measure
}

// A lengthField is where a column holds the length of a string, or of a slice without pointers.
type lengthField struct {
	first        unsafe.Pointer
	stride, unit int
}

// Reset empties the scale, and gives it the columns of the next batch.
func (s *Scale) Reset(bound int, columns ...Values) {
	s.Weight, s.Bound, s.lengths, s.nested = 0, bound, s.lengths[:0], s.nested[:0]
	for _, column := range columns {
		if !s.addLengths(column) {
			s.nested, s.Bound = append(s.nested, column), 0
		}
	}
}

// addLengths adds the fields of a column, unless their lengths do not tell its size.
func (s *Scale) addLengths(column Values) bool {
	pl, before := column.typ.plan, len(s.lengths)
	for i := range pl.ops {
		o, unit := &pl.ops[i], 1
		switch {
		case o.kind < opString, o.kind == opRefused, o.kind == opCustom && o.typ != reflect.TypeFor[strings.Builder]():
			continue
		case o.kind == opSlice && o.elem.pointerFree:
			unit = o.elem.size
		case o.kind != opString:
			s.lengths = s.lengths[:before]
			return false
		}
		// The length is the second word of a string and of a slice alike.
		length := unsafe.Add(column.first(), o.offset+int(unsafe.Offsetof(sliceHeader{}.len)))
		s.lengths = append(s.lengths, lengthField{length, pl.size, unit})
	}
	return true
}

// Add adds the lengths of record i, and reports whether the weight is still under the bound. It is small enough
// to be inlined. If it reports false, the record may have more to it, and the caller goes on with AddNested.
func (s *Scale) Add(i int) bool {
	for _, field := range s.lengths {
		s.Weight += *(*int)(unsafe.Add(field.first, i*field.stride)) * field.unit
	}
	return s.Weight < s.Bound
}

// AddNested adds what record i holds in maps, pointers and the like. It stops counting a column at limit.
func (s *Scale) AddNested(i, limit int) {
	for _, column := range s.nested {
		s.Weight += int(column.At(i).HeapSize(int64(limit)))
	}
}
