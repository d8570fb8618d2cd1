package yarn

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/hadoop/yarnrpc"
)

// Sizes in MiB.
const (
	defaultExecutorMemory  = 1024
	defaultAppMasterMemory = 256
	appMasterHeap          = 64
	leastOverhead          = 384
	// reservedPerProcess is address space that a Go process maps and never uses, but that YARN counts as
	// virtual memory: 1,200 for the runtime, and the rest for the threads and arenas of a C library.
	reservedPerProcess = 2048
)

// role is what a container is for, with the settings that size it.
type role struct{ name, memorySettings, coresSetting string }

var (
	executorRole  = role{"an executor", conf.ExecutorMemory.Name + " + " + conf.ExecutorMemoryOverhead.Name, conf.ExecutorCores.Name}
	driverRole    = role{"the driver", conf.DriverMemory.Name + " + " + conf.DriverMemoryOverhead.Name, conf.DriverCores.Name}
	appMasterRole = role{"the ApplicationMaster", conf.AppMasterMemory.Name, ""}
)

// check refuses a container that YARN would never grant.
func (r role) check(size, largest yarnrpc.Resource) error {
	if largest.Memory > 0 && size.Memory > largest.Memory {
		return fmt.Errorf("%s needs %d MiB (%s), but YARN's largest container has %d MiB (yarn.scheduler.maximum-allocation-mb)",
			r.name, size.Memory, r.memorySettings, largest.Memory)
	}
	if largest.VirtualCores > 0 && size.VirtualCores > largest.VirtualCores {
		return fmt.Errorf("%s needs %d cores (%s), but YARN's largest container has %d (yarn.scheduler.maximum-allocation-vcores)",
			r.name, size.VirtualCores, r.coresSetting, largest.VirtualCores)
	}
	return nil
}

// sizer turns settings into the sizes of containers.
type sizer struct {
	config   *hadoop.Config
	settings conf.Values
}

func mebibytes(bytes int64) int64 { return (bytes + 1<<20 - 1) >> 20 }

func virtualCores(n int) int32 { return int32(min(max(n, 1), math.MaxInt32)) }

func (s sizer) executor(memory int64, cores int) yarnrpc.Resource {
	heap := cmp.Or(mebibytes(memory), defaultExecutorMemory)
	return yarnrpc.Resource{Memory: s.withOverhead(heap, conf.ExecutorMemoryOverhead, 1), VirtualCores: virtualCores(cores)}
}

// driver sizes the container that the ApplicationMaster shares with the driver.
func (s sizer) driver() yarnrpc.Resource {
	memory := s.withOverhead(mebibytes(conf.DriverMemory.Get(s.settings)), conf.DriverMemoryOverhead, 2)
	return yarnrpc.Resource{Memory: memory, VirtualCores: virtualCores(conf.DriverCores.Get(s.settings))}
}

func (s sizer) appMaster() yarnrpc.Resource {
	usual := max(defaultAppMasterMemory, s.virtualFloor(appMasterHeap, 1))
	return yarnrpc.Resource{Memory: cmp.Or(mebibytes(conf.AppMasterMemory.Get(s.settings)), usual), VirtualCores: 1}
}

func (s sizer) withOverhead(heap int64, overhead conf.Setting[int64], processes int64) int64 {
	if overhead.IsSet(s.settings) {
		return heap + mebibytes(overhead.Get(s.settings))
	}
	return max(heap+max(heap/10, leastOverhead), s.virtualFloor(heap, processes))
}

// virtualFloor returns the smallest container that the NodeManagers' check of virtual memory lets live.
func (s sizer) virtualFloor(heap, processes int64) int64 {
	if strings.EqualFold(s.config.Get("yarn.nodemanager.vmem-check-enabled"), "false") {
		return 0
	}
	ratio, err := strconv.ParseFloat(s.config.Get("yarn.nodemanager.vmem-pmem-ratio"), 64)
	if err != nil || ratio < 1 {
		ratio = 2.1
	}
	mapped := heap + heap/2 // what a full heap hands back to the kernel keeps its addresses
	return int64(math.Ceil(float64(mapped+processes*reservedPerProcess) / ratio))
}
