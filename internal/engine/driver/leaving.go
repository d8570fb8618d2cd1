package driver

import (
	"github.com/hibana-go/hibana/internal/data/block"
	"github.com/hibana-go/hibana/internal/engine/scheduler"
	"github.com/hibana-go/hibana/internal/task"
)

// This file is what a backend tells the driver, and asks it, about an executor that is leaving.

// ExecutorLeaving gives an executor no more tasks. It reports false if the driver has no use for the executor anyway.
func (d *Driver) ExecutorLeaving(id task.ExecutorID) (inUse bool) {
	d.whileOpen(func() {
		_, inUse = d.executors[id]
		d.scheduler.ExecutorLeaving(id)
	})
	return inUse
}

// Holdings is [scheduler.Scheduler.Holdings].
func (d *Driver) Holdings(id task.ExecutorID) scheduler.Holdings {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.scheduler.Holdings(id)
}

// StorageOf returns how an RDD is persisted, and false if it no longer is.
func (d *Driver) StorageOf(id task.RDDID) (block.Storage, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	storage, persisted := d.persisted[id]
	return storage, persisted
}

// OutputsCopied is [scheduler.Scheduler.OutputsCopied].
func (d *Driver) OutputsCopied(to task.ExecutorID, id task.ShuffleID, attempts []task.ID) {
	d.whileOpen(func() { d.scheduler.OutputsCopied(to, id, attempts) })
}
