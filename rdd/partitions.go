package rdd

import (
	"math/rand/v2"
	"slices"

	"github.com/hibana-go/hibana/internal/codec"
	"github.com/hibana-go/hibana/internal/lineage"
	"github.com/hibana-go/hibana/internal/shuffle"
)

// Repartition deals the records round-robin into n partitions, through a shuffle. The result has no partitioner.
func (r RDD[T]) Repartition(n int) RDD[T] { return RDD[T]{dataset[T]{r.h.repartition(n, dealOp[T]{})}} }

// Repartition is [RDD.Repartition] for pairs. It pays no heed to keys; PartitionBy does.
func (p PairRDD[K, V]) Repartition(n int) PairRDD[K, V] {
	return PairRDD[K, V]{dataset[Pair[K, V]]{p.h.repartition(n, dealOp[Pair[K, V]]{})}}
}

func (h handle) repartition(n int, op lineage.Sink) handle {
	return h.derive("Repartition", nil, checkPartitions(n), func([]*lineage.Layout) (lineage.Layout, error) {
		dep := lineage.Dep{Parent: h.node, Shuffle: h.sc.driver.NewShuffle(op, &shuffle.Partitioner{N: n})}
		return lineage.Layout{Partitions: n, Op: op, Deps: []lineage.Dep{dep}}, nil
	})
}

// dealOp is both sides of the shuffle.
type dealOp[T any] struct{}

func (dealOp[T]) Drain(c *lineage.Call) []byte {
	n := c.Plan.Partitioner.N
	next := rand.New(rand.NewPCG(uint64(c.Partition), 0)).IntN(n)
	return writeRecords(c, func(w *shuffle.Writer, _ T, encoded []byte) {
		w.Add(next, "", encoded)
		if next++; next == n {
			next = 0
		}
	})
}

func (dealOp[T]) Compute(c *lineage.Call, yield func(T) bool) bool {
	return readRecords(c, c.Batches(c.Fetch(0)), false, yield)
}

// writeRecords writes a shuffle of records that are not pairs. add gets each with its encoding.
func writeRecords[T any](c *lineage.Call, add func(w *shuffle.Writer, v T, encoded []byte)) []byte {
	return writeShuffle(c, func(w *shuffle.Writer) {
		encoding := codec.For[T]()
		var buf []byte
		lineage.Read(c, 0, func(v T) bool {
			var err error
			buf, err = encoding.Append(buf[:0], &v)
			c.Must(err)
			add(w, v, buf)
			return true
		})
	})
}

// readRecords decodes the records that are the values of in, or its keys.
func readRecords[T any](c *lineage.Call, in shuffle.Input, fromKeys bool, yield func(T) bool) bool {
	encoding := codec.For[T]()
	var records []T
	return in(func(b *shuffle.Batch) bool {
		records = slices.Grow(records[:0], len(b.Keys))[:len(b.Keys)]
		_, err := encoding.ShareAll(b.Concat(fromKeys), records)
		c.Must(err)
		for i := range records {
			if c.Check(); !yield(records[i]) {
				return false
			}
		}
		return true
	})
}

// Coalesce merges neighbouring partitions until there are at most n, without a shuffle. The records keep their order.
// The stage before it then runs as only n tasks; Repartition avoids that. The result has no partitioner.
func (r RDD[T]) Coalesce(n int) RDD[T] { return RDD[T]{dataset[T]{r.h.coalesce(n, gatherOpOf[T])}} }

// Coalesce is [RDD.Coalesce] for pairs.
func (p PairRDD[K, V]) Coalesce(n int) PairRDD[K, V] {
	return PairRDD[K, V]{dataset[Pair[K, V]]{p.h.coalesce(n, gatherOpOf[Pair[K, V]])}}
}

func (h handle) coalesce(n int, op func(gathering) any) handle {
	return h.derive("Coalesce", nil, checkPartitions(n), func(parents []*lineage.Layout) (lineage.Layout, error) {
		m := merging{from: parents[0].Partitions, to: min(n, parents[0].Partitions)}
		return lineage.Layout{Partitions: m.to, Op: op(m), Deps: []lineage.Dep{{Parent: h.node, Partitions: m.sources}}}, nil
	})
}

// Union returns the records of r and then of the others, repeats included, without a shuffle.
func (r RDD[T]) Union(others ...RDD[T]) RDD[T] {
	handles := make([]handle, len(others))
	for i, o := range others {
		handles[i] = o.h
	}
	return RDD[T]{dataset[T]{r.h.union(handles, gatherOpOf[T])}}
}

// Union is [RDD.Union] for pairs. If all share a partitioner it is kept, and partitions of the same number merge.
func (p PairRDD[K, V]) Union(others ...PairRDD[K, V]) PairRDD[K, V] {
	handles := make([]handle, len(others))
	for i, o := range others {
		handles[i] = o.h
	}
	return PairRDD[K, V]{dataset[Pair[K, V]]{p.h.union(handles, gatherOpOf[Pair[K, V]])}}
}

func (h handle) union(others []handle, op func(gathering) any) handle {
	inputs := append([]handle{h}, others...)
	return h.derive("Union", others, nil, func(parents []*lineage.Layout) (lineage.Layout, error) {
		var layout lineage.Layout
		var starts concatenating
		for i, in := range parents {
			if in.Partitions == 0 {
				continue
			}
			if len(starts) == 0 {
				layout.Partitioner = in.Partitioner
			} else if !in.Partitioner.Equal(layout.Partitioner) {
				layout.Partitioner = nil
			}
			layout.Deps = append(layout.Deps, lineage.Dep{Parent: inputs[i].node, Partitions: window(layout.Partitions, in.Partitions)})
			starts, layout.Partitions = append(starts, layout.Partitions), layout.Partitions+in.Partitions
		}
		if layout.Partitioner == nil {
			layout.Op = op(starts)
			return layout, nil
		}
		layout.Partitions, layout.Op = layout.Partitioner.N, op(aligning(len(starts)))
		for i := range layout.Deps {
			layout.Deps[i].Partitions = nil
		}
		return layout, nil
	})
}

// window maps n of a child's partitions, from start, to those of a parent.
func window(start, n int) func(int) []int {
	return func(child int) []int {
		if child < start || child >= start+n {
			return nil
		}
		return []int{child - start}
	}
}

// gathering says which partitions of its inputs make a partition.
type gathering interface {
	each(partition int, read func(input, partition int) bool) bool
}

// merging cuts a number of partitions into a smaller number of runs.
type merging struct{ from, to int }

func (m merging) sources(child int) (parents []int) {
	for p := sliceStart(child, m.to, uint64(m.from)); p < sliceStart(child+1, m.to, uint64(m.from)); p++ {
		parents = append(parents, int(p))
	}
	return parents
}

func (m merging) each(partition int, read func(input, partition int) bool) bool {
	return !slices.ContainsFunc(m.sources(partition), func(p int) bool { return !read(0, p) })
}

// concatenating holds the first partition that each input gives.
type concatenating []int

func (starts concatenating) each(partition int, read func(input, partition int) bool) bool {
	next, _ := slices.BinarySearch(starts, partition+1)
	return read(next-1, partition-starts[next-1])
}

// aligning is a number of inputs that are partitioned alike.
type aligning int

func (inputs aligning) each(partition int, read func(input, partition int) bool) bool {
	for input := range int(inputs) {
		if !read(input, partition) {
			return false
		}
	}
	return true
}

type gatherOp[T any] struct{ gathering }

func gatherOpOf[T any](g gathering) any { return gatherOp[T]{g} }

func (o gatherOp[T]) Compute(c *lineage.Call, yield func(T) bool) bool {
	return o.each(c.Partition, func(input, partition int) bool { return lineage.ReadPartition(c, input, partition, yield) })
}
