// Package prefetch asks the processor for memory that a loop will soon read at random. Unlike a load, a
// prefetch holds up nothing behind it, so many cache misses overlap. It cannot fault, whatever the address.
//
// The package also asks the kernel for new pages that will soon be written.
package prefetch

import "unsafe"

// Array is where some elements lie. It keeps nothing alive, and one that is out of date only wastes time.
type Array struct{ Start, Stride uintptr }

// Of returns the array of a slice.
func Of[E any](s []E) Array {
	return Array{uintptr(unsafe.Pointer(unsafe.SliceData(s))), unsafe.Sizeof(*new(E))}
}

// Elements fetches the start of the elements at some indexes.
func (a Array) Elements(indexes []int32) { elements(a.Start, a.Stride, indexes) }
