package eventlog

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/hibana-go/hibana/internal/event"
)

// jobWindow is how much of a log's end is searched for jobs, if its last event does not count them.
const jobWindow = 1 << 20

// Summary is what the two ends of a log say.
type Summary struct {
	event.ApplicationStart
	Start time.Time
	// Updated is the time of the last event.
	Updated time.Time
	// End is nil if the application is running, or died.
	End *event.ApplicationEnd
	// Jobs counts every job if End does, and otherwise those that ended in the log's last MiB.
	Jobs event.JobCounts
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
	if err := s.readEnd(log, head.offset, size); err != nil {
		return s, err
	}
	if s.End != nil && s.End.Jobs != nil {
		s.Jobs = *s.End.Jobs
		return s, nil
	}
	return s, s.countJobs(log, max(size-jobWindow, head.offset))
}

// readEnd looks further and further back until a whole event turns up: the last may hold a long stack.
func (s *Summary) readEnd(log io.ReadSeeker, start, size int64) error {
	for window := int64(16 << 10); ; window *= 16 {
		from := max(size-window, start)
		tail, err := readAt(log, from, window)
		if err != nil {
			return err
		}
		for _, text := range slices.Backward(bytes.Split(tail, []byte("\n"))) {
			if r, err := decode(text); err == nil {
				s.Updated = r.At
				s.End, _ = r.Event.(*event.ApplicationEnd)
				return nil
			}
		}
		if from == start || window >= maxLine {
			return nil
		}
	}
}

func (s *Summary) countJobs(log io.ReadSeeker, from int64) error {
	tail, err := readAt(log, from, jobWindow)
	kind := []byte(new(event.JobEnd).Kind())
	for text := range bytes.Lines(tail) {
		if !bytes.Contains(text, kind) { // decoding every line would be slow
			continue
		}
		r, err := decode(text)
		if end, ok := r.Event.(*event.JobEnd); ok && err == nil {
			s.Jobs.Add(end.Outcome)
		}
	}
	return err
}
