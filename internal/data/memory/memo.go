package memory

import (
	"context"
	"sync"

	"github.com/hibana-go/hibana/internal/task"
)

// Memo keeps values that are costly to make again, such as the index of a join, so that tasks can share them.
// A value counts as working memory while a task uses it. Afterwards it is the first thing that the budget takes back.
type Memo struct {
	budget *Budget

	mu      sync.Mutex
	entries map[Origin]map[MemoKey]*memoEntry
}

// Origin is the RDD or the shuffle from which a value was made. The other is zero.
type Origin struct {
	RDD     task.RDDID
	Shuffle task.ShuffleID
}

// MemoKey names a value.
type MemoKey struct {
	Origin
	Partition int
	// Version differs if the origin's records may have changed.
	Version uint64
	// Use tells apart the values that are made from the same records.
	Use string
}

type memoEntry struct {
	made    chan struct{} // closed when the maker returns or panics
	isMade  bool
	value   any
	size    int64
	users   int
	account Account // holds the size while there are users
	lease   *Lease  // holds it while there are none
}

// memoOverhead is the memory of an entry besides its value.
const memoOverhead = 512

// NewMemo returns an empty memo.
func (b *Budget) NewMemo() *Memo {
	return &Memo{budget: b, entries: map[Origin]map[MemoKey]*memoEntry{}}
}

// Get returns the value of a key, and a function to call when done with it. If there is none it calls build, which
// returns the value and its size. Others who want the same key wait meanwhile, and try themselves if build panics.
func (m *Memo) Get(ctx context.Context, key MemoKey, build func() (any, int64)) (value any, done func(), err error) {
	for {
		e, isNew := m.enter(key)
		done := func() { m.leave(key, e) }
		if isNew {
			m.make(key, e, build)
			return e.value, done, nil
		}
		select {
		case <-e.made:
			if e.isMade {
				return e.value, done, nil
			}
		case <-ctx.Done():
			done()
			return nil, nil, ctx.Err()
		}
	}
}

func (m *Memo) enter(key MemoKey) (e *memoEntry, isNew bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e = m.entries[key.Origin][key]; e == nil {
		if m.entries[key.Origin] == nil {
			m.entries[key.Origin] = map[MemoKey]*memoEntry{}
		}
		e, isNew = &memoEntry{made: make(chan struct{}), account: m.budget.Account(0)}, true
		m.entries[key.Origin][key] = e
	}
	e.users++
	if e.lease != nil {
		e.account.resume(e.lease)
		e.lease = nil
	}
	return e, isNew
}

func (m *Memo) make(key MemoKey, e *memoEntry, build func() (any, int64)) {
	defer close(e.made)
	defer func() {
		if !e.isMade {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.remove(key, e)
		}
	}()
	e.value, e.size = build()
	e.size += memoOverhead
	e.account.Grow(e.size)
	e.isMade = true
}

func (m *Memo) leave(key MemoKey, e *memoEntry) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e.users--
	switch {
	case e.users > 0:
	case m.entries[key.Origin][key] != e:
		e.account.Release()
	default:
		e.lease = e.account.Keep(e.size, func() { m.evict(key, e) })
		e.lease.evictFirst()
	}
}

func (m *Memo) evict(key MemoKey, e *memoEntry) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e.users == 0 { // or else a task took it up again just in time
		m.remove(key, e)
	}
}

// Forget drops all that was made from an origin. Tasks that are using a value may finish with it.
func (m *Memo) Forget(origin Origin) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for key, e := range m.entries[origin] {
		m.remove(key, e)
	}
}

func (m *Memo) remove(key MemoKey, e *memoEntry) {
	entries := m.entries[key.Origin]
	if entries[key] != e {
		return
	}
	delete(entries, key)
	if len(entries) == 0 {
		delete(m.entries, key.Origin)
	}
	if e.lease != nil {
		e.lease.Cancel()
	}
}

// resume turns a lease back into the memory of an empty account, and evicts nothing.
func (a *Account) resume(l *Lease) {
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	if l.place != nil {
		l.end()
	}
	a.held = l.size
	a.budget.used += l.size
}

func (l *Lease) evictFirst() {
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	if l.place != nil {
		l.budget.kept.MoveToFront(l.place)
	}
}
