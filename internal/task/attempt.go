package task

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
)

// Attempt is one run of a task. Records flow through it as nested calls with no error results:
// a failure is recorded here and unwinds the stack, so user code cannot swallow it.
type Attempt struct {
	ID      ID
	Metrics Metrics
	// Position, if set, says where in its input the attempt is. A source sets it while it reads.
	Position func() string

	ctx      context.Context
	cancel   context.CancelFunc
	killed   atomic.Bool
	failure  atomic.Pointer[error] // the first
	cleanups []func()
	// goroutine is the [GoroutineID] of the goroutine that runs the attempt, or 0.
	goroutine atomic.Int64
}

// NewAttempt returns an attempt that has not run yet.
func NewAttempt(id ID) *Attempt {
	ctx, cancel := context.WithCancel(context.Background())
	return &Attempt{ID: id, ctx: ctx, cancel: cancel}
}

// Context is cancelled when the attempt is killed or ends.
func (a *Attempt) Context() context.Context { return a.ctx }

// Kill makes the attempt stop at its next [Attempt.Check]. Any goroutine may call it.
func (a *Attempt) Kill() {
	a.killed.Store(true)
	a.cancel()
}

// Killed reports whether Kill was called.
func (a *Attempt) Killed() bool { return a.killed.Load() }

// Check unwinds a killed attempt. It is cheap enough to call for every record.
func (a *Attempt) Check() {
	if a.killed.Load() {
		a.Fail(context.Canceled)
	}
}

// Must fails the attempt if err is not nil.
func (a *Attempt) Must(err error) {
	if err != nil {
		a.Fail(err)
	}
}

// Fail records err, unless the attempt has already failed, and unwinds to [Attempt.Run].
// It is kept out of line so that Check and Must can be inlined.
//
//go:noinline
func (a *Attempt) Fail(err error) {
	a.setErr(err)
	panic(errUnwind)
}

func (a *Attempt) setErr(err error) { a.failure.CompareAndSwap(nil, &err) }

func (a *Attempt) err() error {
	if err := a.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Returned takes the result of user code. It fails the attempt with the input position if err is not
// nil, and resumes unwinding if the code recovered from a failure.
func (a *Attempt) Returned(err error) {
	if a.failure.Load() != nil {
		panic(errUnwind)
	}
	if err != nil {
		a.Fail(a.positioned(err))
	}
}

// Defer has f called when the attempt ends, however it ends.
func (a *Attempt) Defer(f func()) { a.cleanups = append(a.cleanups, f) }

// Run calls work and then done with the attempt's first failure, even if work ends its goroutine.
func (a *Attempt) Run(work func(), done func(error)) {
	returned := false
	defer func() {
		if !returned {
			a.record(recover())
		}
		a.killed.Store(true) // stops any goroutine that user code has left inside the engine
		for _, cleanup := range slices.Backward(a.cleanups) {
			cleanup()
		}
		a.cancel()
		done(a.err())
	}()
	work()
	returned = true
}

var errUnwind = errors.New("hibana: the task has failed and is unwinding; recovering does not save it")

func (a *Attempt) record(recovered any) {
	switch {
	case a.err() != nil:
	case recovered == nil:
		a.setErr(a.positioned(NewPanicError("runtime.Goexit was called")))
	default:
		a.setErr(a.positioned(NewPanicError(recovered)))
	}
}

func (a *Attempt) positioned(err error) error {
	position := a.Position
	if position == nil {
		return err
	}
	return fmt.Errorf("at %s: %w", position(), err)
}
