package executor

import (
	"slices"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shared"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/plan"
)

// This file computes the pieces of a shared partition, and gathers them. See [plan.Share].
//
// A piece's output is its records, each under the empty key, and then its report under reportKey.
const reportKey = "report"

// Piece is the part of a partition that a task's join is to make.
type Piece struct {
	plan.Piece
	// Done counts the piece's rows that have been passed on. The join skips that many, and adds those that it passes on.
	Done int64
	// IsFull tells the join to end as if it had no more rows.
	IsFull bool
}

// pieceReport is what the task of a piece has to tell the one that gathers.
type pieceReport struct {
	Piece   Piece
	Result  []byte // of a [plan.DivisibleSink]
	Updates []shared.Update
}

// Piece returns nil unless the task's join is to make only some of its rows.
func (c *Call) Piece() *Piece { return c.attempt.piece }

// drainShared is drain for a task that has a share.
func (a *attempt) drainShared() []byte {
	share, node := a.task.Share, a.task.Stage.Node
	divisible, isDivisible := a.task.Stage.Sink.(plan.DivisibleSink)
	switch {
	case !share.Gathers:
		a.computePiece(isDivisible)
		return nil
	case isDivisible:
		var results [][]byte
		a.gather(nil, func(report pieceReport) bool {
			results = append(results, report.Result)
			return true
		})
		return divisible.Combine(results)
	}
	return a.drainNode(&plan.Node{ID: node.ID, Records: node.Records, Layout: plan.Layout{Partitions: node.Partitions, Op: gatherOp{}}})
}

func (a *attempt) computePiece(isDivisible bool) {
	share, node := a.task.Share, a.task.Stage.Node
	w := a.workspace.NewWriter(share.First, 1)
	defer w.Close()
	var report pieceReport
	if a.piece = (&Piece{Piece: share.Pieces[0]}); isDivisible {
		report.Result = a.drainNode(node)
	} else {
		a.storeRecords(w)
	}

	// The updates count only with the whole partition's, so they go with the records and not to the driver.
	report.Piece, report.Updates, a.updates = *a.piece, a.updates, nil
	encoded, err := codec.For[pieceReport]().Append(nil, &report)
	a.workspace.Must(err)
	w.Add(0, reportKey, encoded)
	a.output = w.Commit(a.executor.Shuffles, share.Shuffle)
	a.output.Digest = 0 // no piece depends on another, so any attempt at one can stand in for any other
}

func (a *attempt) storeRecords(w *shuffle.Writer) {
	var encoded []byte
	var stored int64
	a.ownCall().read(func(batch codec.Values) bool {
		for i := range batch.Len() {
			var err error
			encoded, err = batch.At(i).Append(encoded[:0])
			a.workspace.Must(err)
			w.Add(0, "", encoded)
			stored += int64(len(encoded)) + 2
		}
		a.piece.IsFull = stored >= a.piece.MaxBytes
		return true
	})
}

// ownCall returns a call for the task's partition of the stage's node.
func (a *attempt) ownCall() *Call {
	return a.newCall(plan.Partition{Node: a.task.Stage.Node, Index: a.task.Partition})
}

// gatherOp stands for the stage's node in the task that gathers.
type gatherOp struct{}

func (gatherOp) Compute(c *Call, yield func(codec.Values) bool) bool {
	a, records := c.attempt, c.Type().Make(0)
	return a.gather(func(encoded [][]byte) bool {
		records = records.Resize(len(encoded))
		c.Must(records.DecodeEach(encoded, true))
		return yield(records)
	}, func(report pieceReport) bool {
		if !report.Piece.IsFull {
			return true
		}
		a.piece = &Piece{Piece: report.Piece.Piece, Done: report.Piece.Done}
		return a.ownCall().read(yield)
	})
}

// gather passes on the records of each piece and then its report, and reports whether it reached the end.
// If so, what the pieces added to accumulators counts as the task's own.
func (a *attempt) gather(onRecords func([][]byte) bool, onReport func(pieceReport) bool) bool {
	c, share, known := a.ownCall(), a.task.Share, len(a.updates)
	pieces := shuffle.Range{From: shuffle.StartOf(0, share.First), To: shuffle.StartOf(0, share.First+len(share.Pieces))}
	frames := c.Metered(c.fetchRange(c.directory(share.Shuffle), pieces), &c.Metrics.ShuffleRead)
	complete := c.Workspace().Batches(frames)(func(b *shuffle.Batch) bool {
		for keys, values := b.Keys, b.Values; ; {
			end := slices.Index(keys, reportKey)
			if end < 0 {
				return len(values) == 0 || onRecords(values)
			}
			var report pieceReport
			_, err := codec.For[pieceReport]().Decode(values[end], &report)
			c.Must(err)
			a.updates = append(a.updates, report.Updates...)
			if end > 0 && !onRecords(values[:end]) || !onReport(report) {
				return false
			}
			keys, values = keys[end+1:], values[end+1:]
		}
	})
	gathered := shared.Concatenate(a.updates[known:])
	if a.updates = a.updates[:known]; complete {
		a.updates = append(a.updates, gathered...)
	}
	return complete
}
