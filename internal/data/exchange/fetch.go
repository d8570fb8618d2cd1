package exchange

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/shuffle"
)

const (
	// maxRequests bounds the connections that one fetch uses at a time.
	maxRequests = 16
	// A page is never small, however many holders there are. What does not fit in memory waits on disk.
	minPage, maxPage   = 2 << 20, 4 << 20
	minChunk, maxChunk = 4 << 10, 32 << 10
	// A holder lags if the reader is waiting for a request to it that is this old.
	lagLimit = time.Second
)

// fetch brings a range of a shuffle from all its holders at once, and merges their frames for one reader at a time.
//
// It asks each holder for a page, and for another when the reader has begun the last. While the reader waits for
// a holder that lags, the others send all that they have, so that the delay is not added to their time.
type fetch struct {
	peers     *Peers
	directory *shuffle.Directory
	ctx       context.Context
	cancel    context.CancelCauseFunc
	requests  *semaphore.Weighted
	backlog   backlog
	pageSize  int64
	chunkSize int

	// These belong to the reader.
	frames shuffle.Cursor
	left   shuffle.Range
	local  *shuffle.Reader
	expiry *time.Timer

	sources []*source
	mu      sync.Mutex // guards lagging, and the queues of the sources
	lagging bool
}

func (p *Peers) startFetch(d *shuffle.Directory, r shuffle.Range) *fetch {
	holders := d.Holders(r)
	share := p.MaxInFlight / int64(2*max(len(holders), 1))
	f := &fetch{
		peers: p, directory: d, left: r, requests: semaphore.NewWeighted(maxRequests), backlog: backlog{peers: p},
		pageSize: min(max(share, minPage), maxPage), chunkSize: int(min(max(share, minChunk), maxChunk)),
	}
	if p.PageSize > 0 {
		f.pageSize = p.PageSize
	}
	f.ctx, f.cancel = context.WithCancelCause(context.Background())

	cursors := make([]shuffle.Cursor, len(holders))
	for i, h := range holders {
		if h.Executor == p.Self {
			cursors[i] = f.readLocal(h)
			continue
		}
		s := newSource(f, h)
		cursors[i], f.sources = s, append(f.sources, s)
	}
	f.frames = shuffle.Merge(cursors)
	for i := range f.sources {
		// Readers start at different holders, or all would ask the same few first.
		go f.sources[(i+int(r.From.Reducer))%len(f.sources)].run(r)
	}
	return f
}

func (f *fetch) readLocal(h *shuffle.Holder) shuffle.Cursor {
	selection, err := f.peers.Local.Select(f.directory.Shuffle, h.Fingerprint, h.Attempts)
	if err != nil {
		return failedCursor{f.left.From, f.directory.Blame(h, err)}
	}
	f.local = selection.Read(f.left)
	return localCursor{f.local, f.directory, h}
}

func (f *fetch) setLagging(lagging bool) {
	f.mu.Lock()
	f.lagging = lagging
	f.mu.Unlock()
	if lagging {
		for _, s := range f.sources {
			s.wanted.Notify()
		}
	}
}

func (f *fetch) close() {
	f.cancel(nil)
	f.backlog.close()
	if f.local != nil {
		f.local.Close()
	}
}

// localCursor reads this executor's own output, and blames it as it would another's.
type localCursor struct {
	*shuffle.Reader
	directory *shuffle.Directory
	holder    *shuffle.Holder
}

func (c localCursor) Take() (frame.Frame, error) {
	f, err := c.Reader.Take()
	if err != nil {
		return nil, c.directory.Blame(c.holder, err)
	}
	return f, nil
}

type failedCursor struct {
	at  shuffle.Position
	err error
}

func (c failedCursor) At() shuffle.Position       { return c.at }
func (c failedCursor) Take() (frame.Frame, error) { return nil, c.err }
