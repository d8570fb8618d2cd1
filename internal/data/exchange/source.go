package exchange

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/sys/mailbox"
)

// source is the [shuffle.Cursor] over what one holder sends for a fetch. A goroutine of its own fills its queue.
type source struct {
	fetch  *fetch
	holder *shuffle.Holder
	// arrived wakes the reader, and wanted the goroutine.
	arrived, wanted mailbox.Signal

	// The fetch's lock guards these.
	queue  []chunk
	queued int64
	asked  time.Time // when the request in flight was made, if there is one
	ended  error     // errAllSent after the last frame

	// These belong to the reader. If size is not zero, entries starts with a frame of that size, whose position is at.
	at      shuffle.Position
	size    int
	entries []byte
}

var errAllSent = errors.New("the holder has sent all its frames")

func newSource(f *fetch, h *shuffle.Holder) *source {
	s := &source{fetch: f, holder: h, arrived: mailbox.NewSignal(), wanted: mailbox.NewSignal(), at: f.left.From}
	if first := shuffle.StartOf(int(s.at.Reducer), h.FirstMap); s.at.Before(first) {
		s.at = first
	}
	return s
}

func (s *source) At() shuffle.Position { return s.at }

func (s *source) Take() (f frame.Frame, err error) {
	if s.size > 0 {
		f, s.entries = s.entries[:s.size:s.size], s.entries[s.size:]
		if f.Check() != nil {
			return nil, s.fetch.directory.Blame(s.holder, frame.ErrCorrupt)
		}
	} else if s.entries, err = s.nextChunk(); err == errAllSent { //nolint:errorlint // it is never wrapped
		s.at = shuffle.End
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return f, s.moveOn()
}

// moveOn goes to the next frame of the chunk. At the chunk's end it does not wait for another.
func (s *source) moveOn() error {
	if len(s.entries) == 0 {
		s.at, s.size, s.entries = s.at.Next(), 0, nil
		return nil
	}
	rest := bytes.NewBuffer(s.entries)
	header, err := readEntryHeader(rest)
	if err != nil || header.size > rest.Len() {
		return backlogFailure(frame.ErrCorrupt)
	}
	s.at, s.size, s.entries = header.at, header.size, rest.Bytes()
	return nil
}

// nextChunk waits for the holder, and returns errAllSent once it has sent everything.
func (s *source) nextChunk() ([]byte, error) {
	f := s.fetch
	for lagging := false; ; {
		f.mu.Lock()
		if len(s.queue) > 0 {
			c := s.queue[0]
			s.queue[0], s.queue, s.queued = chunk{}, s.queue[1:], s.queued-int64(c.size)
			f.mu.Unlock()
			s.wanted.Notify()
			return f.backlog.take(c)
		}
		ended, asked := s.ended, s.asked
		f.mu.Unlock()
		if ended != nil {
			return nil, ended
		}
		if !lagging && !asked.IsZero() && time.Since(asked) >= lagLimit {
			lagging = true
			f.setLagging(true)
			defer f.setLagging(false)
		}
		select {
		case <-s.arrived:
		case <-time.After(lagLimit / 4):
		case <-f.ctx.Done():
			return nil, context.Cause(f.ctx)
		}
	}
}

// enqueue hands the reader some whole entries.
func (s *source) enqueue(entries []byte) error {
	c, err := s.fetch.backlog.put(entries)
	if err == nil {
		s.update(func() { s.queue, s.queued = append(s.queue, c), s.queued+int64(c.size) })
	}
	return err
}

func (s *source) update(change func()) {
	s.fetch.mu.Lock()
	change()
	s.fetch.mu.Unlock()
	s.arrived.Notify()
}

// awaitDemand returns once another page is worth asking for.
func (s *source) awaitDemand(ctx context.Context) error {
	for f := s.fetch; ; {
		f.mu.Lock()
		wanted := s.queued < f.pageSize || f.lagging
		f.mu.Unlock()
		if wanted {
			return nil
		}
		select {
		case <-s.wanted:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
