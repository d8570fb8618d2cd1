package operator

import (
	"cmp"
	"context"
	"reflect"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
)

// The operations in this file treat a whole record as a key with no value.

// Distinct defines the first of each set of equal records, in n partitions, or as many as the parent has if n is zero.
func Distinct(n int) plan.Definition {
	return func(_ context.Context, parents []*plan.Node) (plan.Layout, error) {
		parent := parents[0]
		layout := plan.Layout{Partitions: cmp.Or(n, parent.Partitions), Op: distinctOp{}, Inputs: []plan.Input{{Parent: parent}}}
		if parent.Partitioner != nil && layout.Partitions == parent.Partitions {
			layout.Partitioner = parent.Partitioner
		} else {
			layout.Inputs[0] = shuffled(parent, memberWriter{distinct: true}, &shuffle.Partitioner{N: layout.Partitions})
		}
		return layout, nil
	}
}

func memberFormat(c *executor.Call, records *codec.Type) *shuffle.Format {
	return c.Workspace().NewFormat(records, codec.TypeOf(reflect.TypeFor[struct{}]()))
}

// members returns the first input in a memberFormat.
func members(c *executor.Call, format *shuffle.Format) shuffle.Stream {
	if c.IsShuffled(0) {
		return format.Decoded(fetchBatches(c, 0))
	}
	return func(yield func(*shuffle.Records) bool) bool {
		b, n := format.NewBatcher(yield), 0
		return c.ReadEach(0, func(v codec.Values) bool {
			b.Keys.At(n).CopyFrom(v)
			if n++; n < b.Keys.Len() && (b.IsLight(n-1) || b.HasRoom(n-1)) {
				return true
			}
			full := n
			n = 0
			return b.Flush(full)
		}) && b.Flush(n)
	}
}

// keepFirst is a fold with nothing to do: the table of keys has already dropped the repeats.
func keepFirst(codec.Values, int, []int32, codec.Values) {}

type memberWriter struct{ distinct bool }

func (s memberWriter) Drain(c *executor.Call) []byte {
	c.WriteShuffle(func(w *shuffle.Writer) {
		format := memberFormat(c, c.InputType(0))
		write := func(r *shuffle.Records) bool {
			w.AddBatch(format.Encode(r), c.Partitioner())
			return true
		}
		if in := members(c, format); s.distinct {
			format.EncodedKeysSuffice = true
			format.Precombine(keepFirst, in, write)
		} else {
			in(write)
		}
	})
	return nil
}

type distinctOp struct{}

func (distinctOp) Compute(c *executor.Call, yield func(codec.Values) bool) bool {
	in, out := memberFormat(c, c.Type()), memberFormat(c, c.Type())
	return out.Combine(keepFirst, keepFirst, members(c, in), func(r *shuffle.Records) bool { return yield(r.Keys) })
}

// Intersection defines, once each, the records of the first parent that the second has too.
// It has n partitions. If n is zero, it has parallelism, or else as many as the wider parent.
func Intersection(n, parallelism int) plan.Definition {
	return func(_ context.Context, parents []*plan.Node) (plan.Layout, error) {
		return compareOp{common: true}.layout(parents, cmp.Or(n, parallelism, max(parents[0].Partitions, parents[1].Partitions))), nil
	}
}

// Subtract defines the records of the first parent that the second lacks. It is like [Intersection],
// but its first choice after n is as many partitions as the first parent has.
func Subtract(n, parallelism int) plan.Definition {
	return func(_ context.Context, parents []*plan.Node) (plan.Layout, error) {
		return compareOp{}.layout(parents, cmp.Or(n, parents[0].Partitions, parallelism, parents[1].Partitions)), nil
	}
}

// compareOp returns the records that two inputs have in common, or else those of the first that they do not.
type compareOp struct{ common bool }

func (o compareOp) layout(parents []*plan.Node, partitions int) plan.Layout {
	p := &shuffle.Partitioner{N: partitions}
	return plan.Layout{Partitions: partitions, Op: o, Inputs: []plan.Input{
		shuffled(parents[0], memberWriter{distinct: o.common}, p),
		shuffled(parents[1], memberWriter{distinct: true}, p),
	}}
}

func (o compareOp) Compute(c *executor.Call, yield func(codec.Values) bool) bool {
	format := memberFormat(c, c.Type())
	return c.Workspace().CompareSets(fetchBatches(c, 0), fetchBatches(c, 1), o.common, func(key string, value []byte) bool {
		return yield(format.Key(key, value))
	})
}
