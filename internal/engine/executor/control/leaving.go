package control

import "github.com/hibana-go/hibana/internal/task"

// This file has the messages by which an executor leaves without loss. Its cached blocks move by [Replicate].

// Leaving says that the executor has been told to stop. It works on until the driver closes the link.
type Leaving struct{}

// Adopt copies map output from an executor that is leaving. [Adopted] answers it.
type Adopt struct {
	From     task.ExecutorID
	Shuffle  task.ShuffleID
	Attempts []task.ID
	// Outputs has those of the attempts, by map partition.
	Outputs map[int]task.MapOutput
}

// Adopted reports which of an order's attempts were copied.
type Adopted struct {
	Order  Adopt
	Copied []task.ID
	// Failure says why the others were not.
	Failure string
}

// Outputs asks where some outputs of a shuffle are now. A task was told where they were when it started.
// The answer has one for each map partition, or none if the shuffle has no output.
const Outputs Question[OutputsOf, []task.MapOutput] = "/outputs"

// OutputsOf names up to [MaxOutputsAsked] outputs.
type OutputsOf struct {
	Shuffle       task.ShuffleID
	MapPartitions []int
}

// MaxOutputsAsked keeps a question within the limit on its size.
const MaxOutputsAsked = maxQuestion / 16

func (Adopt) order()    {}
func (Leaving) report() {}
func (Adopted) report() {}
