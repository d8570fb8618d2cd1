package rdd

import (
	"iter"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/operator"
	"github.com/hibana-go/hibana/internal/task"
)

// A loop is the work of an action that calls a user's function for each record. Every record type has all
// these actions, so they share one typed half: a generic type for each would be much more to compile.
type loop struct {
	call *executor.Call
	// f is the user's function, and to is what takes its results: one of the cases in [runLoop] or the run methods.
	f, to any
}

// looper runs loops on records of one type.
type looper interface{ run(l *loop) }

type recordLooper[T any] struct{}

func (*recordLooper[T]) run(l *loop) {
	switch to := l.to.(type) {
	case nil:
		f := l.f.(func(T))
		executor.Read(l.call, 0, func(v T) bool {
			f(v)
			return true
		})
	case *wholePartition:
		to.err = l.f.(func(*Task, iter.Seq[T]) error)(&to.task, inputOf[T](l.call, to.gate, 0))
	default:
		runLoop[T](l)
	}
}

func (*pairType[K, V]) run(l *loop) {
	switch to := l.to.(type) {
	case nil:
		f := l.f.(func(K, V))
		executor.Read(l.call, 0, func(p Pair[K, V]) bool {
			f(p.Key, p.Value)
			return true
		})
	case *wholePartition:
		to.err = l.f.(func(*Task, iter.Seq2[K, V]) error)(&to.task, pairInputOf[K, V](l.call, to.gate))
	default:
		runLoop[Pair[K, V]](l)
	}
}

// runLoop runs the loops in which a pair is a record like any other.
func runLoop[T any](l *loop) {
	switch to := l.to.(type) {
	case *operator.Sum:
		addAll(l.call, to, l.f.(func(T, T) T))
	case *operator.Numbers:
		value := l.f.(func(T) float64)
		executor.Read(l.call, 0, func(v T) bool {
			to.Add(value(v))
			return true
		})
	case *comparison:
		compare := l.f.(func(a, b T) int)
		*to = func(a, b codec.Values) int { return sign(compare(codec.Slice[T](a)[0], codec.Slice[T](b)[0])) }
	}
}

func sign(n int) int { return max(-1, min(n, 1)) }

// recordFunc is a user's function with the looper of its records.
type recordFunc struct {
	looper
	f any
}

// These give a recordFunc the forms that the engine takes.
type (
	reducer       recordFunc // an [operator.Adder]
	measure       recordFunc // an [operator.Measure]
	rankFunc      recordFunc // an [operator.Ranking]
	foreachSink   recordFunc // an [executor.Sink]
	partitionSink recordFunc // an [executor.Sink]
)

func (r reducer) Read(c *executor.Call, sum *operator.Sum)         { r.run(&loop{c, r.f, sum}) }
func (m measure) Read(c *executor.Call, numbers *operator.Numbers) { m.run(&loop{c, m.f, numbers}) }

type comparison func(a, b codec.Values) int

func (r rankFunc) Comparison() func(a, b codec.Values) int {
	var compare comparison
	r.run(&loop{f: r.f, to: &compare})
	return compare
}

func (s foreachSink) Drain(c *executor.Call) []byte {
	s.run(&loop{call: c, f: s.f})
	return nil
}

// Combine implements [plan.DivisibleSink].
func (foreachSink) Combine([][]byte) []byte { return nil }

// wholePartition is one call of the function of ForeachPartition.
type wholePartition struct {
	task Task
	gate *task.Gate
	err  error
}

func (s partitionSink) Drain(c *executor.Call) []byte {
	whole := &wholePartition{task: Task{c}, gate: c.OpenGate()}
	defer whole.gate.Close()
	s.run(&loop{c, s.f, whole})
	whole.gate.Returned(whole.err)
	return nil
}
