package codec

import (
	"reflect"
	"unsafe"

	"github.com/hibana-go/hibana/internal/sys/prefetch"
)

// Values is a slice whose element type is known only at run time. Like a slice it is a view: methods that
// change elements change them for every copy. The zero value has no type, and is nil to [Slice].
type Values struct {
	typ      *Type
	data     unsafe.Pointer
	len, cap int
}

// Make returns n zero values.
func (t *Type) Make(n int) Values { return Values{t, newArray(t.plan.desc, n), n, n} }

// ValuesOf views a slice as Values.
func ValuesOf[T any](s []T) Values {
	return Values{TypeOf(reflect.TypeOf(s).Elem()), unsafe.Pointer(unsafe.SliceData(s)), len(s), cap(s)}
}

// ValueAt views the variable that pointer points to as one value. Unlike [ValuesOf], it needs no code for each type.
func ValueAt(pointer any) Values {
	p := reflect.ValueOf(pointer)
	return Values{TypeOf(p.Type().Elem()), p.UnsafePointer(), 1, 1}
}

// Slice views Values as a slice. It panics if their type is not T.
// Inlining it would save one call, and add a fiftieth to the time that a job takes to compile.
//
//go:noinline
func Slice[T any](v Values) []T {
	if v.typ != nil {
		_ = v.typ.nilPointer.(*T)
	}
	// unsafe.Slice would add checks that cannot fail to every typed loop.
	return *(*[]T)(unsafe.Pointer(&sliceHeader{v.data, v.len, v.len}))
}

// PointerTo returns a pointer to v[0], for typed code that gets one record at a time. It is a function
// because Go would not inline a method in a user's package.
func PointerTo(v Values) any {
	pointer := v.typ.nilPointer
	(*interfaceWords)(unsafe.Pointer(&pointer)).data = v.first()
	return pointer
}

// Reflect views the values as a slice.
func (v Values) Reflect() reflect.Value { return reflect.SliceAt(v.typ.plan.typ, v.data, v.len) }

// Array returns where the values lie.
func (v Values) Array() prefetch.Array {
	return prefetch.Array{Start: uintptr(v.data), Stride: uintptr(v.typ.plan.size)}
}

// Type returns the type of the values.
func (v Values) Type() *Type { return v.typ }

// Len returns the number of values.
func (v Values) Len() int { return v.len }

// Sub is v[from:to].
func (v Values) Sub(from, to int) Values {
	if uint(from) > uint(to) || uint(to) > uint(v.cap) {
		panic("codec: Values out of range")
	}
	if from < v.cap { // a pointer past the end would keep the next object alive
		v.data = unsafe.Add(v.data, from*v.typ.plan.size)
	}
	v.len, v.cap = to-from, v.cap-from
	return v
}

// At is v[i:i+1].
func (v Values) At(i int) Values { return v.Sub(i, i+1) }

// Resize returns n values that start with those of v, in the same memory if it has room.
// What follows them is stale or zero. It grows by doubling.
func (v Values) Resize(n int) Values {
	if n > v.cap {
		grown := v.typ.Make(max(n, 2*v.cap))
		grown.CopyFrom(v)
		v = grown
	}
	v.len = n
	return v
}

// Refit is like Resize, for a batch that is about to be overwritten. It clears the values that it cuts off,
// which would otherwise keep what they point to in memory.
func (v Values) Refit(n int) Values {
	if n < v.len && !v.typ.plan.pointerFree {
		v.Sub(n, v.len).Clear()
	}
	return v.Resize(n)
}

// CopyFrom is copy(v, src).
func (v Values) CopyFrom(src Values) {
	switch pl := v.typ.plan; {
	case v.typ != src.typ:
		panic("codec: Values of different types")
	case pl.pointerFree:
		copy(bytesAt(v.data, v.len*pl.size), bytesAt(src.data, src.len*pl.size))
	case min(v.len, src.len) == 1:
		typedMove(pl.desc, v.data, src.data)
	default:
		reflect.Copy(v.Reflect(), src.Reflect())
	}
}

// Clear is clear(v).
func (v Values) Clear() { v.Reflect().Clear() }

// first returns the address of v[0].
func (v Values) first() unsafe.Pointer {
	if v.len == 0 {
		panic("codec: Values out of range")
	}
	return v.data
}

// Of returns the field of v[0].
func (f Field) Of(v Values) Values {
	if v.typ != f.parent {
		panic("codec: Values of different types")
	}
	return Values{f.Type, unsafe.Add(v.first(), f.offset), 1, 1}
}

// Append appends the self-delimiting encoding of each value. On error it returns dst as it was.
func (v Values) Append(dst []byte) ([]byte, error) {
	return v.typ.plan.appendRecords(dst, v.data, v.len)
}

// Decode overwrites the values with the first ones in src, and returns the bytes after those.
// They share no memory with src or with what they held.
func (v Values) Decode(src []byte) (rest []byte, err error) {
	return v.typ.plan.decodeRecords(src, v.data, v.len, false)
}

// Share is like Decode, but strings alias src, which must never change afterwards.
func (v Values) Share(src []byte) (rest []byte, err error) {
	return v.typ.plan.decodeRecords(src, v.data, v.len, true)
}

// DecodeEach overwrites each value with the one in its part. If share is set, strings alias the parts.
func (v Values) DecodeEach(parts [][]byte, share bool) error {
	pl := v.typ.plan
	for i, part := range parts[:v.len] {
		p := unsafe.Add(v.data, i*pl.size)
		if pl.shape == shapeDense && pl.size == 8 && len(part) == 8 {
			*(*[8]byte)(p) = [8]byte(part)
		} else if _, err := pl.decodeRecords(part, p, 1, share); err != nil {
			return err
		}
	}
	return nil
}

// AppendEach is like Append, and also appends to ends where each value's encoding ends.
func (v Values) AppendEach(dst []byte, ends []int) (_ []byte, _ []int, err error) {
	pl := v.typ.plan
	for i := 0; i < v.len && err == nil; i++ {
		dst, err = pl.appendRecords(dst, unsafe.Add(v.data, i*pl.size), 1)
		ends = append(ends, len(dst))
	}
	return dst, ends, err
}

// Detach replaces v[0] with a deep copy. Strings are copied too, so it pins nothing that it did.
func (v Values) Detach() error {
	if v.typ.plan.pointerFree {
		return nil
	}
	return v.typ.plan.detach(v.first())
}

// HeapSize estimates the bytes that v[0] points to, without its own, and stops counting at limit. A value
// with a cycle reaches any limit. Values that encode alike have the same estimate.
func (v Values) HeapSize(limit int64) int64 {
	size, _ := v.HeapSizeIfCut(limit, 0)
	return size
}

// HeapSizeIfCut is like HeapSize. It also returns how much more v[0] pins if each of its strings
// was cut from a different one of this length.
func (v Values) HeapSizeIfCut(limit int64, length int) (size, pinned int64) {
	if v.typ.plan.pointerFree {
		return 0, 0
	}
	return v.typ.plan.heapSize(v.first(), limit, length)
}
