package operator

import (
	"cmp"
	"context"
	"math/bits"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
)

// Parallelize defines a snapshot of items, taken now, in n even partitions.
func Parallelize(items codec.Values, n int) (plan.Definition, error) {
	layout := plan.Layout{Op: framesOp{}, Bytes: 1} // zero would mean unknown
	var frames []frame.Frame
	encoder := frame.NewEncoder(func(f frame.Frame) error {
		frames = append(frames, f)
		layout.Bytes += float64(len(f))
		return nil
	})
	for i, length := 0, uint64(items.Len()); i < n; i++ {
		if err := cmp.Or(encoder.Add(items.Sub(int(sliceStart(i, n, length)), int(sliceStart(i+1, n, length)))), encoder.Flush()); err != nil {
			return nil, err
		}
		layout.AddSplit(frames, nil)
		frames = nil
	}
	return fixed(layout), nil
}

// fixed defines a source whose layout is known already.
func fixed(layout plan.Layout) plan.Definition {
	return func(context.Context, []*plan.Node) (plan.Layout, error) { return layout, nil }
}

// sliceStart returns where the ith of n even slices of length things starts.
func sliceStart(i, n int, length uint64) uint64 {
	hi, lo := bits.Mul64(uint64(i), length)
	start, _ := bits.Div64(hi, lo, uint64(n))
	return start
}

// framesOp reads splits that hold their records, encoded.
type framesOp struct{}

func (framesOp) Compute(c *executor.Call, yield func(codec.Values) bool) bool {
	return readFrames(c, frame.Of(c.Split().([]frame.Frame)), yield)
}

// Range defines the integers from start up to end, in n even partitions.
func Range(start, end int64, n int) plan.Definition {
	length := uint64(max(start, end) - start)
	return fixed(plan.Layout{Partitions: n, Op: rangeOp{start, length, n}, Bytes: 8*float64(length) + 1})
}

type rangeOp struct {
	start      int64
	length     uint64
	partitions int
}

func (o rangeOp) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(int64) bool)
	end := sliceStart(c.Partition+1, o.partitions, o.length)
	for i := sliceStart(c.Partition, o.partitions, o.length); i < end; i++ {
		if c.Check(); !yield(o.start + int64(i)) {
			return false
		}
	}
	return true
}
