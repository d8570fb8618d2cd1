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
		add := l.f.(func(T, T) T)
		zero, _ := l.zero.(func() T)
		l.fold = func(all codec.Values, known int, ids []int32, batch codec.Values) {
			accumulators, values := codec.Slice[T](all)[:known], codec.Slice[T](batch)[:len(ids)]
			for i, id := range ids {
				switch {
				case uint(id) < uint(len(accumulators)):
					accumulators[id] = add(accumulators[id], values[i])
				case zero != nil:
					accumulators = append(accumulators, add(zero(), values[i]))
				default:
					if accumulators = append(accumulators, values[i]); l.copies {
						detach(l.call, all, id)
					}
				}
			}
		}
		return true
	default:
		return runLoop[T](l)
	}
	return executor.Read(l.call, 0, each)
}

//go:noinline
func detach(c *executor.Call, all codec.Values, id int32) { c.Must(all.At(int(id)).Detach()) }
