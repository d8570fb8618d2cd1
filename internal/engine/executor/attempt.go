package executor

import (
	"sync"

	"github.com/hibana-go/hibana/internal/data/block"
	"github.com/hibana-go/hibana/internal/data/shared"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
)

// attempt is the state that all the calls of one task share.
type attempt struct {
	executor  *Executor
	task      Task
	workspace shuffle.Workspace
	// skim is set while a sink asks sources to read only a part of their splits, and cleared by one that reads it all.
	skim bool
	// piece is set while the task computes a piece of a shared partition.
	piece *Piece

	// What the attempt leaves behind, if it succeeds.
	output     task.MapOutput
	sizes      task.BlockSizes
	updates    []shared.Update
	blocks     []*block.Writer
	suspicions []Suspicions
	choices    []event.Choice

	mu       sync.Mutex // a reader may warn from a goroutine of its own
	warnings []Warning
}

// GuideInput is the input through which a sink reads its stage's guide.
const GuideInput = 1

// drain runs the stage, and returns its sink's result.
func (a *attempt) drain() []byte {
	if a.task.Share.Shuffle != 0 {
		return a.drainShared()
	}
	return a.drainNode(a.task.Stage.Node)
}

// drainNode passes the task's partition of a node to the stage's sink.
func (a *attempt) drainNode(n *plan.Node) []byte {
	stage := a.task.Stage
	c := &Call{Attempt: a.workspace.Attempt, Partition: a.task.Partition, attempt: a, id: stage.SinkID, inputs: []plan.Input{{Parent: n}}}
	if stage.Guide != nil {
		c.inputs = append(c.inputs, *stage.Guide)
	}
	result := stage.Sink.(Sink).Drain(c)
	c.finish(true)
	return result
}

func (a *attempt) newCall(p plan.Partition) *Call {
	return &Call{Attempt: a.workspace.Attempt, Partition: p.Index, attempt: a, id: p.Node.ID, inputs: p.Node.Inputs, node: p.Node}
}
