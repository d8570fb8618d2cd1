package exchange

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/rpc"
	"github.com/hibana-go/hibana/internal/sys/scratch"
)

// run fetches a range from the source's holder, and then tells the reader how that ended.
func (s *source) run(r shuffle.Range) {
	f := s.fetch
	err := f.peers.with(f.ctx, s.holder.Executor, func(ctx context.Context, address string) error {
		return s.fetchPages(ctx, address, pageRequest{
			Shuffle: f.directory.Shuffle, Fingerprint: s.holder.Fingerprint, Range: r, Limit: f.pageSize, Codec: f.peers.codecFor(address),
		})
	})
	_, ownFault := errors.AsType[backlogError](err)
	switch {
	case err == nil:
		err = errAllSent
	case f.ctx.Err() != nil:
		err = context.Cause(f.ctx)
	case !ownFault:
		err = f.directory.Blame(s.holder, err)
	}
	s.update(func() { s.ended = err })
}

func (s *source) fetchPages(ctx context.Context, address string, next pageRequest) error {
	f, p := s.fetch, s.fetch.peers
	for failures := 0; next.Range.From.Before(next.Range.To); {
		if err := s.awaitDemand(ctx); err != nil {
			return err
		}
		if f.requests.Acquire(ctx, 1) != nil {
			return context.Cause(ctx)
		}
		began, from := time.Now(), next.Range.From
		s.update(func() { s.asked = began })
		err := s.fetchPage(ctx, address, &next)
		f.requests.Release(1)

		refusal, refused := errors.AsType[*rpc.StatusError](err)
		_, ownFault := errors.AsType[backlogError](err)
		if next.Range.From != from {
			failures = 0
		}
		switch {
		case err == nil:
			next.Attempts = nil
			s.update(func() { s.asked = time.Time{} })
		case refused && refusal.Code == http.StatusPreconditionRequired && next.Attempts == nil:
			next.Attempts = s.holder.Attempts
		case refused, ownFault, failures == p.Retries, time.Since(began) >= p.Patience:
			return err
		default:
			// The first failure may only be a connection that went stale while it was idle.
			select {
			case <-time.After(time.Duration(min(failures, 1)) * p.RetryWait):
			case <-ctx.Done():
				return context.Cause(ctx)
			}
			failures++
		}
	}
	return nil
}

// pageBuffers are what a request needs while it is in flight.
type pageBuffers struct {
	reader  *bufio.Reader
	entries []byte
}

var pageBufferPool = sync.Pool{New: func() any { return &pageBuffers{reader: bufio.NewReaderSize(nil, 16<<10)} }}

// fetchPage queues the frames of one response, and moves the request past them even if it fails.
func (s *source) fetchPage(ctx context.Context, address string, next *pageRequest) error {
	p := s.fetch.peers
	encoded, _ := codec.For[pageRequest]().Append(nil, next) // plain data
	body, err := scratch.OutlastShortage(func() (io.ReadCloser, error) {
		return p.Client.Stream(ctx, p.Patience, http.MethodPost, address, shufflePath, bytes.NewReader(encoded))
	})
	if err != nil {
		return err
	}
	defer body.Close()
	b := pageBufferPool.Get().(*pageBuffers)
	b.reader.Reset(body)
	defer func() {
		b.reader.Reset(nil)
		if cap(b.entries) > 4*maxChunk {
			b.entries = nil
		}
		pageBufferPool.Put(b)
	}()
	for more := true; more; {
		var reached shuffle.Position
		reached, more, err = b.readChunk(next.Range.From, s.fetch.chunkSize)
		if len(b.entries) > 0 {
			if err := s.enqueue(b.entries); err != nil {
				return err
			}
		}
		next.Range.From = reached
	}
	if err == nil {
		_, _ = b.reader.ReadByte() // a connection is used again only if its response was read to the end
	}
	return err
}

// readChunk reads entries that start at a position, until they have about size bytes or the response ends.
// It returns the position that follows them, and whether the response goes on.
func (b *pageBuffers) readChunk(at shuffle.Position, size int) (_ shuffle.Position, more bool, _ error) {
	for b.entries = b.entries[:0]; len(b.entries) < size*3/4; {
		header, err := readEntryHeader(b.reader)
		if err == nil && header.at.Before(at) {
			err = errMalformed
		}
		if err != nil {
			return at, false, cutShort(err)
		}
		whole := len(b.entries)
		b.entries = slices.Grow(header.append(b.entries), header.size)
		content := b.entries[len(b.entries):][:header.size]
		_, err = io.ReadFull(b.reader, content)
		if err == nil && header.kind == frameEntry {
			b.entries, at = b.entries[:len(b.entries)+header.size], header.at.Next()
			continue
		}
		switch b.entries = b.entries[:whole]; {
		case err != nil:
			return at, false, cutShort(err)
		case header.kind == shortageEntry:
			return at, false, fmt.Errorf("%w: %s", scratch.ErrShortage, content)
		case header.kind == lostEntry:
			return at, false, &rpc.StatusError{Code: http.StatusGone, Message: string(content)}
		}
		return header.at, false, nil
	}
	return at, true, nil
}

// cutShort names the end of a response that had more to come.
func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
