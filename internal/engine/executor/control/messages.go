// Package control is the protocol between a driver and its executors.
//
// An executor asks for the [Application], and then opens a [Link] on which it gets orders and sends
// reports for as long as both live. The two run the same binary, which the first question checks, so
// messages are Go values in the record codec and need neither a schema nor versions.
package control

import (
	"github.com/hibana-go/hibana/internal/data/block"
	"github.com/hibana-go/hibana/internal/data/parcel"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/task"
)

// Order is a message from the driver. An executor carries orders out in turn.
type Order interface{ order() }

// AddStage precedes the first [Launch] of a stage on an executor.
type AddStage struct {
	Stage task.StageID
	// Plan is a *plan.Stage from closure.Marshal.
	Plan []byte
	// Globals, if there are any, are from plugins.SaveGlobals.
	Globals []byte
}

// DropStage follows the last [Launch] of a stage.
type DropStage struct{ Stage task.StageID }

// SetOutputs says where later tasks find a shuffle's output.
type SetOutputs struct {
	Shuffle task.ShuffleID
	// Complete is false if the shuffle has no output.
	Complete bool
	Outputs  []task.MapOutput
	// More says that the next such order has further outputs.
	More bool
}

// SendOutputs sends [SetOutputs] in pieces. Each link encodes a message for itself, so a large table that went
// to a thousand executors whole would be in the driver's memory a thousand times.
func SendOutputs(link *DriverLink, id task.ShuffleID, outputs []task.MapOutput, complete bool) {
	const piece = 2048
	for ; len(outputs) > piece; outputs = outputs[piece:] {
		link.Send(SetOutputs{Shuffle: id, Outputs: outputs[:piece], More: true})
	}
	link.Send(SetOutputs{Shuffle: id, Complete: complete, Outputs: outputs})
}

// Launch starts a task.
type Launch struct {
	Stage              task.StageID
	ID                 task.ID
	Partition, Attempt int
	// Ahead and Share are those of an [executor.Task].
	Ahead int
	Share plan.Share
	// Splits are those that the task can reach.
	Splits []Split
	// Shuffles are those that the task can reach.
	Shuffles []task.ShuffleID
}

// Kill stops a task.
type Kill struct{ ID task.ID }

// RemoveShuffle deletes a shuffle's output, and undoes [SetOutputs].
type RemoveShuffle struct{ Shuffle task.ShuffleID }

// RemoveOutput deletes the output of one attempt.
type RemoveOutput struct {
	Shuffle task.ShuffleID
	Attempt task.ID
}

// RemoveBlocks deletes an RDD's blocks, and calls off those that are being copied.
type RemoveBlocks struct{ RDD task.RDDID }

// RemoveBroadcast destroys a broadcast.
type RemoveBroadcast struct{ ID task.BroadcastID }

// Replicate copies a block from one of its holders. [Replicated] answers it.
type Replicate struct {
	Block   task.BlockID
	Level   block.Level
	Holders []task.ExecutorID
}

// AddPeer introduces another executor.
type AddPeer struct {
	ID      task.ExecutorID
	Address string
}

// RemovePeer fails every fetch from another executor.
type RemovePeer struct{ ID task.ExecutorID }

// LoadPlugin loads a Go plugin, whose code later plans may name.
type LoadPlugin struct{ Parcel parcel.ID }

func (AddStage) order()        {}
func (DropStage) order()       {}
func (SetOutputs) order()      {}
func (Launch) order()          {}
func (Kill) order()            {}
func (RemoveShuffle) order()   {}
func (RemoveOutput) order()    {}
func (RemoveBlocks) order()    {}
func (RemoveBroadcast) order() {}
func (Replicate) order()       {}
func (AddPeer) order()         {}
func (RemovePeer) order()      {}
func (LoadPlugin) order()      {}

// Report is a message from an executor.
type Report interface{ report() }

// Ended answers every [Launch].
type Ended struct {
	// Result has no Err: that is in Failure, from closure.MarshalError.
	Result  executor.Result
	Failure []byte
}

// Evicted reports a block that was dropped or moved to disk.
type Evicted struct{ Block block.Status }

// Replicated reports a copy, which is gone if it could not be made.
type Replicated struct{ Block block.Status }

func (Ended) report()      {}
func (Evicted) report()    {}
func (Replicated) report() {}
