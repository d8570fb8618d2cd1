package memory

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"

	"github.com/docker/go-units"
)

var pacing sync.Once

// LimitProcess tells the garbage collector the process's limit, and paces it. GOMEMLIMIT and GOGC each
// leave their half to the user.
func LimitProcess(limit int64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(heapLimit(limit))
		processBrake.limit.Store(heapLimit(limit))
	}
	if os.Getenv("GOGC") == "" {
		pacing.Do(func() { pace(defaultPercent) })
	}
}

// heapLimit is lower than a small limit. A process may take half as much again, and that half must have room
// for the program's code and for what the heap gains during a cycle.
func heapLimit(limit int64) int64 {
	const outsideHeap = 27 * units.MiB
	return limit - min(max(outsideHeap-limit/2, 0), limit*3/8)
}

// IsTight reports whether the heap has grown enough for it to matter what strings pin. The answer depends on timing,
// so it may decide only whether something is copied.
func (b *Budget) IsTight() bool {
	goal := [1]metrics.Sample{{Name: "/gc/heap/goal:bytes"}}
	metrics.Read(goal[:])
	return goal[0].Value.Uint64() > uint64(b.limit/2)
}

// pace sets the collector's percentage after each cycle.
func pace(current int) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}}
	metrics.Read(samples)
	percent := gcPercent(samples[0].Value.Uint64(), samples[1].Value.Uint64())
	if percent != current { // the call stops the world
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*byte), pace, percent)
}

const defaultPercent = 100

// gcPercent says how far the heap may outgrow its live bytes. The default lets it double, because marking
// takes time in proportion to the heap. But frames and tables hold no pointers and cost almost nothing to
// mark, while each new page costs a fault. So the room follows what is scanned.
// A small heap may triple, or a job of many short tasks would be collected all the time.
func gcPercent(live, scanned uint64) int {
	room := max(8*scanned, 64*units.MiB)
	most := min(max(100*32*units.MiB/(live+1), defaultPercent), 2*defaultPercent)
	return int(min(max(100*room/(live+1), 20), most)) / 10 * 10
}
