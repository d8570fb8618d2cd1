package membership

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/task"
)

// This file is the roster's side of the talk with the cluster manager.

// minStartTime allows for the code before rdd.Main, however short the network's timeout.
const minStartTime = time.Minute

// Request tells the manager how many executors are wanted, and reports whether that got through.
func (r *Roster) Request(d cluster.Demand) bool {
	err := r.cfg.Manager.Request(r.ctx, d)
	r.warnOf(err)
	return err == nil
}

// Release stops an executor that the driver no longer uses.
func (r *Roster) Release(id task.ExecutorID) { r.Dismiss(id, "released while idle") }

// Dismiss is like [Roster.Release], with the reason to give for it.
func (r *Roster) Dismiss(id task.ExecutorID, reason string) {
	r.warnOf(r.cfg.Manager.Release(r.ctx, id))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.remove(id, Loss{reason, true})
	r.stopWaitingFor(id)
}

// Replace has the manager start another executor while one that is leaving still runs, if it can.
func (r *Roster) Replace(id task.ExecutorID) {
	if replacer, ok := r.cfg.Manager.(cluster.Replacer); ok {
		r.warnOf(replacer.Replace(r.ctx, id))
	}
}

// giveUp has the manager stop an executor that may still be running, and so start another.
func (r *Roster) giveUp(id task.ExecutorID) {
	if r.ctx.Err() == nil {
		r.background.Go(func() { r.warnOf(r.cfg.Manager.Release(r.ctx, id)) })
	}
}

func (r *Roster) warnOf(err error) {
	if err != nil && r.ctx.Err() == nil {
		r.cfg.Log.Warn("a request to the cluster manager failed", "error", err)
	}
}

func (r *Roster) followManager() {
	for e := range r.cfg.Manager.Events() {
		switch e := e.(type) {
		case cluster.Started:
			r.waitFor(e.Executor)
		case cluster.Exited:
			r.exited(e)
		case cluster.Leaving:
			r.cfg.Leaving(e.Executor)
		case cluster.Failed:
			r.fail(e.Err)
		}
	}
}

// waitFor gives an executor that has started a limited time to join.
func (r *Roster) waitFor(id task.ExecutorID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.members[id] != nil || r.starting[id] != nil || r.ctx.Err() != nil {
		return
	}
	timeout := max(conf.NetworkTimeout.Get(r.cfg.Settings), minStartTime)
	r.starting[id] = time.AfterFunc(timeout, func() {
		r.mu.Lock()
		late := r.stopWaitingFor(id)
		if late {
			r.giveUp(id)
		}
		r.mu.Unlock()
		if late {
			r.startFailed(id, fmt.Sprintf("it did not join within %v (%s)", timeout, conf.NetworkTimeout.Name))
		}
	})
}

func (r *Roster) stopWaitingFor(id task.ExecutorID) (wasWaiting bool) {
	timer := r.starting[id]
	if timer != nil {
		timer.Stop()
		delete(r.starting, id)
	}
	return timer != nil
}

func (r *Roster) exited(e cluster.Exited) {
	r.mu.Lock()
	neverJoined := !r.remove(e.Executor, Loss{e.Reason, e.Blameless}) && r.stopWaitingFor(e.Executor)
	r.mu.Unlock()
	if neverJoined && !e.Blameless {
		r.startFailed(e.Executor, e.Reason)
	}
}

// startFailed gives up after too many failures in a row, unless other executors can do the work.
func (r *Roster) startFailed(id task.ExecutorID, reason string) {
	r.cfg.Log.Warn("an executor did not reach the driver", "executor", id, "reason", reason)
	r.mu.Lock()
	r.failedStarts++
	failed, hopeless := r.failedStarts, r.startsKeepFailing() && len(r.members) == 0
	r.mu.Unlock()
	if hopeless {
		r.fail(fmt.Errorf("%d executors in a row did not reach the driver (%s); the last: %s; their standard error says more",
			failed, conf.MaxExecutorRetries.Name, reason))
	}
	r.changed.Notify()
}

func (r *Roster) startsKeepFailing() bool {
	return r.failedStarts >= conf.MaxExecutorRetries.Get(r.cfg.Settings)
}

func (r *Roster) fail(err error) {
	if r.ctx.Err() != nil {
		return
	}
	r.cfg.Fail(err)
	r.mu.Lock()
	r.failure = cmp.Or(r.failure, err)
	r.mu.Unlock()
	r.changed.Notify()
}

// Await returns once n executors are being served, or some are and the others keep failing to start.
// One goroutine may call it at a time.
func (r *Roster) Await(ctx context.Context, n int) error {
	for {
		r.mu.Lock()
		failure, enough := r.failure, r.served >= n || r.served > 0 && r.startsKeepFailing()
		r.mu.Unlock()
		if failure != nil || enough {
			return failure
		}
		select {
		case <-r.changed:
		case <-ctx.Done():
			return task.Cancelled(ctx)
		}
	}
}
