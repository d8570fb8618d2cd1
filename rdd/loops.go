package rdd

import (
	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/operator"
	"github.com/hibana-go/hibana/internal/task"
)

// A loop is the typed half of a method that has no type parameter of its own. Go compiles such code for every
// record type, used or not, and each function or type costs more than the few lines in it. So the loops are
// cases of one method, in recordtype.go and pairtype.go. loopops.go has the operators and sinks that run them.
type loop struct {
	kind loopKind
	call *executor.Call
	// f is the user's function, and yield what takes the loop's records.
	f, yield any

	// Each of the rest serves the kinds that name it.
	loan       *executor.Loan
	sum        *operator.Sum
	numbers    *operator.Numbers
	comparison func(a, b codec.Values) int
	records    codec.Values
	whole      *wholePartition
	reading    *task.Reading
	ids        *operator.IDs
	fold       shuffle.Fold
	zero       any
	copies     bool
	input      int
	batcher    *shuffle.Batcher
	unzipped   *shuffle.Records
}

type loopKind uint8

const (
	// To these a pair is a record like any other.
	lendLoop    loopKind = iota // sets yield to one that passes records to loan
	reduceLoop                  // adds the records to sum
	measureLoop                 // adds a number for each to numbers
	compareLoop                 // sets comparison to f
	allLoop                     // yields records, each with a nil error

	// The user's functions in these take a pair as two arguments.
	filterLoop    // yields the records that f keeps
	foreachLoop   // calls f for each
	partitionLoop // calls f once, with whole
	inputLoop     // yields to the body of a user's loop, and pauses reading meanwhile

	// These are only for a recordType.
	numberLoop // yields each record with the next of ids
	// foldLoop sets fold to f. Without zero, an accumulator starts as its first value, or with copies as a deep copy of that.
	foldLoop

	// These are only for a pairType.
	keysLoop
	valuesLoop
	unzipLoop // puts the pairs of input in batcher
	zipLoop   // sets records to the keys and values of unzipped
)

// looper runs loops on records of one type, and reports whether they reached the end.
// It points to an empty array of those records, which tells their type with no method to compile.
type looper interface{ run(l *loop) bool }

// runLoop runs the loops to which a pair is a record like any other.
func runLoop[T any](l *loop) bool {
	switch l.kind {
	case lendLoop:
		loan, slot := l.loan, l.loan.Slot.(*T)
		l.yield = func(v T) bool {
			*slot = v
			return executor.Pass(loan)
		}
	case reduceLoop:
		addAll(l.call, l.sum, l.f.(func(T, T) T))
	case measureLoop:
		numbers, value := l.numbers, l.f.(func(T) float64)
		executor.Read(l.call, 0, func(v T) bool {
			numbers.Add(value(v))
			return true
		})
	case allLoop:
		yield := l.yield.(func(T, error) bool)
		for _, v := range codec.Slice[T](l.records) {
			if !yield(v, nil) {
				return false
			}
		}
	default: // compareLoop
		compare := l.f.(func(a, b T) int)
		l.comparison = func(a, b codec.Values) int {
			return max(-1, min(compare(*codec.PointerTo(a).(*T), *codec.PointerTo(b).(*T)), 1))
		}
	}
	return true
}

// wholePartition is one call of the function of ForeachPartition, or of a sink's Write.
type wholePartition struct {
	task    Task
	input   *firstInput
	receipt any
	err     error
}
