package status

import (
	"cmp"
	"slices"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
)

// Usage is the room that cached blocks take.
type Usage struct {
	Blocks                 int
	MemoryBytes, DiskBytes int64
}

// Add counts n blocks like b. A negative n takes them away.
func (u *Usage) Add(b Block, n int) {
	u.Blocks += n
	u.MemoryBytes += int64(n) * b.MemoryBytes
	u.DiskBytes += int64(n) * b.DiskBytes
}

// Block is one executor's copy of a cached partition.
type Block struct {
	Partition              int
	Executor               task.ExecutorID
	MemoryBytes, DiskBytes int64
}

// CachedRDD is an RDD with at least one partition in the cache.
type CachedRDD struct {
	event.RDD
	// Cached counts partitions, where Blocks counts their copies.
	Cached int
	Usage
}

type cachedRDD struct {
	CachedRDD
	partitions map[int][]Block
}

// CachedRDDs returns the cached RDDs in order of id.
func (s *Store) CachedRDDs() []CachedRDD {
	s.mu.Lock()
	rdds := make([]CachedRDD, 0, len(s.cached))
	for _, c := range s.cached {
		rdds = append(rdds, c.CachedRDD)
	}
	s.mu.Unlock()
	slices.SortFunc(rdds, func(a, b CachedRDD) int { return cmp.Compare(a.ID, b.ID) })
	return rdds
}

// Blocks returns a cached RDD and its blocks in order of partition. It has none if it is not cached.
func (s *Store) Blocks(id task.RDDID) (rdd CachedRDD, blocks []Block) {
	s.mu.Lock()
	if c := s.cached[id]; c != nil {
		rdd = c.CachedRDD
		for _, copies := range c.partitions {
			blocks = append(blocks, copies...)
		}
	}
	s.mu.Unlock()
	slices.SortFunc(blocks, func(a, b Block) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), CompareExecutors(a.Executor, b.Executor))
	})
	return rdd, blocks
}

// UsageByExecutor sums blocks for each executor that holds some.
func UsageByExecutor(blocks []Block) map[task.ExecutorID]Usage {
	usage := map[task.ExecutorID]Usage{}
	for _, b := range blocks {
		u := usage[b.Executor]
		u.Add(b, 1)
		usage[b.Executor] = u
	}
	return usage
}

func (s *Store) storeBlock(e *event.BlockStored) {
	executor := s.executors[e.Executor]
	if executor == nil || executor.Ended() {
		return
	}
	c := s.cached[e.RDD]
	if c == nil {
		c = &cachedRDD{CachedRDD{RDD: s.describe(e.RDD)}, map[int][]Block{}}
	}
	s.dropBlock(e.RDD, e.Partition, e.Executor)
	s.cached[e.RDD] = c
	b := Block{e.Partition, e.Executor, e.MemoryBytes, e.DiskBytes}
	c.partitions[b.Partition] = append(c.partitions[b.Partition], b)
	c.Cached = len(c.partitions)
	c.Add(b, 1)
	executor.Add(b, 1)
}

// describe returns an RDD as the latest stage that has it knows it.
func (s *Store) describe(id task.RDDID) event.RDD {
	if c, ok := s.computedBy[id]; ok && c.persisted {
		return c.by.Graph.Node(id).RDD
	}
	found, newest := event.RDD{ID: id, Operation: "RDD"}, task.StageID(-1)
	for _, st := range s.stages {
		if n := st.latest().Graph.Node(id); n != nil && st.id > newest {
			found, newest = n.RDD, st.id
		}
	}
	return found
}

func (s *Store) dropBlock(id task.RDDID, partition int, executor task.ExecutorID) {
	c := s.cached[id]
	if c == nil {
		return
	}
	copies := c.partitions[partition]
	i := slices.IndexFunc(copies, func(b Block) bool { return b.Executor == executor })
	if i < 0 {
		return
	}
	c.Add(copies[i], -1)
	s.executors[executor].Add(copies[i], -1)
	if c.partitions[partition] = slices.Delete(copies, i, i+1); len(copies) == 1 {
		delete(c.partitions, partition)
	}
	if c.Cached = len(c.partitions); c.Cached == 0 {
		delete(s.cached, id)
	}
}

func (s *Store) unpersist(id task.RDDID) {
	delete(s.computedBy, id) // computing it again is the user's choice
	c := s.cached[id]
	if c == nil {
		return
	}
	for _, copies := range c.partitions {
		for _, b := range copies {
			s.executors[b.Executor].Add(b, -1)
		}
	}
	delete(s.cached, id)
}
