package driver

import (
	"sync/atomic"
	"time"

	"github.com/hibana-go/hibana/internal/data/shared"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/scheduler"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
)

// attempt is a task in flight.
type attempt struct {
	executor task.ExecutorID
	job      *job // nil in a map stage
	// killed spares the launch of a task that is killed while that order waits in its lane.
	killed atomic.Bool
	// The rest is from its result.
	value   []byte
	metrics task.Metrics
	updates []shared.Update
	choices []event.Choice
}

// decide takes the scheduler's decisions until no more follow.
func (d *Driver) decide() {
	for more := true; more; {
		more = false
		now, ended := time.Now(), make([]task.ID, 0, 4)
		for _, decision := range d.scheduler.Decide(now) {
			d.announce(now, decision)
			more = d.carryOut(decision) || more
			if e, ok := decision.(scheduler.TaskEnded); ok {
				ended = append(ended, e.ID) // forgotten only after the loop, since a Deliver of its result may follow
			}
		}
		for _, id := range ended {
			delete(d.attempts, id)
		}
	}
	d.setTimer()
}

func (d *Driver) setTimer() {
	due, needed := d.scheduler.NextTick()
	if due.Equal(d.due) {
		return
	}
	d.due = due
	if d.timer != nil {
		d.timer.Stop()
	}
	if needed {
		d.timer = time.AfterFunc(time.Until(due), func() { d.update(func() { d.due = time.Time{} }) })
	}
}

// carryOut does the bookkeeping for a decision, and adds its order to the lane. It reports whether it had news for the scheduler in turn.
func (d *Driver) carryOut(decision scheduler.Decision) bool {
	switch decision := decision.(type) {
	case scheduler.StagePlanned:
		if j := d.jobs[decision.Job]; !j.started {
			j.unpacked = append(j.unpacked, d.stageFor(decision.Stage))
		}
	case scheduler.Launch:
		d.launch(decision.Task)
	case scheduler.Kill:
		d.attempts[decision.ID].killed.Store(true)
		d.orders.add(func() { d.backend.Kill(decision.Executor, decision.ID) })
	case scheduler.TaskEnded:
		if j := d.attempts[decision.ID].job; j != nil {
			j.taskEnded()
		}
	case scheduler.Deliver:
		return d.deliver(d.jobs[decision.Job], decision.Index, d.attempts[decision.Task].value)
	case scheduler.StageDropped:
		if st := d.stages[decision.Stage.ID]; st != nil {
			delete(d.stages, decision.Stage.ID)
			d.orders.add(st.Drop)
		}
	case scheduler.JobEnded:
		d.jobs[decision.Job].end(decision.Err)
		delete(d.jobs, decision.Job)
		d.endedJobs.Add(outcomeOf(decision.Err, false))
	case scheduler.RemoveShuffle:
		d.orders.add(func() { d.backend.RemoveShuffle(decision.Shuffle) })
	case scheduler.RemoveOutput:
		d.orders.add(func() { d.backend.RemoveOutput(decision.Shuffle, decision.Output) })
	case scheduler.RemoveBlocks:
		d.removeBlocks(decision.RDD)
	case scheduler.Excluded:
		d.warn("excluded after failures", "executor", decision.Executor, "host", decision.Host, "until", decision.Until)
	}
	return false
}

func (d *Driver) stageFor(s *scheduler.Stage) Stage {
	s = s.Code()
	if d.stages[s.ID] == nil {
		d.stages[s.ID] = d.backend.NewStage(s)
	}
	return d.stages[s.ID]
}

func (d *Driver) launch(t scheduler.Task) {
	st, a := d.stageFor(t.Stage), &attempt{executor: t.Executor, job: d.jobs[t.Stage.Job]}
	d.attempts[t.ID] = a
	if a.job != nil {
		a.job.running++
	}
	d.orders.add(func() {
		err := scheduler.ErrKilled
		if !a.killed.Load() {
			err = st.Launch(t)
		}
		if err != nil {
			d.TasksEnded(executor.Result{Task: t.ID, Err: err})
		}
	})
}
