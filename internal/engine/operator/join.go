package operator

import (
	"context"
	"fmt"

	"github.com/docker/go-units"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
)

// The inputs of a join.
const leftInput, rightInput = 0, 1

// Join is what the operator of a join is told.
type Join struct {
	Left, Right PairType
	Kind        shuffle.JoinKind
}

// Keyed returns the join that brings both sides' records to the partition of their key. op calls [Join.Read].
func (j Join) Keyed(op plan.Operator) Keyed {
	// SubtractByKey returns only left records, so as in Spark it follows the left side's partitions.
	return Keyed{Op: op, Inputs: []PairType{j.Left, j.Right}, traits: plan.Joins, join: j.Kind, likeFirst: j.Kind == shuffle.LeftOnly}
}

// BroadcastRight defines the join that leaves the left side where it is, and has every executor read all of the right.
func (j Join) BroadcastRight(op plan.Operator) plan.Definition {
	return func(_ context.Context, parents []*plan.Node) (plan.Layout, error) {
		left := parents[leftInput]
		right := shuffled(parents[rightInput], pairWriter{j.Right}, &shuffle.Partitioner{N: 1})
		right.Whole = true
		return plan.Layout{
			Partitions: left.Partitions, Op: op, Partitioner: left.Partitioner,
			Inputs: []plan.Input{{Parent: left}, right}, Choices: []event.Choice{choseBroadcast},
		}, nil
	}
}

var (
	choseKeptIndex = event.Choice{What: "The join used an index of its right side that the executor keeps.", Why: "That side is cached, and has been joined before."}
	choseKeptKeys  = event.Choice{What: "The join decoded only those records of its left side that it returned.", Why: "That side is cached, and has been joined before."}
	choseBroadcast = event.Choice{What: "Each executor read the join's whole right side, and the left side was not shuffled.", Why: "The program asked for BroadcastRight."}
)

// Read lends yield the rows of a join, a batch at a time.
func (j Join) Read(c *executor.Call, yield func(*shuffle.Matches) bool) bool {
	if piece := c.Piece(); piece != nil {
		return j.readPiece(c, piece, yield)
	}
	w, right := c.Workspace(), readPairs(c, j.Right, rightInput)
	left, done := readPairsAside(c, j.Left, leftInput)
	defer done()
	index, done := sharedIndex(c, right)
	defer done()
	defer w.Budget.Borrow(index.Size())()
	right.Index = index
	if index != nil && !c.IsWhole(rightInput) {
		c.Chose(choseKeptIndex)
	}

	// A cached left side is kept with its keys encoded, so that only the records that the join returns are decoded.
	// They must be decoded afresh each time, since the user's functions may change them.
	held, done := executor.FromCached(c, leftInput, "pairs", func() ([]frame.Frame, int64) { return w.Hold(left.Encoded) })
	defer done()
	if held != nil {
		c.Chose(choseKeptKeys)
		left = encodedSide(left.Format, w.Batches(frame.Of(held)))
	}
	return w.Join(j.Kind, left, right, yield)
}

// sharedIndex returns the index of a right side that is broadcast or cached, or nil if the task must build its own.
func sharedIndex(c *executor.Call, right shuffle.Side) (_ *shuffle.Index, done func()) {
	w := c.Workspace()
	if !c.IsWhole(rightInput) {
		return executor.FromCached(c, rightInput, "index", func() (*shuffle.Index, int64) {
			index := w.NewIndex(right.Encoded, w.Limits.Buffer)
			return index, index.Size()
		})
	}
	limit := min(w.Budget.Limit()/2, memory.MaxBuffer)
	return executor.FromWhole(c, rightInput, "index", func(frames frame.Stream, bytes int64) (*shuffle.Index, int64) {
		index := w.NewIndex(w.Batches(frames), limit)
		if index == nil {
			c.Fail(task.Permanent(fmt.Errorf("the right side of %s is too large for BroadcastRight: its index may take %s, "+
				"a quarter of %s and at most 1GiB; leave the option out, or raise the setting",
				units.BytesSize(float64(bytes)), units.BytesSize(float64(limit)), conf.ExecutorMemory.Name)))
		}
		return index, index.Size()
	})
}
