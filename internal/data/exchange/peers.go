// Package exchange moves shuffle output and cached blocks between executors. Both travel as the
// frames that were written, so the reader's check covers the holder's disk as well as the network.
package exchange

import (
	"context"
	"errors"
	"io"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/task"
)

// Peers is one executor's way to the others. Set its exported fields before use.
type Peers struct {
	Client Client
	// Self is this executor, whose map output is read from Local.
	Self  task.ExecutorID
	Local *shuffle.Store
	// Patience is how long a peer may stay silent.
	Patience time.Duration
	// Retries and RetryWait apply to a shuffle fetch whose connection fails.
	Retries   int
	RetryWait time.Duration
	// MaxInFlight bounds the memory of what one reader of a shuffle has fetched but not read.
	// MaxInFlightTotal, unless it is zero, does so for all readers together.
	MaxInFlight, MaxInFlightTotal int64
	// Codec compresses the frames that come from other machines, or from any peer if CompressNearby is set.
	Codec          frame.Codec
	CompressNearby bool
	// PageSize, unless it is zero, replaces the size that suits the number of holders.
	PageSize int64

	inFlight atomic.Int64

	mu     sync.Mutex
	peers  map[task.ExecutorID]*peer
	parked []*fetch // oldest first
}

// Client makes requests of peers. It is an *rpc.Client, except in a simulation.
type Client interface {
	Stream(ctx context.Context, patience time.Duration, method, address, path string, body io.Reader) (io.ReadCloser, error)
}

// codecFor spares a peer on the loopback interface the work of compressing, which would cost more than it saves.
func (p *Peers) codecFor(address string) frame.Codec {
	if parsed, err := netip.ParseAddrPort(address); err == nil && parsed.Addr().IsLoopback() && !p.CompressNearby {
		return frame.Uncompressed
	}
	return p.Codec
}

type peer struct {
	address string
	alive   context.Context
	lose    context.CancelFunc
}

var errLost = errors.New("the executor was lost")

// Add introduces a peer.
func (p *Peers) Add(id task.ExecutorID, address string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.peers == nil {
		p.peers = map[task.ExecutorID]*peer{}
	}
	alive, lose := context.WithCancel(context.Background())
	p.peers[id] = &peer{address, alive, lose}
}

// Remove fails every transfer from a peer, running or to come.
func (p *Peers) Remove(id task.ExecutorID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if lost := p.peers[id]; lost != nil {
		lost.lose()
		delete(p.peers, id)
	}
}

// IsLost reports whether an executor is neither this one nor a peer.
func (p *Peers) IsLost(id task.ExecutorID) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return id != p.Self && p.peers[id] == nil
}

// with calls use with a peer's address, and a context that also ends when the peer is removed.
func (p *Peers) with(ctx context.Context, id task.ExecutorID, use func(ctx context.Context, address string) error) error {
	p.mu.Lock()
	found := p.peers[id]
	p.mu.Unlock()
	if found == nil {
		return errLost
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(found.alive, func() { cancel(errLost) })()
	return use(ctx, found.address)
}
