package rdd

import (
	"cmp"
	"reflect"

	"github.com/hibana-go/hibana/internal/codec"
	"github.com/hibana-go/hibana/internal/lineage"
	"github.com/hibana-go/hibana/internal/shuffle"
)

// keyed describes an operation that needs all records of a key in one partition.
type keyed struct {
	operation string
	op        any
	// writers has a sink for each input, which is used unless that input is already partitioned rightly.
	writers []lineage.Sink
	key     keyType
	opts    options
	// extra are the options besides Partitions and PartitionWith.
	extra []optionKind
	// fallback chooses the partitioner if no option does. Nil is the default.
	fallback func(*Context, []*lineage.Layout) *shuffle.Partitioner
	err      error
}

// keyType is a type of key, and why it cannot be one.
type keyType struct {
	reflect.Type
	err error
}

// keyTypeOf accepts slices too, which only the keys that Distinct and its like make can hold.
func keyTypeOf[K any]() keyType {
	_, err := codec.OrderFor[K]()
	return keyType{reflect.TypeFor[K](), err}
}

func (h handle) byKey(k keyed, others ...handle) handle {
	chosen, err := k.opts.partitioner(k.key.Type)
	err = cmp.Or(k.opts.allow(append(k.extra, partitionsOption, partitionWithOption)...), err, k.key.err, k.err)
	inputs, op, writers, fallback := append([]handle{h}, others...), k.op, k.writers, k.fallback
	if fallback == nil {
		fallback = (*Context).defaultPartitioner
	}
	return h.derive(k.operation, others, err, func(parents []*lineage.Layout) (lineage.Layout, error) {
		p := chosen
		if p == nil {
			p = fallback(h.sc, parents)
		}
		layout := lineage.Layout{Partitions: p.N, Op: op, Partitioner: p}
		for i, in := range inputs {
			dep := lineage.Dep{Parent: in.node}
			if !p.Equal(parents[i].Partitioner) {
				dep.Shuffle = h.sc.driver.NewShuffle(writers[i], p)
			}
			layout.Deps = append(layout.Deps, dep)
		}
		return layout, nil
	})
}

// batched returns a narrow input of pairs in batches.
func batched[K, V any](c *lineage.Call, input int, format *shuffle.Format[K, V]) shuffle.Stream[K, V] {
	return batches(c, format, func(yield func(Pair[K, V]) bool) bool { return lineage.Read(c, input, yield) })
}

func batches[K, V any](c *lineage.Call, format *shuffle.Format[K, V], pairs func(func(Pair[K, V]) bool) bool) shuffle.Stream[K, V] {
	return func(yield func(*shuffle.Records[K, V]) bool) bool {
		r, limit := new(shuffle.Records[K, V]), 1
		flush := func() bool {
			// The position is that of the last record, not of the one that a user function may fail on.
			position := c.Position
			c.Position, limit = nil, format.Complete(r)
			more := yield(r)
			c.Position, r.Keys, r.Values = position, r.Keys[:0], r.Values[:0]
			return more
		}
		return pairs(func(p Pair[K, V]) bool {
			r.Keys, r.Values = append(r.Keys, p.Key), append(r.Values, p.Value)
			return len(r.Keys) < limit || flush()
		}) && (len(r.Keys) == 0 || flush())
	}
}

// decodedInput returns an input of a keyed operation as records.
func decodedInput[K, V any](c *lineage.Call, input int, format *shuffle.Format[K, V]) shuffle.Stream[K, V] {
	if c.IsShuffled(input) {
		return format.Decoded(c.Batches(c.Fetch(input)))
	}
	return batched(c, input, format)
}

// encodedInput returns an input of a keyed operation as bytes.
func encodedInput[K, V any](c *lineage.Call, input int, format *shuffle.Format[K, V]) shuffle.Input {
	if c.IsShuffled(input) {
		return c.Batches(c.Fetch(input))
	}
	return format.Encoded(batched(c, input, format))
}

// unbatched returns a consumer of batches that passes each pair to yield.
func unbatched[K, V any](c *lineage.Call, yield func(Pair[K, V]) bool) func(*shuffle.Records[K, V]) bool {
	return func(r *shuffle.Records[K, V]) bool {
		for i := range r.Keys {
			if c.Check(); !yield(Pair[K, V]{r.Keys[i], r.Values[i]}) {
				return false
			}
		}
		return true
	}
}

// writeShuffle writes the plan's shuffle with what fill adds.
func writeShuffle(c *lineage.Call, fill func(*shuffle.Writer)) []byte {
	w := c.NewWriter(c.Plan.Partitioner.N)
	defer w.Close()
	fill(w)
	c.Output = w.Commit(c.Shuffles, c.Plan.Shuffle)
	return nil
}

// partitioned returns a consumer of batches that adds each record to its partition.
func partitioned[K, V any](c *lineage.Call, w *shuffle.Writer, format *shuffle.Format[K, V]) func(*shuffle.Records[K, V]) bool {
	p := c.Plan.Partitioner
	return func(r *shuffle.Records[K, V]) bool {
		b := format.Encode(r)
		if p.Custom == nil {
			w.AddBatch(b, p)
			return true
		}
		for i := range r.Keys {
			partition, err := customPartition(p, r.Keys[i])
			c.Must(err)
			w.Add(partition, b.Keys[i], b.Values[i])
		}
		return true
	}
}

// pairWriter shuffles pairs as they are.
type pairWriter[K, V any] struct{}

func (pairWriter[K, V]) Drain(c *lineage.Call) []byte {
	return writeShuffle(c, func(w *shuffle.Writer) {
		format := shuffle.NewFormat[K, V](&c.Workspace)
		batched(c, 0, format)(partitioned(c, w, format))
	})
}

// PartitionBy returns the pairs, each in the partition that part gives its key. If p is already so
// partitioned there is no shuffle.
func (p PairRDD[K, V]) PartitionBy(part Partitioner[K]) PairRDD[K, V] {
	return PairRDD[K, V]{dataset[Pair[K, V]]{p.h.byKey(keyed{
		operation: "PartitionBy", op: pairReader[K, V]{}, writers: []lineage.Sink{pairWriter[K, V]{}},
		key: keyTypeOf[K](), opts: options{PartitionWith(part)},
	})}}
}

// pairReader returns pairs as they arrive, or sorted by key.
type pairReader[K, V any] struct{ sorted, descending bool }

func (o pairReader[K, V]) Compute(c *lineage.Call, yield func(Pair[K, V]) bool) bool {
	if !o.sorted && !c.IsShuffled(0) {
		return lineage.Read(c, 0, yield)
	}
	format := shuffle.NewFormat[K, V](&c.Workspace)
	in := encodedInput(c, 0, format)
	if o.sorted {
		in = sortedInput(c, in, shuffle.Order{Descending: o.descending})
	}
	return format.Decoded(in)(unbatched(c, yield))
}
