package exchange

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/hibana-go/hibana/internal/sys/scratch"
)

// backlog holds what a fetch has received and its reader has not reached: in memory up to the limits of [Peers],
// and beyond them in a scratch file. A reader needs a little from every holder in turn, and a request
// is only efficient if it is large, so with hundreds of holders most of the backlog is in the file.
type backlog struct {
	peers *Peers

	mu       sync.Mutex
	inMemory int64
	file     *os.File
	fileSize int64
	inFile   int // chunks that have not been read back
	closed   bool
}

// chunk is some whole entries from one holder.
type chunk struct {
	content []byte // nil if they are in the file
	offset  int64
	size    int
}

// backlogError is a failure of the reader's own disk, for which no holder is to blame.
type backlogError struct{ error }

func (e backlogError) Unwrap() error { return e.error }

func backlogFailure(err error) error {
	if err == nil {
		return nil
	}
	return backlogError{fmt.Errorf("keeping fetched shuffle input on disk: %w", scratch.Explain(err))}
}

// put copies entries into the backlog.
func (b *backlog) put(entries []byte) (chunk, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	size, p := int64(len(entries)), b.peers
	if b.closed {
		return chunk{}, backlogFailure(context.Canceled)
	}
	if b.inMemory+size <= p.MaxInFlight && (p.MaxInFlightTotal == 0 || p.inFlight.Load()+size <= p.MaxInFlightTotal) {
		b.count(size)
		return chunk{content: bytes.Clone(entries), size: len(entries)}, nil
	}
	if b.file == nil {
		file, err := scratch.OutlastShortage(func() (*os.File, error) { return os.CreateTemp(p.Local.NextDir(), "fetched-*") })
		if err != nil {
			return chunk{}, backlogFailure(err)
		}
		b.file = file
	}
	c := chunk{offset: b.fileSize, size: len(entries)}
	b.fileSize, b.inFile = b.fileSize+size, b.inFile+1
	_, err := b.file.WriteAt(entries, c.offset)
	return c, backlogFailure(err)
}

// take returns the entries of a chunk, once. It is not called after close.
func (b *backlog) take(c chunk) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if c.content != nil {
		b.count(-int64(c.size))
		return c.content, nil
	}
	entries := make([]byte, c.size)
	_, err := b.file.ReadAt(entries, c.offset)
	b.inFile--
	if b.inFile == 0 {
		b.fileSize = 0 // so that the file's room is used again
	}
	return entries, backlogFailure(err)
}

func (b *backlog) count(bytes int64) {
	b.inMemory += bytes
	b.peers.inFlight.Add(bytes)
}

func (b *backlog) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.count(-b.inMemory)
	if b.file != nil {
		// What cannot be removed goes with the scratch folder.
		_ = b.file.Close()
		_ = os.Remove(b.file.Name())
	}
}
