package scheduler

import (
	"fmt"
	"slices"
	"time"

	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/task"
)

// attempt is a task in flight.
type attempt struct {
	Task
	stage    *stage
	executor *executor
	pool     *pool
	run      *run // may be nil
	started  time.Time
	epoch    int   // the executor's, at the start
	killed   error // once set, the attempt holds a core but is no longer part of its stage
}

// Success is what a task that succeeded left on its executor.
type Success struct {
	// Output is a map task's. The scheduler fills in its Executor and Attempt.
	Output task.MapOutput
	Sizes  task.BlockSizes
	// Blocks are the cached blocks that the task stored.
	Blocks []task.BlockID
}

// TaskSucceeded reports whether the attempt's work is accepted. If so, and it is a result task, the
// next Decide delivers it; if not, its result and accumulator updates must be dropped.
func (s *Scheduler) TaskSucceeded(now time.Time, id task.ID, left Success) bool {
	s.now = now
	a := s.attempts[id]
	if a == nil {
		return false
	}
	s.vacate(a)
	st := a.stage
	left.Output.Executor, left.Output.Attempt = a.Executor, a.ID
	if a.killed != errInputChanged { //nolint:errorlint // errors.Is would call the methods of users' errors
		for _, b := range left.Blocks {
			s.BlockAdded(a.Executor, b)
		}
	}
	if a.killed == nil && st.output != nil && a.epoch != a.executor.epoch {
		a.killed = errSuspect
		s.enqueue(st, a.Index)
	}
	if a.killed != nil {
		s.decide(TaskEnded{Task: a.Task, Err: a.killed, Killed: true})
		if st.output != nil {
			s.decide(RemoveOutput{Shuffle: st.Shuffle, Map: a.Index, Output: left.Output})
		}
		return false
	}

	s.decide(TaskEnded{Task: a.Task})
	s.killTask(st, a.Index, errOutrun)
	st.tasks[a.Index].done = true
	st.remaining--
	if s.cfg.Speculation.Enabled {
		st.stragglers.durations = append(st.stragglers.durations, now.Sub(a.started))
		s.timed.add(st)
	}
	if st.output != nil {
		s.addOutput(st.output, a.Index, a.executor, left.Output)
		st.output.sizes.set(a.Index, st.Tasks, left.Sizes)
	} else {
		s.decide(Deliver{Job: st.Job, Index: a.Index, Partition: a.Partition, Task: a.ID})
	}
	if st.remaining == 0 {
		s.finish(st)
	}
	return true
}

// TaskFailed reports a task's failure.
func (s *Scheduler) TaskFailed(now time.Time, id task.ID, f Fault) {
	s.now = now
	if a := s.attempts[id]; a != nil {
		s.fail(a, f)
	}
}

func (s *Scheduler) fail(a *attempt, f Fault) {
	s.vacate(a)
	if a.killed != nil {
		s.decide(TaskEnded{Task: a.Task, Err: a.killed, Killed: true})
		return
	}
	f.blameless = f.blameless || f.diskFull && s.makeRoomFor(a)
	s.decide(TaskEnded{Task: a.Task, Err: f.err, Killed: f.blameless})
	st := a.stage
	s.enqueue(st, a.Index)
	if f.blameless {
		return
	}
	if f.fetch != nil {
		if in, ok := st.findShuffle(f.fetch.Shuffle); ok {
			s.fetchFailed(a, in, f.fetch)
			return
		}
	}
	t := &st.tasks[a.Index]
	t.failures++
	if t.failures >= s.cfg.MaxTaskFailures || f.permanent {
		s.abort(st, a.Index, a.Attempt, f.err)
		return
	}
	s.noteFailure(a, f.err)
}

// findShuffle is [plan.Stage.FindShuffle], and also finds the shuffle of the stage's pieces.
func (st *stage) findShuffle(id task.ShuffleID) (plan.Input, bool) {
	if sh := st.sharing.pieces; sh != nil && sh.id == id {
		return plan.Input{Shuffle: &plan.Shuffle{ID: id}}, true
	}
	return st.FindShuffle(id)
}

// fetchFailed distrusts all map output on the executor that could not be read, and counts against
// the reading stage rather than its task.
func (s *Scheduler) fetchFailed(a *attempt, in plan.Input, fetch *task.FetchError) {
	st, sh := a.stage, s.shuffles[in.Shuffle.ID]
	expected := slices.Contains(st.inputs, sh)
	if !expected && !slices.ContainsFunc(st.uncovered, func(known plan.Input) bool { return known.Shuffle == in.Shuffle }) {
		// The task found a cached block gone, and fell back on the shuffle behind it.
		st.uncovered = append(st.uncovered, in)
	}
	s.replan(st.jobs...)

	// A report on output that is already known to be lost or replaced is no news.
	counts := expected && sh.complete() && a.StageAttempt == st.attempts-1
	if sh != nil && sh.has(fetch.Map, fetch.Output) {
		counts = true
		source := s.executors[fetch.Output.Executor]
		s.loseOutputs(source)
		if s.cfg.Exclusion.Enabled && s.cfg.Exclusion.OnFetchFailure {
			s.excludeExecutor(source)
		}
	}
	if !counts || !st.isRunning {
		return
	}
	s.endAttempt(st, fetch)
	st.fetchFailures++
	if st.fetchFailures >= s.cfg.MaxStageAttempts {
		s.abort(st, a.Index, a.Attempt, fmt.Errorf(
			"%d attempts at the stage could not read its input (spark.stage.maxConsecutiveAttempts): %w", st.fetchFailures, fetch))
	}
}

// vacate frees the core of an attempt that has ended.
func (s *Scheduler) vacate(a *attempt) {
	delete(s.attempts, a.ID)
	a.pool.running--
	s.rerank(a.pool)
	e := a.executor
	if len(e.running) == e.cores && !e.leaving {
		s.free = append(s.free, e)
	}
	remove(&e.running, a)
	if a.killed == nil {
		a.detach()
		a.stage.queue.runs.pause(a.run, e)
	}
}

func (a *attempt) detach() {
	remove(&a.stage.tasks[a.Index].running, a)
	if a.Locality == Anywhere {
		a.stage.queue.far = max(a.stage.queue.far-1, 0)
	}
}

func (s *Scheduler) killTask(st *stage, index int, why error) {
	for _, a := range take(&st.tasks[index].running) {
		a.detach()
		a.killed = why
		s.decide(Kill{Task: a.Task, Reason: why})
	}
}

func (s *Scheduler) killTasks(st *stage, why error) {
	for i := range st.tasks {
		s.killTask(st, i, why)
	}
}
