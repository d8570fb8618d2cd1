package event

import "github.com/hibana-go/hibana/internal/task"

// ApplicationStart is the first event.
type ApplicationStart struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	User   string `json:"user,omitzero"`
	Master string `json:"master"`
	// Settings are those that the user gave. Listeners hide the secret ones.
	Settings map[string]string `json:"settings,omitzero"`
	// Runtime describes the driver's process: Hibana's and Go's versions, the platform.
	Runtime map[string]string `json:"runtime,omitzero"`
}

// ApplicationEnd is the last event.
type ApplicationEnd struct {
	Failure *Failure `json:"failure,omitzero"`
	// Killed is set if the application was told to stop. Failure then says how.
	Killed bool `json:"killed,omitzero"`
	// Jobs is nil in the logs of the first release.
	Jobs *JobCounts `json:"jobs,omitzero"`
}

// JobCounts counts the jobs that have ended, by outcome.
type JobCounts struct {
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
	Killed    int `json:"killed"`
}

// Add counts one job.
func (c *JobCounts) Add(o Outcome) {
	switch o {
	case Succeeded:
		c.Succeeded++
	case Killed:
		c.Killed++
	default:
		c.Failed++
	}
}

// ExecutorAdded reports an executor that is ready for tasks.
type ExecutorAdded struct {
	Executor task.ExecutorID `json:"executor"`
	Host     string          `json:"host"`
	// Address is the host:port of its server. It is empty for the executor in the driver's process.
	Address string `json:"address,omitzero"`
	Cores   int    `json:"cores"`
	// Memory is its budget for shuffles and the cache, in bytes.
	Memory int64 `json:"memory"`
}

// ExecutorRemoved reports an executor that is gone, and with it all its blocks.
type ExecutorRemoved struct {
	Executor task.ExecutorID `json:"executor"`
	Reason   string          `json:"reason,omitzero"`
}

// BlockStored reports a cached partition, or that one has moved from memory to disk.
type BlockStored struct {
	RDD         task.RDDID      `json:"rdd"`
	Partition   int             `json:"partition"`
	Executor    task.ExecutorID `json:"executor"`
	MemoryBytes int64           `json:"memoryBytes,omitzero"`
	DiskBytes   int64           `json:"diskBytes,omitzero"`
}

// BlockDropped reports a cached partition that an executor evicted.
type BlockDropped struct {
	RDD       task.RDDID      `json:"rdd"`
	Partition int             `json:"partition"`
	Executor  task.ExecutorID `json:"executor"`
}

// RDDUnpersisted reports that every block of an RDD is gone.
type RDDUnpersisted struct {
	RDD task.RDDID `json:"rdd"`
}
