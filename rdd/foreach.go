package rdd

import (
	"context"
	"iter"

	"github.com/hibana-go/hibana/internal/engine/action"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
)

// Foreach calls f for each record, at least once: tasks run concurrently, on executors, and may run again.
//
//go:noinline
func (r RDD[T]) Foreach(ctx context.Context, f func(T)) error {
	return r.h.foreach(ctx, new(recordType[T]), f)
}

// Foreach is [RDD.Foreach] for pairs.
//
//go:noinline
func (p PairRDD[K, V]) Foreach(ctx context.Context, f func(K, V)) error {
	return p.h.foreach(ctx, new(pairType[K, V]), f)
}

// ForeachPartition calls f for each partition, even an empty one, at least once. An error fails the task.
// If the input fails, the code after f's loop does not run, so that is the place to commit.
//
//go:noinline
func (r RDD[T]) ForeachPartition(ctx context.Context, f func(t *Task, in iter.Seq[T]) error) error {
	return r.h.foreachPartition(ctx, new(recordType[T]), f)
}

// ForeachPartition is [RDD.ForeachPartition] for pairs.
//
//go:noinline
func (p PairRDD[K, V]) ForeachPartition(ctx context.Context, f func(t *Task, in iter.Seq2[K, V]) error) error {
	return p.h.foreachPartition(ctx, new(pairType[K, V]), f)
}

//go:noinline
func (h handle) foreach(ctx context.Context, records looper, f any) error {
	return h.drain(ctx, "Foreach", foreachSink{records, f})
}

//go:noinline
func (h handle) foreachPartition(ctx context.Context, records looper, f any) error {
	return h.drain(ctx, "ForeachPartition", partitionSink{records, f})
}

func (h handle) drain(ctx context.Context, name string, sink executor.Sink) error {
	return h.act(ctx, name, checkFunctions(sink), func(a *action.Action) error {
		_, err := a.Gather(plan.Job{Sink: sink})
		return err
	})
}
