package rdd

import (
	"context"
	"errors"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/engine/action"
	"github.com/hibana-go/hibana/internal/engine/operator"
	"github.com/hibana-go/hibana/internal/engine/plan"
)

// handle is an RDD without its record type.
//
// For each record type that a program mentions, Go compiles four copies of every method of RDD[T] that has no
// type parameter of its own, and all the generic code that it reaches, whether the program calls it or not.
// So those methods leave all they can to the methods of handle, and the rest to a [loop]. They are never
// inlined, which keeps three of the copies down to one call. Generic operators have pointer receivers,
// which need fewer copies. TestCodeForEachRecordType holds all this to a budget.
//
// It is nil in the zero value of an RDD.
type handle = *ownedRDD

type ownedRDD struct {
	*owner
	rdd *plan.RDD
}

func (h handle) isZero() bool { return h == nil }

var errZero = errors.New("the RDD is the zero value; RDDs come from a Context")

// newHandle returns an RDD that the user's current call is building. If err is set, the first action reports it.
func (o *owner) newHandle(operation string, parents []*plan.RDD, define plan.Definition, err error) handle {
	return &ownedRDD{o, o.app.Graph.NewRDD(operation, parents, func(ctx context.Context, parents []*plan.Node) (plan.Layout, error) {
		if err != nil {
			return plan.Layout{}, err
		}
		layout, err := define(ctx, parents)
		if err == nil {
			err = checkFunctions(layout.Op)
		}
		return layout, err
	})}
}

// source returns an RDD with no parents.
func (o *owner) source(operation string, define plan.Definition, err error) handle {
	return o.newHandle(operation, nil, define, err)
}

// derive returns an RDD whose parents are h and others. It has h's record type until it is given another.
func (h handle) derive(operation string, define plan.Definition, err error, others ...handle) handle {
	if h.isZero() {
		return h
	}
	parents := []*plan.RDD{h.rdd}
	for _, o := range others {
		switch {
		case o.isZero():
			err = errZero
		case o.owner != h.owner:
			err = errors.New("the RDDs belong to different Contexts")
		default:
			parents = append(parents, o.rdd)
		}
	}
	derived := h.newHandle(operation, parents, define, err)
	derived.rdd.Records = h.rdd.Records
	return derived
}

// narrow returns an RDD that computes each partition from the same one of h.
//
//go:noinline
func (h handle) narrow(operation string, op plan.Operator, traits plan.Traits) handle {
	return h.derive(operation, operator.Narrow(op, traits), nil)
}

// mapped is narrow for an operator that works record by record.
//
//go:noinline
func (h handle) mapped(operation string, op plan.Operator) handle {
	return h.narrow(operation, op, plan.RecordByRecord)
}

// keysKept is like mapped, for an operator that also leaves each key in its partition.
//
//go:noinline
func (h handle) keysKept(operation string, op plan.Operator) handle {
	return h.narrow(operation, op, plan.RecordByRecord|plan.KeepsKeys)
}

// typed sets the record type of a new RDD.
//
//go:noinline
func (h handle) typed(records looper) dataset {
	if !h.isZero() {
		h.rdd.Records = loopedRecords{records}
	}
	return dataset{h}
}

// looper returns what runs the loops to which a pair is a record like any other. It is nil in the zero value.
func (h handle) looper() looper {
	if h.isZero() {
		return nil
	}
	return h.rdd.Records.(loopedRecords).looper
}

// checkKey says why the records have no natural order, or returns nil.
func (h handle) checkKey() error {
	if h.isZero() {
		return errZero
	}
	return codec.TypeOf(h.rdd.Records.Reflect()).CheckKey()
}

// act runs an action on the RDD. If invalid is set, it returns that instead, with the line that called the action.
func (h handle) act(ctx context.Context, name string, invalid error, run func(*action.Action) error) error {
	if h.isZero() {
		return errZero
	}
	a, err := action.Begin(ctx, h.app, name, h.rdd)
	if err != nil {
		return err
	}
	defer a.End()
	if invalid != nil {
		return a.Blame(invalid)
	}
	return publicError(run(a))
}

// ask is [handle.act] for an action that has an answer.
func ask[A any](ctx context.Context, h handle, name string, invalid error, run func(*action.Action) (A, error)) (answer A, _ error) {
	err := h.act(ctx, name, invalid, func(a *action.Action) (err error) {
		answer, err = run(a)
		return err
	})
	if err != nil {
		return *new(A), err
	}
	return answer, nil
}

func (h handle) resolve(ctx context.Context) (*plan.Node, error) {
	if h.isZero() {
		return nil, errZero
	}
	return h.rdd.Resolve(ctx)
}

// Context returns the Context that the RDD belongs to.
//
//go:noinline
func (r RDD[T]) Context() *Context { return (*Context)(r.h.ownerOrNil()) }

// Context is [RDD.Context] for pairs.
//
//go:noinline
func (p PairRDD[K, V]) Context() *Context { return (*Context)(p.h.ownerOrNil()) }

//go:noinline
func (h handle) ownerOrNil() *owner {
	if h.isZero() {
		return nil
	}
	return h.owner
}

// NumPartitions returns the number of partitions, which may be 0. It lists input files but runs no job.
//
//go:noinline
func (d dataset) NumPartitions(ctx context.Context) (int, error) {
	n, err := d.h.resolve(ctx)
	if err != nil {
		return 0, err
	}
	return n.Partitions, nil
}

// DebugString draws the lineage, an RDD on each line above its parents: partitions, operation, id, name
// and the line that built it. "+-" marks a parent behind a shuffle, and "|" each of several narrow parents.
// It lists input files but runs no job. If the RDD is invalid it says why.
//
//go:noinline
func (d dataset) DebugString() string {
	n, err := d.h.resolve(context.Background())
	if err != nil {
		return "invalid RDD: " + err.Error()
	}
	return n.Describe()
}
