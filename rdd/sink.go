package rdd

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/hibana-go/hibana/internal/engine/action"
	"github.com/hibana-go/hibana/internal/engine/operator"
	"github.com/hibana-go/hibana/internal/task"
)

// Sink is a user-defined output. On a cluster it is copied to executors, like a [Source].
//
// A partition may be written more than once, even at the same time. For each record to appear once,
// Write puts its records somewhere of its own and says where in its receipt, and Commit publishes those.
type Sink[T any] interface {
	// Write runs on an executor, once for each attempt at a partition, even an empty one. Its receipt is plain data,
	// like a record, or nil. It reads its input as the function of [RDD.ForeachPartition] does.
	Write(t *Task, in iter.Seq[T]) (receipt any, err error)
	// Commit runs on the driver, with the receipt of one attempt for each partition, in order.
	Commit(ctx context.Context, receipts []any) error
	// Abort runs on the driver if the job or Commit fails, panics or is cancelled. Its context has the values of
	// the action's, but is never cancelled. A Write that ignores its task's context may still be running.
	Abort(ctx context.Context) error
}

// SaveTo writes every partition to a sink and commits it. If it returns an error, it has called Abort, once.
//
//go:noinline
func (r RDD[T]) SaveTo(ctx context.Context, s Sink[T]) error {
	return r.h.saveTo(ctx, new(recordType[T]), s)
}

// committer is the part of a [Sink] that runs on the driver.
type committer interface {
	Commit(ctx context.Context, receipts []any) error
	Abort(ctx context.Context) error
}

//go:noinline
func (h handle) saveTo(ctx context.Context, records looper, sink committer) (err error) {
	const name = "SaveTo"
	if sink == nil {
		return h.act(ctx, name, errors.New("the sink is nil"), nil)
	}
	committed := false
	defer func() {
		if committed {
			return
		}
		if failure := sink.Abort(context.WithoutCancel(ctx)); failure != nil {
			err = errors.Join(err, fmt.Errorf("aborting the save: %w", failure))
		}
	}()
	receipts, err := ask(ctx, h, name, nil, func(a *action.Action) ([]any, error) { return operator.WritePartitions(a, sinkWriter{records, sink}) })
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		return task.Cancelled(ctx)
	}
	if err := sink.Commit(ctx, receipts); err != nil {
		return fmt.Errorf("committing the save: %w", err)
	}
	committed = true
	return nil
}
