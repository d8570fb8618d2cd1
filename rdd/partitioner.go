package rdd

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/operator"
)

// Partitioner says which partition holds a key. Two are equal when their type and content are, and an
// RDD that already has an equal partitioner is not shuffled again.
type Partitioner[K comparable] interface {
	NumPartitions() int
	// Partition returns a number from 0 to NumPartitions()-1, the same for equal keys in every process.
	Partition(key K) int
}

// HashPartitioner returns the partitioner that keyed operations use by default, with n partitions.
func HashPartitioner[K comparable](n int) Partitioner[K] { return hashPartitioner[K]{n} }

type hashPartitioner[K comparable] struct{ n int }

func (p hashPartitioner[K]) NumPartitions() int { return p.n }
func (p hashPartitioner[K]) hashes()            {}

func (p hashPartitioner[K]) Partition(key K) int {
	return hashPartition(codec.ValuesOf([]K{key}), p.n)
}

func hashPartition(key codec.Values, n int) int {
	if err := key.Type().CheckKey(); err != nil {
		panic(err)
	}
	return (&shuffle.Partitioner{N: n}).Of(codec.View(key.AppendKey(nil)))
}

// PartitionWith has a keyed operation use p.
func PartitionWith[K comparable](p Partitioner[K]) Option {
	return partitionWith(&customPartitioner[K]{p})
}

// customPartitioner is the [operator.CustomPartitioner] for keys of type K.
type customPartitioner[K comparable] struct{ users Partitioner[K] }

func (p *customPartitioner[K]) Partition(key codec.Values) int {
	return p.users.Partition(*codec.PointerTo(key).(*K))
}

func (p *customPartitioner[K]) User() (any, reflect.Type) { return p.users, reflect.TypeFor[K]() }

// chosenPartitioner is the value of [PartitionWith].
type chosenPartitioner struct {
	*shuffle.Partitioner
	key reflect.Type
}

func partitionWith(custom operator.CustomPartitioner) Option {
	users, key := custom.User()
	p, _ := users.(interface{ NumPartitions() int })
	if p == nil {
		return Option{kind: partitionWithOption, err: errors.New("the partitioner is nil")}
	}
	chosen := &shuffle.Partitioner{N: p.NumPartitions()}
	if _, isHash := p.(interface{ hashes() }); !isHash {
		chosen.Custom = custom
	}
	return Option{partitionWithOption, chosenPartitioner{chosen, key}, operator.CheckPartitions(chosen.N)}
}

// partitioner returns the one that the options ask for, or nil.
func (opts options) partitioner(key reflect.Type) (*shuffle.Partitioner, error) {
	n := opts.number(partitionsOption)
	value, _ := opts.find(partitionWithOption)
	chosen, given := value.(chosenPartitioner)
	switch {
	case given && chosen.key != key:
		return nil, fmt.Errorf("the partitioner is for keys of type %v, not %v", chosen.key, key)
	case given && n != 0 && n != chosen.N:
		return nil, fmt.Errorf("Partitions(%d) contradicts the partitioner, which has %d", n, chosen.N)
	case given:
		return chosen.Partitioner, nil
	case n != 0:
		return &shuffle.Partitioner{N: n}, nil
	}
	return nil, nil
}

// parallelism returns spark.default.parallelism, or zero if that is not set.
func (h handle) parallelism() int {
	if h.isZero() || !conf.DefaultParallelism.IsSet(h.app.Settings) {
		return 0
	}
	return h.app.Parallelism()
}

// byKey returns the RDD of a keyed operation, partitioned as the options say. The caller has checked
// which options there are, with [options.allowKeyed], and passes any mistake as err.
//
//go:noinline
func (h handle) byKey(operation string, k operator.Keyed, opts options, err error, others ...handle) handle {
	key, _ := operator.Fields(k.Inputs[0])
	chosen, badChoice := opts.partitioner(key.Reflect())
	forceChoices := !h.isZero() && conf.ForceChoices.Get(h.app.Settings)
	return h.derive(operation, k.Define(chosen, h.parallelism(), forceChoices), cmp.Or(err, badChoice, key.CheckKey()), others...)
}

// allowKeyed is [options.allow] for a keyed operation, which always takes [Partitions] and [PartitionWith].
func (opts options) allowKeyed(kinds ...optionKind) error {
	return opts.allow(append(kinds, partitionsOption, partitionWithOption)...)
}

// PartitionBy returns the pairs, each in the partition that part gives its key. If p is already so
// partitioned there is no shuffle.
//
//go:noinline
func (p PairRDD[K, V]) PartitionBy(part Partitioner[K]) PairRDD[K, V] {
	p.h = p.h.partitionBy("PartitionBy", &customPartitioner[K]{part}, new(pairType[K, V]), false)
	return p
}

//go:noinline
func (h handle) partitionBy(operation string, part operator.CustomPartitioner, records looper, sorted bool) handle {
	pairs := loopedPairs{records}
	opts := options{partitionWith(part)}
	return h.byKey(operation, operator.PartitionBy(pairs, sorted), opts, opts.allowKeyed())
}
