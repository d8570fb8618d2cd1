package block

import (
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/sys/scratch"
	"github.com/hibana-go/hibana/internal/task"
)

// Writer fills a block, which no reader sees before Publish.
type Writer struct {
	store   *Store
	id      task.BlockID
	level   Level
	account memory.Account
	spool   *frame.Spool // nil once published or given up
}

// NewWriter starts a block. The caller publishes or aborts it.
func (s *Store) NewWriter(id task.BlockID, level Level) *Writer {
	return &Writer{store: s, id: id, level: level, account: s.budget.Account(id.RDD), spool: frame.NewSpool(scratch.Pick(s.dirs, id.Partition))}
}

// Active reports whether the block is still being kept: one that may only be in memory is given up when it does not fit.
func (w *Writer) Active() bool { return w.spool != nil }

// Add appends a frame, which the block keeps.
func (w *Writer) Add(f frame.Frame) error {
	if !w.Active() {
		return nil
	}
	if err := w.spool.Add(f); err != nil || w.spool.Spilled() {
		return err
	}
	if w.level != DiskOnly && w.account.Grow(w.spool.Size()) {
		return nil
	}
	if w.level == MemoryOnly {
		w.Abort()
		return nil
	}
	defer w.account.Release()
	return w.spool.Spill()
}

// Finish ends the writing.
func (w *Writer) Finish() error {
	if !w.Active() {
		return nil
	}
	return w.spool.Finish()
}

// Abort gives the block up, unless it is published.
func (w *Writer) Abort() {
	if w.Active() {
		w.spool.RemoveFile()
		w.account.Release()
		w.spool = nil
	}
}

// Publish shows a finished block to readers, and returns its status. If the store already has one, that stays.
func (w *Writer) Publish() Status {
	defer w.Abort()
	s, id, level := w.store, w.id, w.level
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.rdds[id.RDD][id.Partition]; e != nil || !w.Active() {
		return e.status(id)
	}
	s.published++
	e := &entry{spool: w.spool, version: s.published}
	w.spool = nil
	if !e.spool.Spilled() {
		e.lease = w.account.Keep(e.spool.Size()+overhead, func() { s.evict(id, e, level) })
	}
	if s.rdds[id.RDD] == nil {
		s.rdds[id.RDD] = map[int]*entry{}
	}
	s.rdds[id.RDD][id.Partition] = e
	return e.status(id)
}
