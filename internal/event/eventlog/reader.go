package eventlog

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/hibana-go/hibana/internal/event"
)

// maxLine is far above any event, and keeps a file that is no log from filling the memory.
const maxLine = 64 << 20

// Replay reads a log that may be cut short, damaged or still growing. The zero value is at its start.
type Replay struct {
	offset int64
	// Damaged counts the lines that were skipped. A last line that is cut short is not among them.
	Damaged int
}

// Continue hands l the events that log has gained since the last call.
func (r *Replay) Continue(log io.ReadSeeker, l event.Listener) error {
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

// Summary is what the two ends of a log say.
type Summary struct {
	event.ApplicationStart
	Start time.Time
	// Updated is the time of the last event.
	Updated time.Time
	// End is nil if the application is running, or died.
	End *event.ApplicationEnd
}

// Summarize reads only the start and the end of a log of the given size.
func Summarize(log io.ReadSeeker, size int64) (Summary, error) {
	var s Summary
	var head Replay
	err := head.each(log, func(r Record) bool {
		if start, ok := r.Event.(*event.ApplicationStart); ok {
			s = Summary{ApplicationStart: *start, Start: r.At, Updated: r.At}
		}
		return false
	})
	if err != nil {
		return s, err
	}
	if s.Start.IsZero() {
		return s, errors.New("the log does not have the application's start")
	}
	// Look further back until a whole event turns up: the last may hold a long stack.
	for window := int64(16 << 10); ; window *= 16 {
		from := max(size-window, head.offset)
		if _, err := log.Seek(from, io.SeekStart); err != nil {
			return s, err
		}
		tail, err := io.ReadAll(io.LimitReader(log, window))
		if err != nil {
			return s, err
		}
		for _, text := range slices.Backward(bytes.Split(tail, []byte("\n"))) {
			if r, err := decode(text); err == nil {
				s.Updated = r.At
				s.End, _ = r.Event.(*event.ApplicationEnd)
				return s, nil
			}
		}
		if from == head.offset || window >= maxLine {
			return s, nil
		}
	}
}
