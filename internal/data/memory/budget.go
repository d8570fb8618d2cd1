// Package memory holds the one budget that shuffle buffers, map output and the cache share.
package memory

import (
	"container/list"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/hibana-go/hibana/internal/task"
)

// Budget counts bytes. Working memory is always granted, at the cost of what is merely kept,
// so that what a task computes never depends on what other tasks hold.
type Budget struct {
	*pool
	turn turn // used only in the view of one task
}

// pool is what the views of a budget have in common.
type pool struct {
	mu    sync.Mutex
	limit int64
	used  int64
	kept  list.List // of *Lease, least recently used first
	turns turns
}

// NewBudget returns a budget of limit bytes.
func NewBudget(limit int64) *Budget {
	return &Budget{pool: &pool{limit: limit, turns: turns{room: semaphore.NewWeighted(limit), patience: patience}}}
}

// Limit returns the budget's size.
func (b *Budget) Limit() int64 { return b.limit }

// Used returns the bytes reserved or kept.
func (b *Budget) Used() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used
}

// reserve evicts to make room for n more bytes, and reports whether they fit. They are counted either way.
// Blocks of the RDD spared are left alone: a scan that evicted its own earlier partitions would never hit.
func (b *Budget) reserve(n int64, spared task.RDDID) bool {
	b.mu.Lock()
	b.used += n
	var victims []*Lease
	for e := b.kept.Front(); e != nil && b.used > b.limit; {
		lease := e.Value.(*Lease)
		e = e.Next()
		if spared == 0 || lease.rdd != spared {
			lease.end()
			victims = append(victims, lease)
		}
	}
	fits := b.used <= b.limit
	b.mu.Unlock()
	for _, lease := range victims {
		lease.evict()
	}
	return fits
}

func (b *Budget) release(n int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used -= n
}

// Account is the memory of one buffer. One goroutine uses it.
type Account struct {
	budget *Budget
	rdd    task.RDDID
	held   int64
}

// Account opens an empty account. rdd is the RDD whose block the buffer will become, or zero.
func (b *Budget) Account(rdd task.RDDID) Account { return Account{budget: b, rdd: rdd} }

// Grow raises the account to at least n bytes. It reports false if that took the budget over its limit.
// It may wait for the task's turn.
func (a *Account) Grow(n int64) bool {
	if n <= a.held {
		return true
	}
	more := n + n/16 - a.held // in steps, to keep off the lock
	a.held += more
	a.budget.addWorking(more)
	return a.budget.reserve(more, a.rdd)
}

// Release empties the account. It may grow again.
func (a *Account) Release() {
	if a.held > 0 {
		a.budget.addWorking(-a.held)
		a.budget.release(a.held)
		a.held = 0
	}
}

// Keep empties the account into a lease of n bytes. When the budget needs them it calls evict,
// once, on the goroutine that asked and with no lock held.
func (a *Account) Keep(n int64, evict func()) *Lease {
	b := a.budget
	b.addWorking(-a.held)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used += n - a.held
	a.held = 0
	lease := &Lease{budget: b.pool, rdd: a.rdd, size: n, evict: evict}
	lease.place = b.kept.PushBack(lease)
	return lease
}

// Lease is memory that may be taken back.
type Lease struct {
	budget *pool
	rdd    task.RDDID
	size   int64
	evict  func()
	place  *list.Element // nil once ended
}

// Touch makes the lease the last to be evicted.
func (l *Lease) Touch() {
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	if l.place != nil {
		l.budget.kept.MoveToBack(l.place)
	}
}

// Renew takes up again a lease whose eviction has failed. It evicts nothing, even if the budget is then exceeded.
func (l *Lease) Renew() {
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	if l.place == nil {
		l.budget.used += l.size
		l.place = l.budget.kept.PushBack(l)
	}
}

// Cancel gives the memory back without an eviction.
func (l *Lease) Cancel() {
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	if l.place != nil {
		l.end()
	}
}

func (l *Lease) end() {
	l.budget.kept.Remove(l.place)
	l.budget.used -= l.size
	l.place = nil
}
