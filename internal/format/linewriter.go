package format

import (
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/hibana-go/hibana/internal/task"
)

// FlushSize is how much an encoder gathers before it writes.
const FlushSize = 128 << 10

// LineWriter gathers lines of UTF-8 that its user appends to Buffer.
type LineWriter struct {
	Buffer []byte
	To     io.Writer

	encoding Encoding
	encoder  *encoding.Encoder // nil for UTF-8
}

// NewLineWriter returns a writer of lines in the encoding.
func (e Encoding) NewLineWriter(to io.Writer) (LineWriter, error) {
	w := LineWriter{To: to, encoding: e}
	found, err := e.lookup()
	if found != nil {
		w.encoder = found.NewEncoder()
	}
	return w, err
}

// EndLine appends LF, and writes the buffer out if it is full.
func (w *LineWriter) EndLine() error {
	w.Buffer = append(w.Buffer, '\n')
	if len(w.Buffer) < FlushSize {
		return nil
	}
	return w.flush()
}

func (w *LineWriter) flush() error {
	text := w.Buffer
	if w.encoder != nil {
		var err error
		if text, err = w.encoder.Bytes(text); err != nil {
			return task.Permanent(fmt.Errorf("the encoding %s has no %q; save the records as UTF-8", w.encoding, w.firstUnencodable()))
		}
	}
	_, err := w.To.Write(text)
	w.Buffer = w.Buffer[:0]
	if cap(w.Buffer) > 4*FlushSize { // each of a task's open files would keep room for its longest line
		w.Buffer = nil
	}
	return err
}

func (w *LineWriter) firstUnencodable() rune {
	for _, r := range string(w.Buffer) {
		if _, err := w.encoder.String(string(r)); err != nil {
			return r
		}
	}
	return utf8.RuneError
}

// Close writes what is left.
func (w *LineWriter) Close() error { return w.flush() }
