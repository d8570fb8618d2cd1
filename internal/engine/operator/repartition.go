package operator

import (
	"context"
	"math/rand/v2"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
)

// Repartition defines the parent's records, dealt round-robin into n partitions.
func Repartition(n int) plan.Definition {
	return func(_ context.Context, parents []*plan.Node) (plan.Layout, error) {
		input := shuffled(parents[0], dealOp{}, &shuffle.Partitioner{N: n})
		return plan.Layout{Partitions: n, Op: dealOp{}, Inputs: []plan.Input{input}}, CheckPartitions(n)
	}
}

// dealOp is both sides of the shuffle.
type dealOp struct{}

func (dealOp) Drain(c *executor.Call) []byte {
	n := c.Partitioner().N
	next := rand.New(rand.NewPCG(uint64(c.Partition), 0)).IntN(n)
	writeRecords(c, func(w *shuffle.Writer, _ codec.Values, encoded []byte) {
		w.Add(next, "", encoded)
		if next++; next == n {
			next = 0
		}
	})
	return nil
}

func (dealOp) Compute(c *executor.Call, yield func(codec.Values) bool) bool {
	return readRecords(c, fetchBatches(c, 0), false, yield)
}

// Coalesce defines the parent's partitions, with neighbours merged until there are at most n.
func Coalesce(n int) plan.Definition {
	return func(_ context.Context, parents []*plan.Node) (plan.Layout, error) {
		op := coalesceOp{from: parents[0].Partitions, to: min(n, parents[0].Partitions)}
		return plan.Layout{Partitions: op.to, Op: op, Inputs: []plan.Input{{Parent: parents[0], Partitions: op.Sources}}}, CheckPartitions(n)
	}
}

// coalesceOp cuts a number of partitions into a smaller number of runs.
type coalesceOp struct{ from, to int }

// Sources implements [executor.Relay].
func (o coalesceOp) Sources(child int) []int {
	return plan.Span(int(sliceStart(child, o.to, uint64(o.from))), int(sliceStart(child+1, o.to, uint64(o.from))))
}

func (o coalesceOp) Compute(c *executor.Call, yield func(codec.Values) bool) bool {
	for _, partition := range o.Sources(c.Partition) {
		if !c.ReadPartition(0, partition, yield) {
			return false
		}
	}
	return true
}
