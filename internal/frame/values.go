package frame

import (
	"bytes"

	"github.com/hibana-go/hibana/internal/codec"
	"github.com/hibana-go/hibana/internal/task"
)

// Encoder turns values into frames.
type Encoder[T any] struct {
	codec *codec.Codec[T]
	out   func(Frame) error
	buf   []byte
	count int
	value T // the codec takes a pointer; this one is already on the heap
}

// NewEncoder returns an encoder that passes each frame to out, which may keep it.
func NewEncoder[T any](out func(Frame) error) *Encoder[T] {
	return &Encoder[T]{codec: codec.For[T](), out: out, buf: Begin(nil)}
}

// Add encodes a value.
func (e *Encoder[T]) Add(v T) (err error) {
	e.value = v
	if e.buf, err = e.codec.Append(e.buf, &e.value); err != nil {
		return err
	}
	if e.count++; len(e.buf) >= TargetSize || e.count == MaxRecords {
		return e.Flush()
	}
	return nil
}

// Flush passes on the values that are not yet in a frame.
func (e *Encoder[T]) Flush() error {
	if e.count == 0 {
		return nil
	}
	f := bytes.Clone(Seal(e.buf, e.count))
	e.buf, e.count = e.buf[:HeaderSize], 0
	return e.out(f)
}

// Decode calls yield with each value in frames, and reports whether it reached the end.
// Strings in the values point into the frames.
func Decode[T any](frames Stream, a *task.Attempt, yield func(T) bool) (bool, error) {
	c := codec.For[T]()
	var batch []T
	for f, err := range frames {
		if err != nil {
			return false, err
		}
		records := f.Records()
		for left := f.Count(); left > 0; left -= len(batch) {
			n := min(left, 128)
			if cap(batch) < n {
				batch = make([]T, n)
			}
			batch = batch[:n]
			if records, err = c.ShareAll(records, batch); err != nil {
				return false, err
			}
			for i := range batch {
				if a.Check(); !yield(batch[i]) {
					return false, nil
				}
			}
		}
	}
	return true, nil
}
