package rdd

import (
	"context"

	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/operator"
	"github.com/hibana-go/hibana/internal/engine/plan"
)

// MapConcurrent is [RDD.TryMap] with up to n calls of f in flight in each task, for functions that wait on a network.
// The results keep the order of the records.
//
// The first error or panic fails the task. It also cancels the context of the other calls, as does the end of the
// task, which waits for them to return. An action such as Take may start calls whose results it does not need.
func (r RDD[T]) MapConcurrent[U any](n int, f func(ctx context.Context, v T) (U, error)) RDD[U] {
	define := operator.Narrow(&mapConcurrentOp[T, U]{n, f}, plan.RecordByRecord)
	return newRDD[U](r.h.derive("MapConcurrent", define, operator.CheckConcurrency(n)))
}

type mapConcurrentOp[T, U any] struct {
	n int
	f func(context.Context, T) (U, error)
}

func (o *mapConcurrentOp[T, U]) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(U) bool)
	pool := operator.NewCallPool(c, o.n)
	defer pool.Close()
	return executor.Read(c, 0, func(v T) bool {
		var u U
		return pool.Go(func(ctx context.Context) (err error) {
			u, err = o.f(ctx, v)
			return err
		}, func() bool { return yield(u) })
	}) && pool.Wait()
}
