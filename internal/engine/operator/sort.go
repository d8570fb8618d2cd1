package operator

import (
	"cmp"
	"context"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
)

// Sort is an order across partitions: each holds one range of the keys, and is sorted itself.
type Sort struct {
	// Partitions is zero for as many as the parent has.
	Partitions int
	Descending bool
}

// sortMethod is what differs between the kinds of sort.
type sortMethod struct {
	keys   keyMaker
	writer executor.Sink
	reader executor.UntypedOp
	// rank compares keys that are whole encoded records. It is nil if keys compare as bytes.
	rank Ranking
	// keyed says that the keys are those of pairs, so the ranges are the result's partitioner.
	keyed bool
}

// ByKey defines pairs in the order of their keys.
func (s Sort) ByKey(pairs PairType) plan.Definition {
	return s.define(sortMethod{keys: pairKeys{pairs}, writer: pairWriter{pairs}, reader: pairReader{pairs, true, s.Descending}, keyed: true})
}

// By defines records in the order of their sort keys.
func (s Sort) By(order Ordering) plan.Definition {
	op := sortByOp{order, s.Descending}
	return s.define(sortMethod{keys: order, writer: op, reader: op})
}

// Func defines records in the order of a comparison.
func (s Sort) Func(rank Ranking) plan.Definition {
	op := sortFuncOp{rank, s.Descending}
	return s.define(sortMethod{keys: wholeRecords{}, writer: op, reader: op, rank: rank})
}

func (s Sort) define(m sortMethod) plan.Definition {
	return func(_ context.Context, parents []*plan.Node) (plan.Layout, error) {
		p := &shuffle.Partitioner{N: cmp.Or(s.Partitions, parents[0].Partitions, 1), Ranges: &shuffle.Ranges{Descending: s.Descending}}
		layout := plan.Layout{Partitions: p.N, Op: m.reader, Inputs: []plan.Input{shuffled(parents[0], m.writer, p)}}
		if m.keyed {
			layout.Partitioner = p
		}
		if p.N > 1 {
			layout.Summary = m.chooseRanges
		}
		return layout, nil
	}
}

// sortedInput returns the first input in order. If that is shuffled, its frames are sorted in place and in is not used.
func sortedInput(c *executor.Call, in shuffle.Input, order shuffle.Order) shuffle.Input {
	return func(yield func(*shuffle.Batch) bool) bool {
		sorter := c.Workspace().NewSorter(order)
		defer sorter.Close()
		if c.IsShuffled(0) {
			sorter.AddFrames(c.Fetch(0))
		} else {
			in(sorter.AddBatch)
		}
		return sorter.Sorted(yield)
	}
}

// sortByOp is both sides of the shuffle.
type sortByOp struct {
	order      Ordering
	descending bool
}

func (o sortByOp) Drain(c *executor.Call) []byte {
	var key []byte
	sortKey, partitioner := o.order.SortKey(), c.Partitioner()
	writeRecords(c, func(w *shuffle.Writer, record codec.Values, encoded []byte) {
		key = sortKey(record, frame.Reuse(key))
		w.Add(partitioner.Of(codec.View(key)), codec.View(key), encoded)
	})
	return nil
}

func (o sortByOp) Compute(c *executor.Call, yield func(codec.Values) bool) bool {
	return readRecords(c, sortedInput(c, nil, shuffle.Order{Descending: o.descending}), false, yield)
}

// sortFuncOp is both sides of the shuffle. The whole record is the key.
type sortFuncOp struct {
	rank       Ranking
	descending bool
}

func (o sortFuncOp) Drain(c *executor.Call) []byte {
	order, ranges := shuffle.Order{Descending: o.descending, Compare: compareEncoded(o.rank, c.InputType(0))}, c.Partitioner().Ranges
	writeRecords(c, func(w *shuffle.Writer, _ codec.Values, encoded []byte) {
		w.Add(ranges.Search(codec.View(encoded), order), codec.View(encoded), nil)
	})
	return nil
}

func (o sortFuncOp) Compute(c *executor.Call, yield func(codec.Values) bool) bool {
	order := shuffle.Order{Descending: o.descending, Compare: compareEncoded(o.rank, c.Type())}
	return readRecords(c, sortedInput(c, nil, order), true, yield)
}

// compareEncoded returns a comparison of encoded records, which decodes them.
func compareEncoded(rank Ranking, records *codec.Type) func(a, b string) int {
	compare, first, second := rank.Comparison(), records.Make(1), records.Make(1)
	return func(a, b string) int {
		_, errA := first.Share(codec.ViewBytes(a))
		_, errB := second.Share(codec.ViewBytes(b))
		if err := cmp.Or(errA, errB); err != nil {
			panic(err) // these bytes have passed their checksum
		}
		return compare(first, second)
	}
}
