package rdd

import (
	"iter"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/engine/executor"
)

// recordType is the [looper] of T.
type recordType[T any] [0]T

func (*recordType[T]) run(l *loop) bool {
	var each func(T) bool
	switch l.kind {
	case filterLoop:
		keep, yield := l.f.(func(T) bool), l.yield.(func(T) bool)
		each = func(v T) bool { return !keep(v) || yield(v) }
	case foreachLoop:
		f := l.f.(func(T))
		each = func(v T) bool {
			f(v)
			return true
		}
	case partitionLoop:
		w := l.whole
		in := func(yield func(T) bool) { w.input.read(yield) }
		if sink, ok := l.f.(Sink[T]); ok {
			w.receipt, w.err = sink.Write(&w.task, in)
		} else {
			w.err = l.f.(func(*Task, iter.Seq[T]) error)(&w.task, in)
		}
		return true
	case inputLoop:
		reading, yield := l.reading, l.yield.(func(T) bool)
		each = func(v T) bool {
			reading.Pause()
			return reading.Resume(yield(v))
		}
	case numberLoop:
		yield := l.yield.(func(Pair[int64, T]) bool)
		each = func(v T) bool { return yield(Pair[int64, T]{l.ids.Next(), v}) }
	case foldLoop:
		b, add := l.batch, l.f.(func(T, T) T)
		zero, _ := b.zero.(func() T)
		accumulators, values := codec.Slice[T](b.accumulators)[:b.known], codec.Slice[T](b.values)[:len(b.ids)]
		for i, id := range b.ids {
			switch {
			case uint(id) < uint(len(accumulators)):
				accumulators[id] = add(accumulators[id], values[i])
			case zero != nil:
				accumulators = append(accumulators, add(zero(), values[i]))
			default:
				if accumulators = append(accumulators, values[i]); b.copies {
					l.detach(id)
				}
			}
		}
		return true
	default:
		return runLoop[T](l)
	}
	return executor.Read(l.call, 0, each)
}

// foldBatch has the arguments of a shuffle.Fold, and says how an accumulator starts.
type foldBatch struct {
	accumulators, values codec.Values
	known                int
	ids                  []int32
	// Without zero, an accumulator starts as the first value, or as a deep copy of it if copies is set.
	zero   any
	copies bool
}

//go:noinline
func (l *loop) detach(id int32) { l.call.Must(l.batch.accumulators.At(int(id)).Detach()) }
