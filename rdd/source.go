package rdd

import (
	"cmp"
	"context"
	"errors"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/operator"
	"github.com/hibana-go/hibana/internal/engine/plan"
)

// Parallelize returns a snapshot of items, cut into even, consecutive partitions, some perhaps empty.
//
// Options: [Partitions], by default [Context.DefaultParallelism].
func (c *Context) Parallelize[T any](items []T, opts ...Option) RDD[T] {
	return newRDD[T](c.owner().parallelize(codec.ValuesOf(items), opts))
}

func (o *owner) parallelize(items codec.Values, opts options) handle {
	if err := opts.allow(partitionsOption); err != nil {
		return o.source("Parallelize", nil, err)
	}
	define, err := operator.Parallelize(items, cmp.Or(opts.number(partitionsOption), o.app.Parallelism()))
	return o.source("Parallelize", define, err)
}

// Range returns the integers from start up to but not including end: none if end is not above start.
//
// Options: [Partitions], by default [Context.DefaultParallelism].
func (c *Context) Range(start, end int64, opts ...Option) RDD[int64] {
	define := operator.Range(start, end, cmp.Or(options(opts).number(partitionsOption), c.DefaultParallelism()))
	return newRDD[int64](c.owner().source("Range", define, options(opts).allow(partitionsOption)))
}

// Source is a user-defined input. On a cluster it is copied to executors, like a closure.
type Source[T any] interface {
	// Splits runs on the driver, at the first action. Each split becomes a partition.
	Splits(ctx context.Context) ([]Split, error)
	// Read runs on an executor, perhaps more than once. It stops when emit returns false.
	// Any goroutine may call emit until Read returns.
	Read(t *Task, s Split, emit func(T) bool) error
}

// Split is one partition of a [Source].
type Split struct {
	// Data tells Read what to read. It is plain data, like a record.
	Data any
	// Hosts are the machines on which the split is best read.
	Hosts []string
}

// From returns the records of a source. A source with no splits has no partitions.
func (c *Context) From[T any](s Source[T]) RDD[T] {
	if s == nil {
		return newRDD[T](c.owner().source("From", nil, errors.New("the source is nil")))
	}
	return newRDD[T](c.owner().from(s.Splits, &sourceOp[T]{s}))
}

//go:noinline
func (o *owner) from(list func(context.Context) ([]Split, error), op plan.Operator) handle {
	return o.source("From", func(ctx context.Context, _ []*plan.Node) (plan.Layout, error) {
		splits, err := list(ctx)
		layout := plan.Layout{Op: op}
		for _, s := range splits {
			layout.AddSplit(s, s.Hosts)
		}
		return layout, err
	}, nil)
}

type sourceOp[T any] struct{ source Source[T] }

func (o *sourceOp[T]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(T) bool)
	gate := c.OpenGate()
	defer gate.Close()
	return gate.Returned(o.source.Read(&Task{c}, c.Split().(Split), emitThrough(gate, func(v T) bool {
		c.Metrics.Input.Records++
		return yield(v)
	})))
}
