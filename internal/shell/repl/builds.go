package repl

import (
	"context"
	"sync"
)

// builds keeps the go command, the compiler and the linker from outliving the session.
type builds struct {
	ended   context.Context
	end     context.CancelFunc
	running sync.RWMutex
}

func newBuilds() *builds {
	b := &builds{}
	b.ended, b.end = context.WithCancel(context.Background())
	return b
}

// run calls work with a context that stop cancels too. After stop it never returns: the process is
// about to exit, and the caller would only report the killed tool and go on to the next entry.
func (b *builds) run(ctx context.Context, work func(context.Context)) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(b.ended, cancel)()
	b.running.RLock()
	work(ctx)
	b.running.RUnlock()
	if b.ended.Err() != nil {
		select {}
	}
}

// stop kills the tools that are running, waits for them, and lets no more start.
func (b *builds) stop() {
	b.end()
	b.running.Lock()
}
