package storage

import (
	"fmt"
	"io"
	"math"
	"sync"

	"github.com/docker/go-units"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/task"
)

// windowSize keeps what the kernel has just copied in the processor's second-level cache.
const windowSize = 128 << 10

var windows = sync.Pool{New: func() any { return new([windowSize]byte) }}

// window slides over a text for a reader that cuts it into records.
type window struct {
	// Data is read and not yet consumed. It is valid until the next Fill.
	Data []byte
	// Offset is where Data starts in the text.
	Offset int64
	// Limit is the offset at which a split's records stop starting.
	Limit int64
	// MaxRecord is the length of the longest record allowed.
	MaxRecord int

	text   *Text
	buf    []byte
	pooled *[windowSize]byte
	err    error
}

// newWindow returns an empty window on t, whose split ends at end. Closing it closes t.
func (s *Stores) newWindow(t *Text, end int64) *window {
	if t.transformed {
		end = math.MaxInt64
	}
	pooled := windows.Get().(*[windowSize]byte)
	return &window{Offset: t.Start, Limit: end, MaxRecord: s.MaxRecord(), text: t, buf: pooled[:], pooled: pooled}
}

// MaxRecord returns the length of the longest line or record allowed.
func (s *Stores) MaxRecord() int {
	return int(min(conf.MaxLineLength.Get(s.settings), math.MaxInt/4))
}

// Consume drops the first n bytes of Data.
func (w *window) Consume(n int) {
	w.Data = w.Data[n:]
	w.Offset += int64(n)
}

// Fill adds to Data, which holds one unfinished record at most. It returns an error only if it adds nothing:
// [io.EOF] at the end of the text.
func (w *window) Fill() error {
	if len(w.Data) > w.MaxRecord+1 { // a CR may be waiting for its LF
		return w.TooLong(w.Offset)
	}
	if w.err != nil {
		return w.err
	}
	// Doubling and filling the buffer keeps the scans of a long record linear.
	if len(w.Data) > len(w.buf)/2 && len(w.buf) < w.MaxRecord+2 {
		w.buf = make([]byte, min(2*len(w.buf), w.MaxRecord+2))
	}
	kept := copy(w.buf, w.Data)
	n := kept
	for n < len(w.buf) && w.err == nil {
		var more int
		more, w.err = w.text.Read(w.buf[n:])
		n += more
	}
	if w.Data = w.buf[:n]; n > kept {
		return nil
	}
	return w.err
}

// TooLong returns the error for a record at offset that exceeds MaxRecord.
func (w *window) TooLong(offset int64) error {
	return task.Permanent(fmt.Errorf("%s: the line at offset %d is longer than %s; %s raises the limit",
		w.text.Input.File.Path, offset, units.BytesSize(float64(w.MaxRecord)), conf.MaxLineLength.Name))
}

// BytesRead returns how much has come from the file system.
func (w *window) BytesRead() int64 { return w.text.Input.BytesRead }

// Close closes the text and gives up the buffer.
func (w *window) Close() error {
	if w.pooled == nil {
		return nil
	}
	windows.Put(w.pooled)
	w.Data, w.buf, w.pooled, w.err = nil, nil, nil, io.ErrClosedPipe
	return w.text.Close()
}
