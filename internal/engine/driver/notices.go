package driver

import (
	"context"

	"github.com/hibana-go/hibana/internal/sys/printable"
	"github.com/hibana-go/hibana/internal/task"
)

// Notice logs a task's warning, unless too many have come lately from all executors together.
func (d *Driver) Notice(from task.ExecutorID, n task.Notice) {
	n.Attrs = append(n.Attrs, "executor", string(from))
	d.notices.Add(n)
}

// FlushNotices logs how many notices have been dropped, if that is still to be said.
func (d *Driver) FlushNotices() { d.notices.Flush() }

func (d *Driver) logNotice(n task.Notice) {
	if n.Dropped > 0 {
		d.cfg.Log.Warn("tasks logged more warnings than are shown here", "dropped", n.Dropped)
		return
	}
	attrs := make([]any, len(n.Attrs))
	for i, text := range n.Attrs {
		attrs[i] = text
	}
	d.cfg.Log.Log(context.Background(), n.Level, printable.Line(n.Message), attrs...)
}

// HasWaitingTasks reports whether any task could run if it had a core.
func (d *Driver) HasWaitingTasks() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.scheduler.Backlog().Waiting > 0
}
