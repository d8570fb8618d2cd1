package operator

import (
	"fmt"
	"reflect"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/task"
)

// PairType is the typed half of every keyed operation: the few loops that must know the types of a key and a value.
//
// Between operators a record is one struct with both. The shuffle wants the keys in one slice and the values in another.
type PairType interface {
	// Reflect returns the type of the struct.
	Reflect() reflect.Type
	// Unzip reads the pairs of a narrow input into a batcher's keys and values.
	Unzip(c *executor.Call, input int, b *shuffle.Batcher) bool
	// NewZip returns the reverse: a function that sets each of pairs to a key and a value of r.
	NewZip() func(pairs codec.Values, r *shuffle.Records)
}

// CustomPartitioner is the typed half of a user's partitioner, and the Custom of a [shuffle.Partitioner].
type CustomPartitioner interface {
	// Partition returns the partition of a key.
	Partition(key codec.Values) int
	// User returns the user's partitioner, and the type of its keys.
	User() (partitioner any, key reflect.Type)
}

// Fields returns the key and the value of a pair.
func Fields(t PairType) (key, value codec.Field) {
	pair := codec.TypeOf(t.Reflect())
	return pair.Field(0), pair.Field(1)
}

func pairFormat(c *executor.Call, t PairType) *shuffle.Format {
	key, value := Fields(t)
	return c.Workspace().NewFormat(key.Type, value.Type)
}

// readPairs opens an input of a keyed operation, which is either shuffled or already partitioned rightly.
func readPairs(c *executor.Call, t PairType, input int) shuffle.Side {
	format := pairFormat(c, t)
	if c.IsShuffled(input) {
		return encodedSide(format, func(yield func(*shuffle.Batch) bool) bool { return fetchBatches(c, input)(yield) })
	}
	decoded := func(yield func(*shuffle.Records) bool) bool {
		b := format.NewBatcher(yield)
		if complete, could := c.ReadInto(input, b); could {
			return complete
		}
		return t.Unzip(c, input, b)
	}
	return shuffle.Side{Format: format, Decoded: decoded, Encoded: format.Encoded(decoded)}
}

// encodedSide returns the side whose records come from bytes that never change.
func encodedSide(format *shuffle.Format, in shuffle.Input) shuffle.Side {
	return shuffle.Side{Format: format, Encoded: in, Decoded: format.Decoded(in), IsStored: true}
}

// yieldPairs returns a consumer of keys and values that passes them to yield as pairs.
func yieldPairs(t PairType, yield func(codec.Values) bool) func(*shuffle.Records) bool {
	batch, zip := codec.TypeOf(t.Reflect()).Make(0), t.NewZip()
	return func(r *shuffle.Records) bool {
		batch = batch.Refit(r.Len())
		zip(batch, r)
		return yield(batch)
	}
}

// writePairs returns a consumer of keys and values that adds each to its partition of the task's shuffle.
func writePairs(c *executor.Call, w *shuffle.Writer, format *shuffle.Format) func(*shuffle.Records) bool {
	partitioner := c.Partitioner()
	return func(r *shuffle.Records) bool {
		b := format.Encode(r)
		if partitioner.Custom == nil {
			w.AddBatch(b, partitioner)
			return true
		}
		for i := range b.Keys {
			partition, err := customPartition(partitioner, r.Keys.At(i))
			c.Must(err)
			w.Add(partition, b.Keys[i], b.Values[i])
		}
		return true
	}
}

// customPartition returns the partition that a user's partitioner gives a key, or says what is wrong with that.
func customPartition(partitioner *shuffle.Partitioner, key codec.Values) (int, error) {
	custom := partitioner.Custom.(CustomPartitioner)
	users, keyType := custom.User()
	if keyType != key.Type().Reflect() {
		return 0, task.Permanent(fmt.Errorf("the partitioner %T does not take the keys of this RDD; was KeepPartitioner right?", users))
	}
	partition := custom.Partition(key)
	if partition < 0 || partition >= partitioner.N {
		return 0, task.Permanent(fmt.Errorf("the partitioner %T put the key %v in partition %d, but has only %d",
			users, key.Reflect().Index(0), partition, partitioner.N))
	}
	return partition, nil
}

// pairWriter shuffles pairs as they are.
type pairWriter struct{ pairs PairType }

func (s pairWriter) Drain(c *executor.Call) []byte {
	c.WriteShuffle(func(w *shuffle.Writer) {
		in := readPairs(c, s.pairs, 0)
		in.Decoded(writePairs(c, w, in.Format))
	})
	return nil
}

// pairReader returns pairs as they arrive, or sorted by key.
type pairReader struct {
	pairs              PairType
	sorted, descending bool
}

func (o pairReader) Compute(c *executor.Call, yield func(codec.Values) bool) bool {
	if !o.sorted && !c.IsShuffled(0) {
		return c.ReadValues(0, yield)
	}
	in := readPairs(c, o.pairs, 0)
	if o.sorted {
		in.Decoded = in.Format.Decoded(sortedInput(c, in.Encoded, shuffle.Order{Descending: o.descending}))
	}
	return in.Decoded(yieldPairs(o.pairs, yield))
}
