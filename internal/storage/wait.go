package storage

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"
)

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// backOff sleeps longer in each round, up to about a second, and at random, so that rivals fall out of step.
func backOff(ctx context.Context, round int) error {
	pause := 5 * time.Millisecond << min(round, 7)
	return sleep(ctx, pause+rand.N(pause))
}

// insist repeats a step of a commit a few times, because giving up would waste the whole job.
func insist(ctx context.Context, step func() error) error {
	for round := 3; ; round++ {
		err := step()
		lasting := errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, errLeaseLost)
		if err == nil || lasting || round == 6 || backOff(ctx, round) != nil {
			return err
		}
	}
}

// cleanupContext outlives ctx, but not for ever: the store may be what went wrong.
func cleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
}

// inParallel calls f for items until one call fails, and waits for the calls under way.
func inParallel[T any](ctx context.Context, items []T, f func(context.Context, T) error) error {
	group, stopped := errgroup.WithContext(ctx)
	group.SetLimit(ioParallelism)
	for _, item := range items {
		group.Go(func() error {
			if err := context.Cause(stopped); err != nil {
				return err
			}
			return f(ctx, item)
		})
	}
	return group.Wait()
}

// inStripes is like [inParallel] for the numbers below n, when a call of f takes less time than starting a goroutine.
func inStripes(ctx context.Context, n int, f func(i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for first := range min(ioParallelism, n) {
		group.Go(func() error {
			for i := first; i < n && ctx.Err() == nil; i += ioParallelism {
				if err := f(i); err != nil {
					return err
				}
			}
			return context.Cause(ctx)
		})
	}
	return group.Wait()
}
