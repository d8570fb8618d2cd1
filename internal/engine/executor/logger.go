package executor

import (
	"cmp"
	"log/slog"

	"github.com/hibana-go/hibana/internal/task"
)

// openTaskLog sets up the way from tasks' warnings to the driver.
func (e *Executor) openTaskLog() {
	e.notices = task.NewThrottle(func(n task.Notice) {
		if e.cfg.Notify != nil {
			e.cfg.Notify(n)
		}
	})
	e.taskLog = task.NewLogger(cmp.Or(e.cfg.Log, slog.Default()), e.cfg.HasOwnLog, e.notices.Add)
}

// UserLog returns the logger of the user's code, whose warnings and errors reach the driver.
func (c *Call) UserLog() *slog.Logger {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.userLog == nil {
		c.userLog = c.attempt.executor.taskLog.With("partition", c.Partition, "attempt", c.AttemptNumber())
	}
	return c.userLog
}
