package executor

import (
	"time"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/task"
)

// Go cannot stop a goroutine, so a killed task whose code ignores its context keeps its core. This file makes that known.

// stuckInterval is how often the executor's owner hears of a task that has outlasted the kill timeout.
const stuckInterval = time.Second

// watchKilled follows a task that has just been killed, until it ends.
func (e *Executor) watchKilled(id task.ID) {
	settings, killed := e.cfg.Settings, time.Now()
	if !conf.Reaper.Get(settings) {
		return
	}
	e.whileRunning(id, conf.ReaperInterval.Get(settings), func(a *task.Attempt) time.Duration {
		overdue := time.Since(killed)
		e.logStuck(a, overdue)
		return max(overdue, stuckInterval)
	})
	if timeout := conf.ReaperKillTimeout.Get(settings); timeout >= 0 && e.cfg.Stuck != nil {
		e.whileRunning(id, timeout, func(*task.Attempt) time.Duration {
			e.cfg.Stuck(e.countStuck(id))
			return stuckInterval
		})
	}
}

// whileRunning calls f after a delay, and again after each delay that f returns, for as long as a task runs.
func (e *Executor) whileRunning(id task.ID, delay time.Duration, f func(*task.Attempt) time.Duration) {
	time.AfterFunc(delay, func() {
		e.mu.Lock()
		a := e.running[id]
		e.mu.Unlock()
		select {
		case <-e.stopping:
		default:
			if a != nil {
				e.whileRunning(id, f(a), f)
			}
		}
	})
}

// countStuck adds a task to those that have outlasted the kill timeout, and returns how many of them still run.
func (e *Executor) countStuck(id task.ID) int {
	e.mu.Lock()
	defer e.mu.Unlock()
	stuck := []task.ID{id}
	for _, other := range e.stuck {
		if other != id && e.running[other] != nil {
			stuck = append(stuck, other)
		}
	}
	e.stuck = stuck
	return len(stuck)
}

func (e *Executor) logStuck(a *task.Attempt, overdue time.Duration) {
	attrs := []any{"task", a.ID, "for", overdue.Round(time.Second)}
	if conf.ReaperThreadDump.Get(e.cfg.Settings) {
		attrs = append(attrs, "stack", a.Stack())
	}
	e.taskLog.Warn("a cancelled task is still running, and keeps its core; its function must return when Task.Context ends", attrs...)
	e.notices.Flush()
}
