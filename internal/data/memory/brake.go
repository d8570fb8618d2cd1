package memory

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

// The garbage collector's limit is soft. When many tasks allocate quickly, or the machine is short of processors,
// it falls behind, and the heap can grow to several times the limit within one cycle. The brake holds
// the tasks up at that point until a cycle has finished.

// processBrake has no limit, and so does nothing, until [LimitProcess] is called.
var processBrake = brake{heap: readHeap, collect: runtime.GC}

type brake struct {
	// heap returns the bytes of all objects, and of those that the last cycle found live.
	heap    func() (objects, live int64)
	collect func()

	limit atomic.Int64
	// unchecked counts what tasks have allocated since the heap was last looked at.
	unchecked atomic.Int64

	mu sync.Mutex
	// survived is what was live after the brake's last collection.
	survived int64
}

// allocated tells of new memory. It waits for the collector if the heap has passed the limit.
func (b *brake) allocated(bytes int64) {
	const checksPerLimit = 64
	limit := b.limit.Load()
	if limit == 0 || b.unchecked.Add(bytes) < limit/checksPerLimit {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.unchecked.Load() < limit/checksPerLimit { // another task has just looked
		return
	}
	// Where user code keeps more than the limit, collecting again and again would only slow it down.
	objects, live := b.heap()
	if kept := min(live, b.survived); objects > max(limit, kept+kept/4) {
		b.collect()
		_, b.survived = b.heap()
	}
	b.unchecked.Store(0)
}

func readHeap() (objects, live int64) {
	samples := [...]metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples[:])
	return int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64())
}
