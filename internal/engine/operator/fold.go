package operator

import (
	"reflect"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/engine/action"
	"github.com/hibana-go/hibana/internal/engine/executor"
)

// Adder is the typed half of Reduce, Fold and Aggregate.
type Adder interface {
	// Read adds each record of the first input to a sum.
	Read(c *executor.Call, sum *Sum)
}

// Fold is Reduce, Fold or Aggregate, with a total of some type A. Zero and Merge run only once for
// each partition, so they are called by reflection, which needs no code for each type.
type Fold struct {
	Add Adder
	// Zero is a func() A. If it is nil, A is the type of the records and the total starts as the first of them.
	Zero any
	// Merge is a func(A, A) A.
	Merge any
}

// Run returns the total of all records, or no value if there is neither a record nor Zero.
// It merges the partitions' totals as they arrive, in order.
func (f Fold) Run(a *action.Action) (total codec.Values, err error) {
	defer recoverMerge(&err)
	total = f.start()
	err = mergeRecords(a, f, total.Type(), func(partial codec.Values) {
		if total.Len() == 0 {
			total = partial
		} else if partial.Len() > 0 {
			setToResult(total, f.Merge, firstOf(total), firstOf(partial))
		}
	})
	return total, err
}

// start returns the total of no records, with room for one value.
func (f Fold) start() codec.Values {
	total := codec.TypeOf(reflect.TypeOf(f.Merge).Out(0)).Make(1)
	if f.Zero == nil {
		return total.Sub(0, 0)
	}
	setToResult(total, f.Zero)
	return total
}

func firstOf(v codec.Values) reflect.Value { return v.Reflect().Index(0) }

func setToResult(one codec.Values, function any, args ...reflect.Value) {
	firstOf(one).Set(reflect.ValueOf(function).Call(args)[0])
}

// Drain implements [executor.Sink].
func (f Fold) Drain(c *executor.Call) []byte {
	s := &Sum{call: c, total: f.start(), record: c.InputType(0).Make(1)}
	s.Total, s.Record = codec.PointerTo(s.total.At(0)), codec.PointerTo(s.record)
	s.isolator = codec.NewIsolator(s.total.Type(), s.record.Type())
	s.Guarded = s.total.Len() == 0 || s.isolator != nil
	f.Add.Read(c, s)
	return resultOf(c, s.total)
}

// Sum is the total of one partition while an [Adder] reads it.
type Sum struct {
	// Total points to the total, and Record to room for one record.
	Total, Record any
	// Guarded says that the next record must be put in Record, and added between calls of Before and After.
	Guarded bool

	call          *executor.Call
	total, record codec.Values
	isolator      *codec.Isolator
}

// Before prepares Record, and reports whether to add it. It reports false if it has made the record the total.
func (s *Sum) Before() bool {
	if s.total.Len() > 0 {
		s.isolator.Before(s.record)
		return true
	}
	s.total, s.Guarded = s.total.At(0), s.isolator != nil
	s.total.CopyFrom(s.record)
	s.call.Must(s.total.Detach())
	return false
}

// After gives the total its own copy of whatever it now shares with Record.
//
//go:noinline
func (s *Sum) After() { s.isolator.After(s.total, s.record) }
