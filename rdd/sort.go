package rdd

import (
	"cmp"

	"github.com/hibana-go/hibana/internal/codec"
	"github.com/hibana-go/hibana/internal/lineage"
	"github.com/hibana-go/hibana/internal/shuffle"
)

// SortByKey returns the pairs in the order of their keys, across partitions. Pairs with equal keys keep
// their order and share a partition. The first action reads the input once more, to choose the ranges;
// some of those may be empty.
//
// Options: [Descending]; [Partitions], by default as many as p has.
func (p PairRDD[K, V]) SortByKey(opts ...Option) PairRDD[K, V] {
	return PairRDD[K, V]{dataset[Pair[K, V]]{p.h.sort(sorting{
		operation: "SortByKey", opts: opts, err: keyTypeOf[K]().err, keyed: true,
		sampler: keySampler[K, V]{}, writer: pairWriter[K, V]{}, reader: pairReader[K, V]{true, options(opts).has(descendingOption)},
	})}}
}

// RepartitionAndSortWithinPartitions is PartitionBy that also sorts each partition by key, in the same shuffle.
// Pairs with equal keys keep their order.
func (p PairRDD[K, V]) RepartitionAndSortWithinPartitions(part Partitioner[K]) PairRDD[K, V] {
	return PairRDD[K, V]{dataset[Pair[K, V]]{p.h.byKey(keyed{
		operation: "RepartitionAndSortWithinPartitions", op: pairReader[K, V]{sorted: true}, writers: []lineage.Sink{pairWriter[K, V]{}},
		key: keyTypeOf[K](), opts: options{PartitionWith(part)},
	})}}
}

// SortBy returns the records in the natural order of f, as [PairRDD.SortByKey] does, with the same options.
func (r RDD[T]) SortBy[K any](f func(T) K, opts ...Option) RDD[T] {
	order := orderBy[T, K]{f}
	op := sortByOp[T]{order, options(opts).has(descendingOption)}
	return RDD[T]{dataset[T]{r.h.sort(sorting{
		operation: "SortBy", opts: opts, err: order.check(), sampler: orderSampler[T]{order}, writer: op, reader: op,
	})}}
}

// SortFunc is like SortBy, with a comparison as in [slices.SortFunc]. It is several times slower,
// since it must decode records to compare them.
func (r RDD[T]) SortFunc(cmp func(a, b T) int, opts ...Option) RDD[T] {
	op := sortFuncOp[T]{cmp, options(opts).has(descendingOption)}
	return RDD[T]{dataset[T]{r.h.sort(sorting{
		operation: "SortFunc", opts: opts, sampler: recordSampler[T]{}, writer: op, reader: op, compare: op.compareEncoded,
	})}}
}

// sorting describes a sort across partitions.
type sorting struct {
	operation string
	opts      options
	err       error
	sampler   sampler
	writer    lineage.Sink
	reader    any
	compare   func() func(a, b string) int // nil if keys compare as bytes
	keyed     bool                         // whether the result keeps the ranges as its partitioner
}

func (h handle) sort(s sorting) handle {
	wanted, descending := s.opts.number(partitionsOption), s.opts.has(descendingOption)
	return h.derive(s.operation, nil, cmp.Or(s.opts.allow(partitionsOption, descendingOption), s.err), func(parents []*lineage.Layout) (lineage.Layout, error) {
		p := &shuffle.Partitioner{N: cmp.Or(wanted, parents[0].Partitions, 1), Ranges: &shuffle.Ranges{Descending: descending}}
		layout := lineage.Layout{Partitions: p.N, Op: s.reader, Deps: []lineage.Dep{{Parent: h.node, Shuffle: h.sc.driver.NewShuffle(s.writer, p)}}}
		if s.keyed {
			layout.Partitioner = p
		}
		if p.N > 1 {
			sink := sampleSink{s.sampler, shuffle.SampleSize(p.N, parents[0].Partitions)}
			layout.Summary = &lineage.Summary{
				Job:   lineage.Job{Action: s.operation, Node: h.node, Sink: sink},
				Apply: func(results [][]byte) error { return fitRanges(p, results, s.compare) },
			}
		}
		return layout, nil
	})
}

func fitRanges(p *shuffle.Partitioner, results [][]byte, compare func() func(a, b string) int) (err error) {
	defer recoverMerge(&err)
	samples, err := decodeResults[shuffle.Sample](results)
	order := shuffle.Order{Descending: p.Ranges.Descending}
	if compare != nil {
		order.Compare = compare()
	}
	p.Ranges.Fit(samples, p.N, order)
	return err
}

// sortedInput returns the first input in order. If that is shuffled, its frames are sorted in place and in is not used.
func sortedInput(c *lineage.Call, in shuffle.Input, order shuffle.Order) shuffle.Input {
	return func(yield func(*shuffle.Batch) bool) bool {
		sorter := c.NewSorter(order)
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
type sortByOp[T any] struct {
	order      ordering[T]
	descending bool
}

func (o sortByOp[T]) Drain(c *lineage.Call) []byte {
	var key []byte
	sortKey := o.order.sortKey()
	return writeRecords(c, func(w *shuffle.Writer, v T, encoded []byte) {
		key = sortKey(key[:0], v)
		w.Add(c.Plan.Partitioner.Of(codec.View(key)), codec.View(key), encoded)
	})
}

func (o sortByOp[T]) Compute(c *lineage.Call, yield func(T) bool) bool {
	return readRecords(c, sortedInput(c, nil, shuffle.Order{Descending: o.descending}), false, yield)
}

// sortFuncOp is both sides of the shuffle. The whole record is the key.
type sortFuncOp[T any] struct {
	compare    func(a, b T) int
	descending bool
}

func (o sortFuncOp[T]) compareEncoded() func(a, b string) int {
	encoding, records := codec.For[T](), make([]T, 2)
	return func(a, b string) int {
		_, errA := encoding.ShareAll(codec.ViewBytes(a), records[:1])
		_, errB := encoding.ShareAll(codec.ViewBytes(b), records[1:])
		if err := cmp.Or(errA, errB); err != nil {
			panic(err) // these bytes have passed their checksum
		}
		return o.compare(records[0], records[1])
	}
}

func (o sortFuncOp[T]) Drain(c *lineage.Call) []byte {
	order := shuffle.Order{Descending: o.descending, Compare: o.compareEncoded()}
	return writeRecords(c, func(w *shuffle.Writer, _ T, encoded []byte) {
		w.Add(c.Plan.Partitioner.Ranges.Search(codec.View(encoded), order), codec.View(encoded), nil)
	})
}

func (o sortFuncOp[T]) Compute(c *lineage.Call, yield func(T) bool) bool {
	return readRecords(c, sortedInput(c, nil, shuffle.Order{Descending: o.descending, Compare: o.compareEncoded()}), true, yield)
}
