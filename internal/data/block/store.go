// Package block holds the cached partitions of one executor, as frames in memory or on disk.
package block

import (
	"sync"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/task"
)

// Level says where a block may be kept. Zero is nowhere.
type Level int

// The levels.
const (
	MemoryOnly Level = iota + 1
	MemoryAndDisk
	DiskOnly
)

// Storage is how an RDD is persisted.
type Storage struct {
	Level Level
	// Replicas is the number of executors that should hold each block.
	Replicas int
}

// Status is where a block is. If it takes no bytes anywhere, it is gone.
type Status struct {
	ID                     task.BlockID
	MemoryBytes, DiskBytes int64
}

// Gone reports whether the block is no longer held.
func (s Status) Gone() bool { return s.MemoryBytes+s.DiskBytes == 0 }

// Store holds blocks. It is safe for concurrent use.
type Store struct {
	budget  *memory.Budget
	dirs    []string
	evicted func(Status)

	mu        sync.Mutex
	rdds      map[task.RDDID]map[int]*entry
	published uint64 // how many blocks have been
}

// entry is replaced, not changed.
type entry struct {
	spool   *frame.Spool
	lease   *memory.Lease // nil on disk
	version uint64
}

// overhead is the memory of an entry besides its frames.
const overhead = 256

// NewStore returns an empty store whose files go in dirs. It calls evicted, with no lock held, for each
// block that it moves or drops of its own accord.
func NewStore(budget *memory.Budget, dirs []string, evicted func(Status)) *Store {
	return &Store{budget: budget, dirs: dirs, evicted: evicted, rdds: map[task.RDDID]map[int]*entry{}}
}

// Open returns a block's frames and their size, if the store has it.
func (s *Store) Open(id task.BlockID) (frames frame.Stream, size int64, ok bool) {
	e := s.use(id)
	if e == nil {
		return nil, 0, false
	}
	return e.spool.Frames(), e.spool.Size(), true
}

// Version returns a number that differs each time a block is computed, or zero if the store lacks it. It counts as a use.
func (s *Store) Version(id task.BlockID) uint64 {
	if e := s.use(id); e != nil {
		return e.version
	}
	return 0
}

// use returns a block's entry or nil, and makes it the last to be evicted.
func (s *Store) use(id task.BlockID) *entry {
	s.mu.Lock()
	e := s.rdds[id.RDD][id.Partition]
	s.mu.Unlock()
	if e != nil && e.lease != nil {
		e.lease.Touch()
	}
	return e
}

// Discard drops a block that could not be read.
func (s *Store) Discard(id task.BlockID) {
	s.mu.Lock()
	e := s.rdds[id.RDD][id.Partition]
	delete(s.rdds[id.RDD], id.Partition)
	s.mu.Unlock()
	if e != nil {
		e.free()
		s.evicted(Status{ID: id})
	}
}

// Remove drops every block of an RDD.
func (s *Store) Remove(rdd task.RDDID) {
	s.mu.Lock()
	entries := s.rdds[rdd]
	delete(s.rdds, rdd)
	s.mu.Unlock()
	for _, e := range entries {
		e.free()
	}
}

func (e *entry) free() {
	if e.lease != nil {
		e.lease.Cancel()
	}
	e.spool.RemoveFile()
}

func (e *entry) status(id task.BlockID) Status {
	switch {
	case e == nil:
		return Status{ID: id}
	case e.spool.Spilled():
		return Status{ID: id, DiskBytes: max(e.spool.Size(), 1)}
	}
	return Status{ID: id, MemoryBytes: e.spool.Size() + overhead}
}

func (s *Store) evict(id task.BlockID, old *entry, level Level) {
	var moved *entry
	if level != MemoryOnly { // an empty DiskOnly block starts in memory too
		// A block that the disk has no room for is recomputed, like one kept only in memory.
		if spool, err := old.spool.CopyToFile(); err == nil {
			moved = &entry{spool: spool, version: old.version}
		}
	}
	s.mu.Lock()
	current := s.rdds[id.RDD][id.Partition] == old
	if current && moved != nil {
		s.rdds[id.RDD][id.Partition] = moved
	} else if current {
		delete(s.rdds[id.RDD], id.Partition)
	}
	s.mu.Unlock()
	if current {
		s.evicted(moved.status(id))
	} else if moved != nil {
		moved.free()
	}
}
