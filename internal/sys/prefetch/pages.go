package prefetch

import "sync/atomic"

// A new page costs a fault when it is first written. Asking the kernel for many at once costs half as much.

const (
	// step is how much is asked for at a time. Go maps its heap in aligned pieces of twice this size.
	step = 2 << 20
	// fewBytes is too little to be worth a system call.
	fewBytes = 256 << 10
)

// heapTop is the start of the highest step that [HeapAround] has seen.
var heapTop atomic.Uintptr

// HeapAround gets the pages around a new allocation if the heap has just grown to them, since the next allocations
// will lie there too. It gets no page twice, so what the garbage collector gives back to the system stays there.
func HeapAround(allocation []byte) {
	start := Of(allocation).Start &^ (step - 1)
	if top := heapTop.Load(); start > top && heapTop.CompareAndSwap(top, start) {
		populate(start, step)
	}
}

// Make returns a slice as make does, for a caller that will soon fill it.
func Make[E any](length, capacity int) []E {
	s := make([]E, length, capacity)
	if a := Of(s); a.Stride*uintptr(capacity) >= fewBytes {
		populate(a.Start, a.Stride*uintptr(capacity))
	}
	return s
}
