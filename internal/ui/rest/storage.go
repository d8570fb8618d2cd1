package rest

import (
	"cmp"
	"fmt"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/human"
	"github.com/hibana-go/hibana/internal/ui/status"
)

type used struct {
	MemoryUsed int64 `json:"memoryUsed"`
	DiskUsed   int64 `json:"diskUsed"`
}

type rddInfo struct {
	ID                  task.RDDID  `json:"id"`
	Name                string      `json:"name"`
	NumPartitions       int         `json:"numPartitions"`
	NumCachedPartitions int         `json:"numCachedPartitions"`
	StorageLevel        event.Level `json:"storageLevel"`
	used
	DataDistribution []rddShare      `json:"dataDistribution"`
	Partitions       []partitionInfo `json:"partitions"`
}

type rddShare struct {
	Address string `json:"address"`
	used
	MemoryRemaining int64 `json:"memoryRemaining"`
}

type partitionInfo struct {
	BlockName    string      `json:"blockName"`
	StorageLevel event.Level `json:"storageLevel"`
	used
	Executors []string `json:"executors"`
}

func describeRDD(c status.CachedRDD, blocks []status.Block, executors []status.Executor) rddInfo {
	info := rddInfo{
		ID: c.ID, Name: cmp.Or(c.Name, human.Call(c.Operation, c.Site)), NumPartitions: c.Partitions,
		NumCachedPartitions: c.Cached, StorageLevel: c.Level, used: used{c.MemoryBytes, c.DiskBytes},
	}
	addresses, usage := map[task.ExecutorID]string{}, status.UsageByExecutor(blocks)
	for _, e := range executors {
		addresses[e.ID] = cmp.Or(e.Address, e.Host)
		if u, ok := usage[e.ID]; ok {
			info.DataDistribution = append(info.DataDistribution, rddShare{addresses[e.ID], used{u.MemoryBytes, u.DiskBytes}, max(e.Memory-e.MemoryBytes, 0)})
		}
	}
	for i, b := range blocks {
		if i == 0 || blocks[i-1].Partition != b.Partition {
			info.Partitions = append(info.Partitions, partitionInfo{BlockName: fmt.Sprintf("rdd_%d_%d", c.ID, b.Partition), StorageLevel: c.Level})
		}
		p := &info.Partitions[len(info.Partitions)-1]
		p.MemoryUsed += b.MemoryBytes
		p.DiskUsed += b.DiskBytes
		p.Executors = append(p.Executors, addresses[b.Executor])
	}
	return info
}

func cachedRDDs(r *request) (any, error) {
	executors := r.store.Executors()
	return list(r.store.CachedRDDs(), func(c status.CachedRDD) rddInfo {
		c, blocks := r.store.Blocks(c.ID)
		return describeRDD(c, blocks, executors)
	}, func(info rddInfo) bool { return info.NumCachedPartitions > 0 }), nil
}

func cachedRDD(r *request) (any, error) {
	c, blocks := r.store.Blocks(task.RDDID(r.pathNumber("rdd")))
	if blocks == nil {
		return nil, unknown("cached RDD", r.PathValue("rdd"))
	}
	return describeRDD(c, blocks, r.store.Executors()), nil
}
