package executor

import (
	"github.com/hibana-go/hibana/internal/data/block"
	"github.com/hibana-go/hibana/internal/data/shared"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
)

// Task is one attempt at one partition of a stage.
type Task struct {
	ID    task.ID
	Stage *plan.Stage
	// Attempt counts the earlier attempts at the partition.
	Partition, Attempt int
	// Ahead is how many of the partitions that follow are likely to run next on this executor.
	Ahead  int
	Share  plan.Share
	Inputs Inputs
}

// Inputs tells a task where its input is.
type Inputs interface {
	// Split returns what a source is to read for a partition.
	Split(plan.Partition) any
	// Directory returns where each map task's part of a shuffle is, or nil if the shuffle has no output.
	Directory(task.ShuffleID) *shuffle.Directory
}

// Result is how a task ended. If Err is set, only Task, Metrics and Warnings are too.
type Result struct {
	Task     task.ID
	Err      error
	Metrics  task.Metrics
	Warnings []Warning
	// Value is a result task's, and Output and Sizes a map task's.
	Value      []byte
	Output     task.MapOutput
	Sizes      task.BlockSizes
	Updates    []shared.Update
	Blocks     []block.Status
	Suspicions []Suspicions
	Choices    []event.Choice
}

// Warning is a message for the driver's log.
type Warning struct {
	// About is the RDD, or the sink, whose operator raised it.
	About   task.RDDID
	Message string
}

// Suspicions are what one partition has found that deserves a warning only if it holds for the whole RDD.
type Suspicions struct {
	About                 task.RDDID
	Partition, Partitions int
	// Messages has a warning for each subject. An empty one agrees with other partitions, but is no reason to warn by itself.
	Messages map[string]string
	// Abstains says that the partition has no evidence on any subject.
	Abstains bool
}
