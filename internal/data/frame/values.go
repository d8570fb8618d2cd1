package frame

import (
	"bytes"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/sys/prefetch"
)

// Encoder turns values into frames.
type Encoder struct {
	out   func(Frame) error
	buf   []byte
	count int
}

// NewEncoder returns an encoder that passes each frame to out, which may keep it.
func NewEncoder(out func(Frame) error) *Encoder { return &Encoder{out: out, buf: Begin(nil)} }

// Add encodes values.
func (e *Encoder) Add(values codec.Values) (err error) {
	for at, n := 0, 1; at < values.Len() && err == nil; at += n {
		if width := values.Type().Width(); width >= 0 {
			n = min(values.Len()-at, MaxRecords-e.count, (TargetSize-len(e.buf)-1)/max(width, 1)+1)
		}
		if e.buf, err = values.Sub(at, at+n).Append(e.buf); err != nil {
			return err
		}
		if e.count += n; len(e.buf) >= TargetSize || e.count == MaxRecords {
			err = e.Flush()
		}
	}
	return err
}

// Flush passes on the values that are not yet in a frame.
func (e *Encoder) Flush() error {
	if e.count == 0 {
		return nil
	}
	f := Seal(e.buf, e.count)
	if large := len(f) > 4*TargetSize; large && cap(f)-len(f) < len(f)/16 {
		e.buf = nil // a copy would hold a large record twice
	} else {
		f = bytes.Clone(f)
		prefetch.HeapAround(f)
	}
	e.buf, e.count = Begin(Reuse(e.buf)), 0
	return e.out(f)
}

// Decode lends yield the values in frames, a few at a time, and reports whether it reached the end.
// Strings in the values point into the frames.
func Decode(frames Stream, t *codec.Type, yield func(codec.Values) bool) (bool, error) {
	batch := t.Make(0)
	for f, err := range frames {
		if err != nil {
			return false, err
		}
		records := f.Records()
		for left := f.Count(); left > 0; left -= batch.Len() {
			batch = batch.Refit(min(left, 128))
			if records, err = batch.Share(records); err != nil {
				return false, err
			}
			if !yield(batch) {
				return false, nil
			}
		}
	}
	return true, nil
}
