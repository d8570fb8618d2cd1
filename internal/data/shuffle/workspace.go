// Package shuffle moves keyed records from map tasks to reducers, and combines, groups, sorts and
// joins them in bounded memory.
//
// The core works on bytes: a record is a key in the order-preserving encoding and an encoded value.
// Decoded records are [codec.Values]; only the loop that calls a combiner is generic.
// Failures unwind through the [task.Attempt].
package shuffle

import (
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/task"
)

// Workspace is what an attempt lends to its shuffle buffers.
type Workspace struct {
	*task.Attempt
	Budget *memory.Budget
	Limits memory.Limits
	Dir    string

	Compression Compression
}

func (w *Workspace) createFile(pattern string) *frame.File {
	file, err := frame.CreateFile(w.Dir, pattern)
	w.Must(err)
	return file
}

// Spool is a [frame.Spool] that spills at the workspace's limit.
type Spool struct {
	*frame.Spool
	work    *Workspace
	account memory.Account
}

// NewSpool returns an empty spool. The caller resets it when done.
func (w *Workspace) NewSpool() *Spool { return &Spool{frame.NewSpool(w.Dir), w, w.Budget.Account(0)} }

// Add appends a frame, which the spool keeps.
func (s *Spool) Add(f frame.Frame) error {
	if err := s.Spool.Add(f); err != nil {
		return err
	}
	switch {
	case s.Spilled():
		s.work.Metrics.SpilledBytes += int64(len(f))
	case s.Size() > s.limit():
		s.work.Metrics.SpilledBytes += s.Size()
		s.account.Release()
		return s.Spill()
	default:
		s.account.Grow(s.Size())
	}
	return nil
}

// limit is lower in a task whose other buffers hold much, as those of one with many spools may.
func (s *Spool) limit() int64 {
	buffer := s.work.Limits.Buffer
	if s.work.Budget.Working()-s.Size() > buffer/2 {
		return buffer / 16
	}
	return buffer / 2
}

// Reset empties the spool.
func (s *Spool) Reset() {
	s.Spool.Reset()
	s.account.Release()
}
