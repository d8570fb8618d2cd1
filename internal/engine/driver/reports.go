package driver

import (
	"maps"
	"time"

	"github.com/hibana-go/hibana/internal/data/block"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/scheduler"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
)

// This file is what a backend tells the driver, and what it may ask.

// ExecutorAdded offers an executor's cores to jobs.
func (d *Driver) ExecutorAdded(e event.ExecutorAdded) {
	d.whileOpen(func() {
		d.executors[e.Executor] = time.Time{}
		d.scheduler.ExecutorAdded(e.Executor, e.Host, e.Cores)
		d.emit(&e)
	})
}

// ExecutorLost ends an executor's tasks and forgets what it held. The tasks count as failures unless the loss is blameless.
func (d *Driver) ExecutorLost(id task.ExecutorID, reason string, blameless bool) {
	d.whileOpen(func() { d.loseExecutor(id, reason, blameless) })
}

func (d *Driver) loseExecutor(id task.ExecutorID, reason string, blameless bool) {
	if _, known := d.executors[id]; known {
		delete(d.executors, id)
		d.scheduler.ExecutorLost(time.Now(), id, reason, blameless)
		d.emit(&event.ExecutorRemoved{Executor: id, Reason: reason})
	}
}

// TasksEnded takes the results of tasks. It ignores those of an executor that has been lost.
func (d *Driver) TasksEnded(results ...executor.Result) {
	faults := make([]scheduler.Fault, len(results))
	for i := range results {
		if err := results[i].Err; err != nil {
			faults[i] = scheduler.Diagnose(err) // before the lock, since this runs the methods of users' errors
		}
	}
	d.update(func() {
		now := time.Now()
		for i := range results {
			d.taskEnded(now, &results[i], faults[i])
		}
	})
}

func (d *Driver) taskEnded(now time.Time, r *executor.Result, fault scheduler.Fault) {
	a := d.attempts[r.Task]
	if a == nil {
		return
	}
	a.value, a.metrics, a.updates, a.choices = r.Value, r.Metrics, r.Updates, r.Choices
	d.executors[a.executor] = now
	for _, w := range r.Warnings {
		if !d.warned[w] {
			d.warned[w] = true
			d.warn(w.Message)
		}
	}
	if r.Err != nil {
		d.scheduler.TaskFailed(now, r.Task, fault)
		return
	}
	for _, s := range r.Suspicions {
		d.weigh(s)
	}
	left := scheduler.Success{Output: r.Output, Sizes: r.Sizes}
	for _, b := range r.Blocks {
		if d.keepBlock(a.executor, b) {
			left.Blocks = append(left.Blocks, b.ID)
		}
	}
	// Later tasks will read the blocks instead of adding again, so their updates count even if the result is not needed.
	if d.scheduler.TaskSucceeded(now, r.Task, left) || len(r.Blocks) > 0 {
		d.Shared.Apply(r.Updates)
	}
}

// BlockMoved reports a block that an executor evicted, moved to disk or took as a replica.
func (d *Driver) BlockMoved(on task.ExecutorID, b block.Status) {
	d.update(func() {
		if _, known := d.executors[on]; !known {
			return
		}
		if b.Gone() {
			d.scheduler.BlockDropped(on, b.ID)
		} else {
			d.scheduler.BlockAdded(on, b.ID)
		}
		d.announceBlock(on, b)
	})
}

// BlockLocations returns the executors that hold a block.
func (d *Driver) BlockLocations(id task.BlockID) []task.ExecutorID {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.scheduler.BlockLocations(id)
}

// MapOutputs is [scheduler.Scheduler.MapOutputs].
func (d *Driver) MapOutputs(id task.ShuffleID) (outputs []task.MapOutput, version int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.scheduler.MapOutputs(id)
}

// HasJobs reports whether any job is running.
func (d *Driver) HasJobs() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.jobs) > 0
}

// Load is how busy an application is.
type Load struct {
	scheduler.Backlog
	Executors map[task.ExecutorID]scheduler.Usage
	// LastTask is when each executor last ended a task, if it ever has.
	LastTask map[task.ExecutorID]time.Time
	// Leaving is set while one of the executors is handing its data to the others.
	Leaving bool
}

// ReleaseIdle shows choose the load, and gives up the executors that it returns. It runs under the driver's lock,
// so that no task starts on one of them meanwhile.
func (d *Driver) ReleaseIdle(choose func(Load) []task.ExecutorID) {
	d.whileOpen(func() {
		load := Load{Backlog: d.scheduler.Backlog(), Executors: map[task.ExecutorID]scheduler.Usage{}, LastTask: maps.Clone(d.executors)}
		load.Leaving = d.scheduler.AnyLeaving()
		for id, lastTask := range d.executors {
			load.Executors[id] = d.scheduler.Usage(id)
			if lastTask.IsZero() {
				delete(load.LastTask, id)
			}
		}
		for _, id := range choose(load) {
			d.loseExecutor(id, "released while idle", true)
		}
	})
}
