package memory

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
)

// countingMemo makes each value the number of builds so far.
type countingMemo struct {
	*Memo
	builds atomic.Int64
}

func (m *countingMemo) get(t *testing.T, key MemoKey) (int64, func()) {
	value, done, err := m.Get(t.Context(), key, func() (any, int64) { return m.builds.Add(1), 10_000 })
	if err != nil {
		t.Error(err)
	}
	return value.(int64), done
}

func TestMemoMakesAValueOnceForAllItsUsers(t *testing.T) {
	b := NewBudget(1 << 20)
	m, key := &countingMemo{Memo: b.NewMemo()}, MemoKey{Origin: Origin{RDD: 1}}
	var users sync.WaitGroup
	for range 16 {
		users.Go(func() {
			_, done := m.get(t, key)
			done()
		})
	}
	users.Wait()
	if m.builds.Load() != 1 || b.Used() != 10_000+memoOverhead {
		t.Errorf("%d builds hold %d bytes", m.builds.Load(), b.Used())
	}

	_, done := m.get(t, key)
	m.Forget(key.Origin)
	if b.Used() == 0 {
		t.Error("a value in use stopped counting")
	}
	done()
	if b.Used() != 0 || len(m.entries) != 0 {
		t.Errorf("Forget left %d bytes and %d origins", b.Used(), len(m.entries))
	}
}

func TestMemoGivesWayBeforeTheCacheUnlessItIsInUse(t *testing.T) {
	b := NewBudget(30_000)
	m, key := &countingMemo{Memo: b.NewMemo()}, MemoKey{Origin: Origin{Shuffle: 1}}
	block, work := b.Account(1), b.Account(0)
	blockEvicted := false
	block.Keep(10_000, func() { blockEvicted = true })
	_, done := m.get(t, key)
	done()

	work.Grow(15_000)
	work.Release()
	value, done := m.get(t, key)
	if value != 2 || blockEvicted {
		t.Errorf("the value is of build %d, and the block was evicted: %v", value, blockEvicted)
	}
	work.Grow(25_000)
	if again, _ := m.get(t, key); again != 2 || !blockEvicted {
		t.Errorf("in use, the value is of build %d, and the block was evicted: %v", again, blockEvicted)
	}
	done()
}

func TestMemoWaiterTakesOverFromAFailedBuildOrGivesUp(t *testing.T) {
	m, key := &countingMemo{Memo: NewBudget(1 << 20).NewMemo()}, MemoKey{}
	building, fail := make(chan struct{}), make(chan struct{})
	go func() {
		defer func() { _ = recover() }()
		_, _, _ = m.Get(t.Context(), key, func() (any, int64) {
			close(building)
			<-fail
			panic("the fetch failed")
		})
	}()
	<-building
	killed, kill := context.WithCancel(t.Context())
	kill()
	if _, _, err := m.Get(killed, key, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("a killed waiter got %v", err)
	}
	close(fail)
	if value, _ := m.get(t, key); value != 1 {
		t.Errorf("got %d", value)
	}
}
