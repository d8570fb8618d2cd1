package application

import (
	"cmp"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/data/memory"
)

// Sizes follow from the settings alone, so that results do not depend on which machines a cluster offers.

// assumedCores stands for the size of a standalone executor that takes all of its worker's.
const assumedCores = 8

// sizeExecutors returns the memory of each executor, and the sizes at which its tasks spill.
func sizeExecutors(settings conf.Values, master cluster.Master) (int64, memory.Limits) {
	limit := cmp.Or(conf.ExecutorMemory.Get(settings), master.Memory)
	cores := cmp.Or(master.Cores, conf.ExecutorCores.Get(settings))
	switch {
	case master.Kind == cluster.Local && limit == 0:
		limit = memory.DefaultLimit()
	case master.Kind == cluster.YARN || master.Kind == cluster.Kubernetes:
		cores = cmp.Or(cores, 1)
	}
	const clusterMemory = 1 << 30
	limit = cmp.Or(limit, clusterMemory)
	limits := memory.LimitsFor(limit, max(cmp.Or(cores, assumedCores)/conf.TaskCPUs.Get(settings), 1))
	limits.Buffer = min(cmp.Or(conf.SpillThreshold.Get(settings), limits.Buffer), memory.MaxBuffer)
	return limit, limits
}

// Parallelism returns the default number of partitions: the setting, or else the cores that the application asks for.
func (a *Application) Parallelism() int {
	if n := conf.DefaultParallelism.Get(a.Settings); n > 0 {
		return n
	}
	if a.Master.Kind == cluster.Local {
		return a.Master.Cores
	}
	return max(clusterCores(a.Settings, a.Master), 2)
}

func clusterCores(settings conf.Values, master cluster.Master) int {
	cores, executors := conf.ExecutorCores.Get(settings), conf.ExecutorInstances.Get(settings)
	if conf.DynamicAllocation.Get(settings) {
		executors = cmp.Or(conf.MaxExecutors.Get(settings), executors)
	}
	limit := conf.MaxCores.Get(settings)
	var total int
	switch {
	case master.Kind == cluster.YARN || master.Kind == cluster.Kubernetes:
		return cmp.Or(executors, 2) * cmp.Or(cores, 1)
	case master.Kind == cluster.LocalCluster:
		total = min(master.Workers*master.Cores, cmp.Or(executors*cmp.Or(cores, master.Cores), master.Workers*master.Cores))
	case executors == 0 && limit > 0:
		total = limit
	default:
		total = cmp.Or(executors, 2) * cmp.Or(cores, assumedCores)
	}
	return min(total, cmp.Or(limit, total))
}
