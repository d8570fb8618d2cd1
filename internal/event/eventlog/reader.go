package eventlog

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/hibana-go/hibana/internal/event"
)

// maxLine is far above any event, and keeps a file that is no log from filling the memory.
const maxLine = 64 << 20

// Replay reads a log that may be cut short, damaged or still growing. The zero value is at its start.
type Replay struct {
	offset int64
	// first and last are the first event's line and the last line that were read. They tell the log from another.
	first, last readLine
	// Damaged counts the lines that were skipped. A last line that is cut short is not among them.
	Damaged int
}

// readLine is a line of a log, and where it starts.
type readLine struct {
	offset int64
	text   []byte
}

// ErrReplaced reports a file that is not the log that a [Replay] has read so far.
var ErrReplaced = errors.New("the log was replaced")

// Continue hands l the events that log has gained since the last call. If it returns [ErrReplaced], l got none.
func (r *Replay) Continue(log io.ReadSeeker, l event.Listener) error {
	for _, known := range []readLine{r.first, r.last} {
		if known.text == nil {
			continue
		}
		if text, err := readAt(log, known.offset, int64(len(known.text))); err != nil {
			return err
		} else if !bytes.Equal(text, known.text) {
			return ErrReplaced
		}
	}
	return r.each(log, func(record Record) bool {
		l.Handle(record.At, record.Event)
		return true
	})
}

func (r *Replay) each(log io.ReadSeeker, visit func(Record) bool) error {
	if _, err := log.Seek(r.offset, io.SeekStart); err != nil {
		return err
	}
	lines := bufio.NewScanner(log)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	lines.Split(linesWithEnds)
	for lines.Scan() {
		text := lines.Bytes()
		if r.offset == 0 {
			if err := checkHeader(text); err != nil {
				return err
			}
			r.offset = int64(len(text))
			continue
		}
		record, err := decode(text)
		if err != nil && !bytes.HasSuffix(text, []byte("\n")) {
			break // the rest of it may yet be written
		}
		if r.first.text == nil {
			r.first = readLine{r.offset, bytes.Clone(text)}
		}
		r.last = readLine{r.offset, append(r.last.text[:0], text...)}
		r.offset += int64(len(text))
		switch {
		case len(bytes.TrimSpace(text)) == 0:
		case err != nil:
			r.Damaged++
		case record.Event != nil && !visit(record):
			return nil
		}
	}
	if r.offset == 0 && errors.Is(lines.Err(), bufio.ErrTooLong) {
		return ErrNotLog
	}
	return lines.Err()
}

// readAt returns size bytes of a log, or fewer if it ends.
func readAt(log io.ReadSeeker, offset, size int64) ([]byte, error) {
	if _, err := log.Seek(offset, io.SeekStart); err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(log, size))
}

func linesWithEnds(data []byte, atEOF bool) (int, []byte, error) {
	n := bytes.IndexByte(data, '\n') + 1
	if n == 0 && atEOF {
		n = len(data)
	}
	if n == 0 {
		return 0, nil, nil
	}
	return n, data[:n], nil
}
