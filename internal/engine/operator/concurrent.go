package operator

import (
	"context"
	"fmt"
	"sync"

	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/task"
)

// CheckConcurrency checks the number of calls that MapConcurrent may have in flight.
func CheckConcurrency(n int) error {
	if n < 1 {
		return fmt.Errorf("the number of concurrent calls must be at least 1, not %d", n)
	}
	return nil
}

// backlogPerCall is how many results may wait for an earlier one, for each call that may be in flight.
// It lets the others go on while one call is slow.
const backlogPerCall = 8

// CallPool runs calls of a user's function on goroutines of their own, and delivers their results in order.
// Only the operator may use it.
type CallPool struct {
	call *executor.Call
	// ctx ends, with that cause, at the first failure.
	ctx     context.Context
	fail    context.CancelCauseFunc
	slots   chan struct{}
	running sync.WaitGroup
	queue   []*pooledCall
}

type pooledCall struct {
	// position is where its record was in the input, if that is known.
	position  string
	succeeded chan struct{}
	deliver   func() bool
}

// NewCallPool returns a pool with at most n calls in flight. The operator defers Close.
func NewCallPool(c *executor.Call, n int) *CallPool {
	p := &CallPool{call: c, slots: make(chan struct{}, n)}
	p.ctx, p.fail = context.WithCancelCause(c.Context())
	return p
}

// Go starts run once there is room. When run and all earlier calls have succeeded, Go or Wait calls deliver.
// Like deliver, it reports whether more results are wanted.
func (p *CallPool) Go(run func(context.Context) error, deliver func() bool) bool {
	next := &pooledCall{succeeded: make(chan struct{}), deliver: deliver}
	if position := p.call.Position; position != nil {
		next.position = position()
	}
	for {
		slots, oldest := p.slots, (chan struct{})(nil)
		if len(p.queue)/backlogPerCall >= cap(p.slots) {
			slots = nil
		}
		if len(p.queue) > 0 {
			oldest = p.queue[0].succeeded
		}
		select {
		case slots <- struct{}{}:
			p.checkFailure()
			p.queue = append(p.queue, next)
			p.running.Go(func() { p.run(next, run) })
			return true
		case <-oldest:
			if !p.deliverOldest() {
				return false
			}
		case <-p.ctx.Done():
			p.checkFailure()
		}
	}
}

// Wait delivers the remaining results, and reports whether all were wanted.
func (p *CallPool) Wait() bool {
	for len(p.queue) > 0 {
		select {
		case <-p.queue[0].succeeded:
			if !p.deliverOldest() {
				return false
			}
		case <-p.ctx.Done():
			p.checkFailure()
		}
	}
	return true
}

// Close cancels the calls that are still in flight, and waits for them.
func (p *CallPool) Close() {
	p.fail(nil)
	p.running.Wait()
}

func (p *CallPool) run(c *pooledCall, run func(context.Context) error) {
	var err error
	returned := false
	defer func() {
		if recovered := recover(); recovered != nil {
			err = task.NewPanicError(recovered)
		} else if !returned {
			err = task.NewPanicError("runtime.Goexit was called")
		}
		switch {
		case err == nil:
			close(c.succeeded)
		case c.position == "":
			p.fail(err)
		default:
			p.fail(fmt.Errorf("at %s: %w", c.position, err))
		}
		<-p.slots
	}()
	err = run(p.ctx)
	returned = true
}

func (p *CallPool) checkFailure() {
	if p.ctx.Err() != nil {
		p.call.Fail(context.Cause(p.ctx))
	}
}

// deliverOldest has a failure further on name the position of its own record, since the source has read beyond that.
func (p *CallPool) deliverOldest() bool {
	oldest, reading := p.queue[0], p.call.Position
	p.queue[0], p.queue = nil, p.queue[1:]
	p.call.Position = nil
	if oldest.position != "" {
		p.call.Position = func() string { return oldest.position }
	}
	more := oldest.deliver()
	p.call.Position = reading
	return more
}
