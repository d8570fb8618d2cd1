package repl

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"time"
)

// interrupts turns Ctrl-C into the cancelling of a context. One context serves until then, so that
// those derived from it at the prompt last from line to line.
type interrupts struct {
	parent context.Context
	// again gets each Ctrl-C after the first.
	again chan struct{}

	mu     sync.Mutex
	ctx    context.Context
	cancel context.CancelFunc
}

func watchInterrupts(parent context.Context) *interrupts {
	i := &interrupts{parent: parent, again: make(chan struct{})}
	i.ctx, i.cancel = context.WithCancel(parent)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt)
	go func() {
		for range signals {
			i.interrupt()
		}
	}()
	return i
}

func (i *interrupts) interrupt() {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.ctx.Err() == nil {
		i.cancel()
		return
	}
	select {
	case i.again <- struct{}{}:
	default:
	}
}

func (i *interrupts) context() context.Context {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.ctx
}

// forget starts afresh, and reports whether there was an interrupt.
func (i *interrupts) forget() bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	interrupted := i.ctx.Err() != nil
	if interrupted {
		i.ctx, i.cancel = context.WithCancel(i.parent)
	}
	return interrupted
}

// await returns an entry's outcome, or gives up on it at a second Ctrl-C: nothing can stop a goroutine.
func (i *interrupts) await(done <-chan error) error {
	const patience = time.Second
	var slow <-chan time.Time
	for cancelled := i.context().Done(); ; {
		select {
		case err := <-done:
			return err
		case <-cancelled:
			cancelled, slow = nil, time.After(patience)
		case <-slow:
			fmt.Fprintln(os.Stderr, "\rstill running; press Ctrl-C again to leave it")
		case <-i.again:
			return errAbandoned
		}
	}
}
