package operator

import (
	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
)

// Combiner is the typed half of an aggregation by key.
type Combiner interface {
	// Folds returns, for one task, the fold that adds values to accumulators and the one that merges accumulators.
	Folds(c *executor.Call) (add, merge shuffle.Fold)
}

// Combine returns the operation that folds the values of each key into one accumulator, before the shuffle
// as well as after it. in is the type of the pairs that it reads, and out of those that hold accumulators.
func Combine(in, out PairType, how Combiner) Keyed {
	op := combineOp{in, out, how}
	return Keyed{Op: op, Inputs: []PairType{in}, writer: op, traits: plan.Aggregates}
}

// combineOp is both sides of the shuffle.
type combineOp struct {
	in, out PairType
	how     Combiner
}

func (o combineOp) Drain(c *executor.Call) []byte {
	c.WriteShuffle(func(w *shuffle.Writer) {
		add, _ := o.how.Folds(c)
		out := pairFormat(c, o.out)
		out.EncodedKeysSuffice = c.Partitioner().Custom == nil
		out.Precombine(add, readPairs(c, o.in, 0).Decoded, writePairs(c, w, out))
	})
	return nil
}

func (o combineOp) Compute(c *executor.Call, yield func(codec.Values) bool) bool {
	add, merge := o.how.Folds(c)
	if !c.IsShuffled(0) {
		return pairFormat(c, o.out).Combine(add, merge, readPairs(c, o.in, 0).Decoded, yieldPairs(o.out, yield))
	}
	in := readPairs(c, o.out, 0)
	in.Format.Own = true
	return pairFormat(c, o.out).Combine(merge, merge, in.Decoded, yieldPairs(o.out, yield))
}

// Counter is the [Combiner] that counts the values of each key, as an int64.
type Counter struct{}

// Folds implements [Combiner].
func (Counter) Folds(*executor.Call) (add, merge shuffle.Fold) {
	add = func(accumulators codec.Values, known int, ids []int32, _ codec.Values) {
		counts := codec.Slice[int64](accumulators)
		clear(counts[known:])
		for _, id := range ids {
			counts[id]++
		}
	}
	return add, shuffle.FoldOf(func(n int64) int64 { return n }, func(a, b int64) int64 { return a + b })
}
