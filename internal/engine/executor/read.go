package executor

import (
	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/plan"
)

// Op computes a partition of an RDD, record by record. Implementations are structs of
// users' functions and plain data, never closures of generic code, so that they can be shipped.
type Op interface {
	// Compute passes the records to yield until that returns false, and reports whether it reached the end.
	Compute(c *Call, yield Yield) bool
}

// Yield is a func(T) bool, where T is the record type of the operator's RDD. If Op had that
// as a type parameter, Go would compile more for every type of record that a program mentions.
type Yield any

// UntypedOp is like an [Op], but is compiled once for all record types. That matters because Go compiles
// every method of RDD[T], and all the generic code it reaches, for each T that a program mentions.
type UntypedOp interface {
	// Compute lends the records to yield, one or a few at a time.
	Compute(c *Call, yield func(codec.Values) bool) bool
}

// Sink consumes a partition of its one input. It writes a shuffle, or returns an action's encoded result.
type Sink interface {
	Drain(c *Call) []byte
}

// Records is the [plan.Records] of every RDD. It also lets untyped code run an [Op] of its type.
type Records interface {
	plan.Records
	// Lend returns a yield that puts each record in the loan's slot, and passes it on.
	Lend(l *Loan) Yield
}

// A Loan is a request of untyped code for the records of an [Op].
type Loan struct {
	// Slot points to room for one record.
	Slot any

	one   codec.Values
	yield func(codec.Values) bool
}

// Pass lends the record in a loan's slot, and reports whether more are wanted.
// It is a function because Go would not inline a method in a user's package.
func Pass(l *Loan) bool { return l.yield(l.one) }

// Read passes the same partition of a narrow input to yield, and reports whether it reached the end.
// It takes the partition from the cache, or else computes it.
//
//go:noinline
func Read[T any](c *Call, input int, yield func(T) bool) bool {
	parent := c.parent(input, c.Partition)
	return parent.readEither(yield, func(batch codec.Values) bool {
		records := codec.Slice[T](batch)
		for i := range records {
			parent.cursor = i
			if parent.Check(); !yield(records[i]) {
				return false
			}
		}
		return true
	})
}

// readEither passes the records to typed if they come straight from an [Op], and otherwise to untyped, which keeps the cursor.
//
//go:noinline
func (c *Call) readEither(typed Yield, untyped func(codec.Values) bool) bool {
	switch op := c.directOp().(type) {
	case Op:
		return c.finish(op.Compute(c, typed))
	case Relay:
		return c.finish(c.relay(op, typed, untyped))
	}
	c.tracksCursor = true
	return c.read(untyped)
}

// Relay is an [UntypedOp] that only passes on some partitions of its input, so a typed reader can take them itself.
type Relay interface {
	// Sources returns the input's partitions that make up one of the operator's, in order.
	Sources(partition int) []int
}

func (c *Call) relay(r Relay, typed Yield, untyped func(codec.Values) bool) bool {
	for _, partition := range r.Sources(c.Partition) {
		parent, more := c.parent(0, partition), false
		if op, ok := parent.directOp().(Op); ok {
			more = parent.finish(op.Compute(parent, typed))
		} else {
			more = parent.read(untyped)
		}
		if !more {
			return false
		}
	}
	return true
}

// BatchingOp is an [Op] of pairs that can also put their keys and values straight in a shuffle's batches.
// That spares each record a call and two copies, which is much of the cost of grouping by a few keys.
type BatchingOp interface {
	ComputeInto(c *Call, b *shuffle.Batcher) bool
}

// ReadInto has a narrow input fill a batcher, and reports whether it reached the end.
// It does nothing, and reports that it could not, unless the input is computed by a [BatchingOp].
func (c *Call) ReadInto(input int, b *shuffle.Batcher) (complete, could bool) {
	parent := c.parent(input, c.Partition)
	op, could := parent.directOp().(BatchingOp)
	return could && parent.finish(op.ComputeInto(parent, b)), could
}

// YieldBatch passes a source's batch to yield and counts it as input. [Call.Cursor] meanwhile tells which record the task is at.
// [Read] keeps the cursor itself, and so gets the batch whole. Any other consumer gets one record at a time.
func (c *Call) YieldBatch(batch codec.Values, yield func(codec.Values) bool) bool {
	more := true
	if c.tracksCursor {
		more = yield(batch)
	} else {
		for i := 0; more && i < batch.Len(); i++ {
			c.Check()
			c.cursor = i
			more = yield(batch.At(i))
		}
	}
	c.Metrics.Input.Records += int64(min(c.cursor+1, batch.Len()))
	c.cursor = 0
	return more
}

// Cursor returns the index of the latest record that was passed on from the batch of [Call.YieldBatch].
func (c *Call) Cursor() int { return c.cursor }

// ReadValues is [Read] for untyped code. It lends yield one record or a few at a time; how many
// depends on what is cached, so it must not affect a result.
func (c *Call) ReadValues(input int, yield func(codec.Values) bool) bool {
	return c.ReadPartition(input, c.Partition, yield)
}

// ReadEach is like ReadValues, with one record at a time.
func (c *Call) ReadEach(input int, yield func(codec.Values) bool) bool {
	return c.ReadValues(input, func(batch codec.Values) bool {
		if batch.Len() == 1 {
			return yield(batch)
		}
		for i := range batch.Len() {
			if c.Check(); !yield(batch.At(i)) {
				return false
			}
		}
		return true
	})
}

// ReadPartition is like ReadValues, for any partition.
func (c *Call) ReadPartition(input, partition int, yield func(codec.Values) bool) bool {
	return c.parent(input, partition).read(yield)
}

// parent returns the call for a partition of a narrow input. A union that is not persisted has no work
// of its own, so the call is then for the partition that the union stands for.
func (c *Call) parent(input, partition int) *Call {
	p := plan.Partition{Node: c.inputs[input].Parent, Index: partition}
	if p.Node.Traits.Has(plan.Concatenates) && !p.Node.Persisted() {
		p = p.Locate()
	}
	return c.attempt.newCall(p)
}

// directOp returns the call's operator, or nil if its records go through the cache.
func (c *Call) directOp() plan.Operator {
	if c.node.Persisted() {
		return nil
	}
	return c.node.Op
}

func (c *Call) read(yield func(codec.Values) bool) bool {
	if c.node.Persisted() {
		return c.readPersisted(yield)
	}
	return c.compute(yield)
}

func (c *Call) compute(yield func(codec.Values) bool) bool {
	if c.node.Traits.Has(plan.Concatenates) {
		return c.attempt.newCall(c.partition().Locate()).read(yield)
	}
	if op, ok := c.node.Op.(UntypedOp); ok {
		return c.finish(op.Compute(c, yield))
	}
	one := c.Type().Make(1)
	return c.finish(c.node.Op.(Op).Compute(c, c.node.Records.(Records).Lend(&Loan{codec.PointerTo(one), one, yield})))
}
