package rdd

import (
	"reflect"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/operator"
)

// This file gives each [loop] the form that the engine takes. Nothing in it is generic.

// loopedRecords is the [executor.Records] of a looper's type.
type loopedRecords struct{ looper }

func (r loopedRecords) Reflect() reflect.Type { return reflect.TypeOf(r.looper).Elem().Elem() }

func (r loopedRecords) Lend(loan *executor.Loan) executor.Yield {
	l := &loop{kind: lendLoop, loan: loan}
	r.run(l)
	return l.yield
}

// recordFunc is a user's function with the looper of its records.
type recordFunc struct {
	looper
	f any
}

type (
	reducer       recordFunc // an [operator.Adder]
	measure       recordFunc // an [operator.Measure]
	rankFunc      recordFunc // an [operator.Ranking]
	filterOp      recordFunc // an [executor.Op]
	foreachSink   recordFunc // an [executor.Sink]
	partitionSink recordFunc // an [executor.Sink]
	sinkWriter    recordFunc // an [operator.PartitionWriter], whose f is a [Sink]
)

func (r reducer) Read(c *executor.Call, sum *operator.Sum) {
	r.run(&loop{kind: reduceLoop, call: c, f: r.f, sum: sum})
}

func (m measure) Read(c *executor.Call, numbers *operator.Numbers) {
	m.run(&loop{kind: measureLoop, call: c, f: m.f, numbers: numbers})
}

func (r rankFunc) Comparison() func(a, b codec.Values) int {
	l := &loop{kind: compareLoop, f: r.f}
	r.run(l)
	return l.comparison
}

func (o filterOp) Compute(c *executor.Call, yield executor.Yield) bool {
	return o.run(&loop{kind: filterLoop, call: c, f: o.f, yield: yield})
}

func (s foreachSink) Drain(c *executor.Call) []byte {
	s.run(&loop{kind: foreachLoop, call: c, f: s.f})
	return nil
}

// Combine implements [plan.DivisibleSink].
func (foreachSink) Combine([][]byte) []byte { return nil }

func (s partitionSink) Drain(c *executor.Call) []byte {
	recordFunc(s).passPartition(c)
	return nil
}

func (w sinkWriter) Write(c *executor.Call) any { return recordFunc(w).passPartition(c) }

func (r recordFunc) passPartition(c *executor.Call) (receipt any) {
	gate := c.OpenGate()
	defer gate.Close()
	whole := &wholePartition{task: Task{c}, input: newFirstInput(c, gate, r.looper)}
	r.run(&loop{kind: partitionLoop, call: c, f: r.f, whole: whole})
	gate.Returned(whole.err)
	return whole.receipt
}

// fieldOp is Keys or Values.
type fieldOp struct {
	looper
	kind loopKind
}

func (o fieldOp) Compute(c *executor.Call, yield executor.Yield) bool {
	return o.run(&loop{kind: o.kind, call: c, yield: yield})
}

// numberOp is ZipWithIndex or ZipWithUniqueID.
type numberOp struct {
	looper
	numbering *operator.Numbering
}

func (o numberOp) Compute(c *executor.Call, yield executor.Yield) bool {
	ids := o.numbering.IDs(c)
	return ids.Finish(o.run(&loop{kind: numberLoop, call: c, yield: yield, ids: ids}))
}

// reducing is the [operator.Combiner] of ReduceByKey, and with zero that of FoldByKey.
type reducing struct {
	values  looper
	f, zero any
}

func (r reducing) Folds(c *executor.Call) (add, merge shuffle.Fold) {
	hasPointers := !codec.TypeOf(loopedRecords{r.values}.Reflect()).PointerFree()
	adding, merging := &loop{kind: foldLoop, call: c, f: r.f, zero: r.zero, copies: hasPointers}, &loop{kind: foldLoop, f: r.f}
	r.values.run(adding)
	r.values.run(merging)
	return isolated(adding.fold, merging.fold)
}

// loopedPairs is the [operator.PairType] of a looper of pairs.
type loopedPairs struct{ looper }

func (p loopedPairs) Reflect() reflect.Type { return loopedRecords(p).Reflect() }

func (p loopedPairs) Unzip(c *executor.Call, input int, b *shuffle.Batcher) bool {
	return p.run(&loop{kind: unzipLoop, call: c, input: input, batcher: b})
}

func (p loopedPairs) NewZip() func(codec.Values, *shuffle.Records) {
	l := &loop{kind: zipLoop}
	return func(pairs codec.Values, r *shuffle.Records) {
		l.records, l.unzipped = pairs, r
		p.run(l)
	}
}
