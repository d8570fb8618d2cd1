package codec

import (
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// A string that was cut from a longer one keeps all of that in memory: it pins it. Sources cut their lines from
// chunks of text, and decoded strings point into frames. This file replaces such strings with copies. Since strings
// never change, user code cannot tell whether that was done.

// UnpinStrings replaces the strings in the fields of v[0] with copies. It does not follow references.
func (v Values) UnpinStrings() { v.typ.plan.unpinStrings(v.first()) }

func (pl *plan) unpinStrings(p unsafe.Pointer) {
	for i := range pl.ops {
		if o := &pl.ops[i]; o.kind == opString {
			s := (*string)(unsafe.Add(p, o.offset))
			*s = strings.Clone(*s)
		}
	}
}

// An Unpinner keeps accumulators from pinning more than the values that are folded into them.
// One goroutine calls Before and After around each batch.
type Unpinner struct {
	// kept and lent are the offsets of the strings in the fields of an accumulator and of a value.
	kept, lent []int
	// hidden is set if either type has strings behind references. It is then too costly to find out which strings a
	// fold has kept, so all are copied beforehand.
	hidden bool
	// containers has the slices, arrays and maps of a value that lead to strings.
	containers map[*op]bool
}

// maxUnpinDepth is how far containers are followed into each other. It also ends the walk of one that contains itself.
const maxUnpinDepth = 3

// NewUnpinner returns nil if no accumulator of the one type can hold a string from a value of the other.
func NewUnpinner(accumulator, value *Type) *Unpinner {
	u := &Unpinner{kept: accumulator.plan.stringOffsets(), lent: value.plan.stringOffsets(), containers: map[*op]bool{}}
	keepsHidden := slices.ContainsFunc(accumulator.plan.allOps(), func(o *op) bool {
		return o.kind == opInterface || o.elem != nil && len(o.elem.stringOffsets()) > 0 || o.key != nil && len(o.key.stringOffsets()) > 0
	})
	u.findContainers(value.plan, maxUnpinDepth)
	if len(u.kept) == 0 && !keepsHidden || len(u.lent) == 0 && len(u.containers) == 0 {
		return nil
	}
	u.hidden = keepsHidden || len(u.containers) > 0
	return u
}

// findContainers reports whether a plan leads to strings. It follows no pointer, since a fold could tell a copy by its address.
func (u *Unpinner) findContainers(pl *plan, depth int) (found bool) {
	for i := range pl.ops {
		o := &pl.ops[i]
		found = found || o.kind == opString
		if depth == 0 || o.kind != opSlice && o.kind != opArray && o.kind != opMap {
			continue
		}
		inKeys := o.kind == opMap && u.findContainers(o.key, depth-1)
		if inElements := u.findContainers(o.elem, depth-1); inKeys || inElements {
			u.containers[o], found = true, true
		}
	}
	return found
}

func (pl *plan) stringOffsets() (offsets []int) {
	for _, o := range pl.ops {
		if o.kind == opString {
			offsets = append(offsets, o.offset)
		}
	}
	return offsets
}

// Text returns how many bytes of values an accumulator may pin in spite of the unpinner, by keeping only a part of each.
func (u *Unpinner) Text(values Values) (total int64) {
	if !u.hidden {
		return 0
	}
	for _, offset := range u.lent {
		for i := range values.len {
			total += int64(len(*values.stringAt(i, offset)))
		}
	}
	return total
}

func (v Values) stringAt(i, offset int) *string {
	return (*string)(unsafe.Add(v.data, i*v.typ.plan.size+offset))
}

// Before prepares a batch of values to be folded. It may replace what they point to with copies.
func (u *Unpinner) Before(values Values) {
	if !u.hidden {
		return
	}
	for i := range values.len {
		u.packStrings(values, i)
		if len(u.containers) > 0 {
			u.copyContainers(values.typ.plan, values.At(i).first(), 0)
		}
	}
}

// packStrings copies the strings in the fields of one value into one allocation.
func (u *Unpinner) packStrings(values Values, i int) {
	size := 0
	for _, offset := range u.lent {
		size += len(*values.stringAt(i, offset))
	}
	packed := make([]byte, 0, size)
	for _, offset := range u.lent {
		s, start := values.stringAt(i, offset), len(packed)
		packed = append(packed, *s...)
		*s = View(packed[start:])
	}
}

// copyContainers replaces the containers of the value at p with copies that have strings of their own.
// It leaves a long one alone: that pins little for its size, and may be a table that every record refers to.
func (u *Unpinner) copyContainers(pl *plan, p unsafe.Pointer, depth int) {
	const maxLength = 64
	own := func(pl *plan, p unsafe.Pointer) {
		pl.unpinStrings(p)
		u.copyContainers(pl, p, depth+1)
	}
	for i := range pl.ops {
		o := &pl.ops[i]
		if o.kind < opSlice || depth == maxUnpinDepth || !u.containers[o] {
			continue
		}
		switch field := unsafe.Add(p, o.offset); o.kind {
		case opArray:
			for j := range o.n {
				own(o.elem, unsafe.Add(field, j*o.elem.size))
			}
		case opSlice:
			if h := (*sliceHeader)(field); h.len > 0 && h.len <= maxLength {
				copied := newArray(o.elem.desc, h.len)
				for j := range h.len {
					typedMove(o.elem.desc, unsafe.Add(copied, j*o.elem.size), unsafe.Add(h.data, j*o.elem.size))
					own(o.elem, unsafe.Add(copied, j*o.elem.size))
				}
				*h = sliceHeader{copied, h.len, h.len}
			}
		default:
			if original := o.mapValue(*(*unsafe.Pointer)(field)); original.Len() > 0 && original.Len() <= maxLength {
				copied := reflect.MakeMapWithSize(o.typ, original.Len())
				o.entries(original, func(key, value unsafe.Pointer) bool {
					own(o.key, key)
					own(o.elem, value)
					copied.SetMapIndex(reflect.NewAt(o.key.typ, key).Elem(), reflect.NewAt(o.elem.typ, value).Elem())
					return true
				})
				*(*unsafe.Pointer)(field) = copied.UnsafePointer()
			}
		}
	}
}

// After gives each accumulator that ids names its own copy of any string that it has taken from its value.
func (u *Unpinner) After(accumulators Values, ids []int32, values Values) {
	if u.hidden {
		return
	}
	for i, id := range ids[:values.len] {
		accumulator := accumulators.At(int(id))
		for _, offset := range u.kept {
			kept := accumulator.stringAt(0, offset)
			for _, offset := range u.lent {
				if startsWithin(*kept, *values.stringAt(i, offset)) {
					*kept = strings.Clone(*kept)
					break
				}
			}
		}
	}
}

func startsWithin(part, whole string) bool {
	return uintptr(unsafe.Pointer(unsafe.StringData(part)))-uintptr(unsafe.Pointer(unsafe.StringData(whole))) < uintptr(len(whole))
}
