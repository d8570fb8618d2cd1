package operator

import (
	"cmp"
	"context"

	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
)

// Keyed is an operation that needs all the records of a key in one partition.
type Keyed struct {
	Op plan.Operator
	// Inputs has the type of each parent's pairs.
	Inputs []PairType
	// writer, if set, shuffles the one input in place of a pairWriter.
	writer executor.Sink
	// likeFirst makes the default partitioner that of the first parent, or else a hash of as many partitions.
	likeFirst bool
	traits    plan.Traits
	// join is zero unless the operation is one.
	join shuffle.JoinKind
}

// PartitionBy returns the operation that only moves pairs to their partitions, and perhaps sorts each by key.
func PartitionBy(pairs PairType, sorted bool) Keyed {
	return Keyed{Op: pairReader{pairs: pairs, sorted: sorted}, Inputs: []PairType{pairs}}
}

// Define lays the operation out by a partitioner, or by the default if that is nil. A parent that is
// already partitioned so is not shuffled. parallelism is spark.default.parallelism, or zero if that is not set.
// forceChoices is the setting of that name.
func (k Keyed) Define(chosen *shuffle.Partitioner, parallelism int, forceChoices bool) plan.Definition {
	return func(_ context.Context, parents []*plan.Node) (plan.Layout, error) {
		p, first := chosen, parents[0]
		switch {
		case p != nil:
		case k.likeFirst && first.Partitions > 0:
			p = cmp.Or(first.Partitioner, &shuffle.Partitioner{N: first.Partitions})
		default:
			p = defaultPartitioner(parents, parallelism)
		}
		layout := plan.Layout{Partitions: p.N, Op: k.Op, Traits: k.traits, Partitioner: p}
		for i, parent := range parents {
			input := plan.Input{Parent: parent}
			if !p.Equal(parent.Partitioner) {
				input = shuffled(parent, cmp.Or[executor.Sink](k.writer, pairWriter{k.Inputs[i]}), p)
			}
			layout.Inputs = append(layout.Inputs, input)
		}
		if k.join != 0 {
			k.filterLargeSide(&layout, forceChoices)
		}
		return layout, nil
	}
}

// defaultPartitioner is Spark's choice: the widest partitioner among the parents, unless it is far narrower than they are.
func defaultPartitioner(parents []*plan.Node, parallelism int) *shuffle.Partitioner {
	var existing *shuffle.Partitioner
	widest := 0
	for _, parent := range parents {
		widest = max(widest, parent.Partitions)
		if p := parent.Partitioner; p != nil && p.N > 0 && (existing == nil || p.N > existing.N) {
			existing = p
		}
	}
	n := cmp.Or(parallelism, widest)
	if existing != nil && (10*existing.N > widest || existing.N >= n) {
		return existing
	}
	return &shuffle.Partitioner{N: n}
}
