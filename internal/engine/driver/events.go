package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hibana-go/hibana/internal/data/block"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/engine/scheduler"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
)

// This file turns what the driver learns and decides into events. They are built in their lane, since
// describing a stage takes time, and describing an error runs the user's code.

// Emit adds an event of the application's own, and returns once the listener has had it.
// No event follows an [event.ApplicationEnd].
func (d *Driver) Emit(e event.Event) {
	d.update(func() {
		d.emit(e)
		if _, last := e.(*event.ApplicationEnd); last {
			d.silent = true
		}
	})
	d.events.flush()
}

func (d *Driver) emit(e event.Event) {
	if !d.silent {
		now := time.Now()
		d.events.add(func() { d.cfg.Listener.Handle(now, e) })
	}
}

// warn logs in the lane of events, since the log's handler is the user's.
func (d *Driver) warn(message string, args ...any) {
	d.events.add(func() { d.cfg.Log.Warn(message, args...) })
}

func (d *Driver) announceJob(id task.JobID, spec Job) {
	if !d.silent {
		now, name, origin, description, pool := time.Now(), spec.Name, spec.Origin, spec.Description, spec.Pool
		d.events.add(func() {
			d.cfg.Listener.Handle(now, &event.JobStart{Job: id, Action: name, Site: siteOf(origin), Description: description, Pool: pool})
		})
	}
}

func (d *Driver) announceBlock(on task.ExecutorID, b block.Status) {
	switch {
	case d.silent:
	case b.Gone():
		d.emit(&event.BlockDropped{RDD: b.ID.RDD, Partition: b.ID.Partition, Executor: on})
	default:
		d.emit(&event.BlockStored{RDD: b.ID.RDD, Partition: b.ID.Partition, Executor: on, MemoryBytes: b.MemoryBytes, DiskBytes: b.DiskBytes})
	}
}

func (d *Driver) announce(now time.Time, decision scheduler.Decision) {
	if d.silent {
		return
	}
	var ended *attempt
	if e, ok := decision.(scheduler.TaskEnded); ok {
		ended = d.attempts[e.ID]
		d.announceChoices(now, e.Task, ended.choices)
	}
	d.events.add(func() {
		if e := d.eventOf(decision, ended); e != nil {
			d.cfg.Listener.Handle(now, e)
		}
	})
}

func (d *Driver) announceChoices(now time.Time, t scheduler.Task, choices []event.Choice) {
	if len(choices) == 0 {
		return
	}
	d.events.add(func() {
		for _, e := range d.choices.add(t, choices) {
			d.cfg.Listener.Handle(now, &e)
		}
	})
}

// eventOf returns nil for a decision that listeners do not hear of. ended is the attempt of a [scheduler.TaskEnded].
func (d *Driver) eventOf(decision scheduler.Decision, ended *attempt) event.Event {
	switch e := decision.(type) {
	case scheduler.Launch:
		return &event.TaskStart{
			Task: e.ID, Stage: e.Stage.ID, StageAttempt: e.StageAttempt, Partition: e.Partition, Attempt: e.Attempt,
			Executor: e.Executor, Locality: localities[e.Locality], Speculative: e.Speculative,
		}
	case scheduler.TaskEnded:
		if e.Err == nil && d.cfg.ShowAccumulators {
			d.sums.add(e.Stage.ID, ended.updates, d.Shared)
		}
		return &event.TaskEnd{Task: e.ID, Outcome: outcomeOf(e.Err, e.Killed), Metrics: ended.metrics, Failure: FailureOf(e.Err)}
	case scheduler.StagePlanned:
		return &event.StagePlanned{Job: e.Job, Stage: describeStage(e.Stage)}
	case scheduler.StageSkipped:
		return &event.StageSkipped{Job: e.Job, Stage: describeStage(e.Stage)}
	case scheduler.StageStarted:
		return &event.StageSubmitted{Job: e.Job, Stage: describeStage(e.Stage), Attempt: e.Attempt, Tasks: e.Tasks, Sizes: e.Sizes}
	case scheduler.Chose:
		return &event.StageChoice{Stage: e.Stage.ID, Attempt: e.Attempt, Choice: e.Choice}
	case scheduler.StageEnded:
		return &event.StageEnd{
			Stage: e.Stage.ID, Attempt: e.Attempt, Outcome: outcomeOf(e.Err, false), Failure: FailureOf(e.Err), Accumulators: d.sums.take(e.Stage.ID),
		}
	case scheduler.StageDropped:
		delete(d.choices, e.Stage.ID)
		delete(d.sums, e.Stage.ID) // tasks may have succeeded after the stage's last attempt ended
	case scheduler.JobEnded:
		return &event.JobEnd{Job: e.Job, Outcome: outcomeOf(e.Err, false), Failure: FailureOf(e.Err)}
	}
	return nil
}

var (
	localities = [...]event.Locality{
		scheduler.ProcessLocal: event.ProcessLocal, scheduler.NodeLocal: event.NodeLocal, scheduler.Anywhere: event.Anywhere,
	}
	levels = [...]event.Level{block.MemoryOnly: event.MemoryOnly, block.MemoryAndDisk: event.MemoryAndDisk, block.DiskOnly: event.DiskOnly}
)

func describeStage(s *scheduler.Stage) event.Stage {
	described := event.Stage{ID: s.ID, Tasks: s.Tasks, Writes: s.Shuffle, Choices: slices.Clone(s.Choices)}
	if s.Helps != nil {
		described.Helps = s.Helps.ID
	}
	for _, n := range s.Node.NarrowAncestry() {
		rdd := event.RDD{
			ID: n.ID, Operation: n.Origin.Operation, Name: cmp.Or(n.Name, n.Path), Named: n.Name != "", Site: siteOf(n.Origin),
			Partitions: n.Partitions, Level: levels[n.Storage.Level], Checkpointed: n.Checkpointed, Notes: n.Notes,
		}
		for _, in := range n.Inputs {
			if in.Shuffle != nil {
				rdd.Reads = append(rdd.Reads, in.Shuffle.ID)
			} else {
				rdd.Parents = append(rdd.Parents, in.Parent.ID)
			}
		}
		described.RDDs = append(described.RDDs, rdd)
		described.Choices = append(described.Choices, n.Choices...)
	}
	return described
}

func siteOf(o *plan.Origin) event.Site {
	file, line := o.Position()
	return event.Site{File: file, Line: line}
}

func outcomeOf(err error, killed bool) event.Outcome {
	switch {
	case err == nil:
		return event.Succeeded
	case killed || errors.Is(err, context.Canceled):
		return event.Killed
	}
	return event.Failed
}

// FailureOf returns an error as events show it, or nil.
func FailureOf(err error) *event.Failure {
	if err == nil {
		return nil
	}
	f := &event.Failure{Message: fmt.Sprint(err)} // unlike err.Error(), this survives a method that panics
	if p, ok := errors.AsType[*task.PanicError](err); ok {
		f.Message, f.Stack = strings.TrimSuffix(f.Message, "\n"+p.Stack), p.Stack
	}
	return f
}
