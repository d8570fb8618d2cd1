package codec

import (
	"reflect"
	"slices"
	"sync"
)

// Type is a record type for code that is compiled once, whatever the records are. It is safe for concurrent use.
type Type struct {
	plan       *plan
	nilPointer any // a *T, which generic code can check at the cost of one comparison
	key        *keyPlan
	keyErr     error
}

var recordTypes sync.Map // reflect.Type to *Type

// TypeOf returns t as a record type. It never fails; see [For] and [Type.CheckKey].
func TypeOf(t reflect.Type) *Type {
	known, ok := recordTypes.Load(t)
	if !ok {
		fresh := &Type{plan: planFor(t), nilPointer: reflect.Zero(reflect.PointerTo(t)).Interface()}
		fresh.key, fresh.keyErr = compileKey(t)
		known, _ = recordTypes.LoadOrStore(t, fresh)
	}
	return known.(*Type)
}

// Reflect returns the Go type.
func (t *Type) Reflect() reflect.Type { return t.plan.typ }

// Size returns the bytes that a value takes in memory, without what it points to.
func (t *Type) Size() int { return t.plan.size }

// Width returns the size of every value's encoding, which may be 0, or -1 if it varies.
func (t *Type) Width() int {
	if t.plan.fixed {
		return t.plan.minWidth
	}
	return -1
}

// PointerFree reports whether a value holds no pointer, string, slice, map or interface.
func (t *Type) PointerFree() bool { return t.plan.pointerFree }

// AlwaysEncodes reports whether every value of the type can be encoded. One with a function, a channel or an
// interface may not be, nor one that can contain itself.
func (t *Type) AlwaysEncodes() bool {
	return !slices.ContainsFunc(t.plan.allOps(), func(o *op) bool {
		return o.kind == opRefused || o.kind == opInterface || o.elem != nil && slices.Contains(o.elem.allOps(), o)
	})
}

// IsPlain is like AlwaysEncodes, and also asks that there be no pointer, whose identity would be lost.
func (t *Type) IsPlain() bool {
	return t.AlwaysEncodes() && !slices.ContainsFunc(t.plan.allOps(), func(o *op) bool { return o.kind == opPointer })
}

// Field is a field of a struct type.
type Field struct {
	*Type
	parent *Type
	offset uintptr
}

// Field returns the ith field of a struct type.
func (t *Type) Field(i int) Field {
	f := t.plan.typ.Field(i)
	return Field{TypeOf(f.Type), t, f.Offset}
}
