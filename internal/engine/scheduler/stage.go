package scheduler

import (
	"cmp"
	"slices"

	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/event"
)

// stage is dormant while no job needs it to run, waiting while an input is incomplete, and otherwise
// running. Its attempts share one table of tasks: one that is in flight when an attempt ends carries
// on, and counts for the next.
type stage struct {
	*Stage
	output     *shuffle     // nil in a result stage
	partitions []int        // of each task; nil if they are the indexes
	pieces     []plan.Share // of each task, in a stage that helps another
	product    *product
	attempts   int
	isRunning  bool
	throttle   int // see [Scheduler.Throttle]

	work
}

// work is the part of a stage that is dropped when it falls dormant.
type work struct {
	jobs []*job // oldest first

	inputs    []*shuffle
	awaited   int          // index in inputs of the last one that was found incomplete
	pinned    set[shuffle] // every input so far
	caches    []*cache     // complete, so what lies behind them is not among the inputs
	uncovered []plan.Input // behind a cache, yet a task had to read them
	located   bool         // whether any task could prefer some place

	sharing sharing

	tasks         []taskState
	sizes         []int64 // of each task's shuffle input; nil if they are not known
	launches      []int   // attempts so far at each task
	remaining     int
	firstUndone   int // in a throttled stage, all tasks before it are done
	fetchFailures int

	queue      queue
	bid        bid
	stragglers stragglers
	excluded   stageExclusions
}

type taskState struct {
	done, queued bool
	failures     int
	running      []*attempt // the original and perhaps a speculative copy
}

func (st *stage) partition(index int) int {
	if st.partitions == nil {
		return index
	}
	return st.partitions[index]
}

func (st *stage) ready() bool {
	// Inputs tend to complete in order, so going on from the last gap finds the next at once.
	for range st.inputs {
		if !st.inputs[st.awaited].complete() {
			return false
		}
		st.awaited = (st.awaited + 1) % len(st.inputs)
	}
	return true
}

// isHeldBack reports whether the throttle lets none of the waiting tasks run. Without this check,
// every free executor would search the whole queue at every Decide.
func (st *stage) isHeldBack() bool {
	if st.throttle == 0 {
		return false
	}
	allowed := st.tasks[:min(st.throttle, len(st.tasks))]
	for st.firstUndone < len(allowed) && allowed[st.firstUndone].done {
		st.firstUndone++
	}
	return !slices.ContainsFunc(allowed[min(st.firstUndone, len(allowed)):], func(t taskState) bool { return t.queued })
}

// placeOf returns where j is in the stage's jobs, or would be.
func (st *stage) placeOf(j *job) (int, bool) {
	return slices.BinarySearchFunc(st.jobs, j.order, func(other *job, order int) int { return cmp.Compare(other.order, order) })
}

// join records that j needs st, whose inputs are up to date.
func (s *Scheduler) join(j *job, st *stage) {
	if len(st.jobs) == 0 {
		st.wake()
	}
	if at, found := st.placeOf(j); !found {
		s.setJobs(st, slices.Insert(st.jobs, at, j))
		j.stages[st] = struct{}{}
	}
	switch {
	case !st.isRunning:
		s.unblocked = append(s.unblocked, st)
	case !st.ready():
		s.endAttempt(st, errInputLost)
	}
}

func (st *stage) wake() {
	st.tasks = make([]taskState, st.Tasks)
	if st.output == nil {
		st.launches, st.remaining = make([]int, st.Tasks), st.Tasks
		return
	}
	st.output.allocate()
	st.launches, st.remaining = st.output.launches, st.output.missing
	for i, out := range st.output.outputs {
		st.tasks[i].done = out.Attempt != 0
	}
}

func (s *Scheduler) leave(j *job, st *stage, why error) {
	delete(j.stages, st)
	at, _ := st.placeOf(j)
	s.setJobs(st, slices.Delete(st.jobs, at, at+1))
	if len(st.jobs) == 0 {
		s.endAttempt(st, why)
		s.killTasks(st, why)
		s.retire(st)
	}
}

// setJobs changes the jobs that need a stage. The oldest decides its claim to cores.
func (s *Scheduler) setJobs(st *stage, jobs []*job) {
	s.withdrawBid(st)
	st.jobs = jobs
	s.placeBid(st)
}

func (s *Scheduler) startStages() {
	for _, st := range take(&s.unblocked) {
		if st.isRunning || !slices.ContainsFunc(st.jobs, func(j *job) bool { return !j.held }) || !st.ready() || s.share(st) {
			continue
		}
		st.isRunning = true
		st.attempts++
		st.queue, st.sizes = queue{}, s.measureInput(st)
		s.requeue(st)
		s.running.add(st)
		s.decide(StageStarted{Stage: st.Stage, Attempt: st.attempts - 1, Tasks: st.remaining, Job: st.jobs[0].id, Sizes: st.describeSizes()})
		s.planRuns(st)
		if st.sharing.choice != (event.Choice{}) {
			s.chose(st, st.sharing.choice)
		}
	}
}

func (s *Scheduler) endAttempt(st *stage, err error) {
	if st.isRunning {
		st.isRunning = false
		s.running.remove(st)
		s.withdrawBid(st)
		s.decide(StageEnded{Stage: st.Stage, Attempt: st.attempts - 1, Err: err})
	}
}

// finish ends a stage whose last task has succeeded.
func (s *Scheduler) finish(st *stage) {
	if !st.isRunning {
		// The tasks of an attempt that was given up have got through after all. Record the
		// success, and stop the repair of the inputs unless something else needs them.
		st.isRunning = true
		st.attempts++
		s.decide(StageStarted{Stage: st.Stage, Attempt: st.attempts - 1, Job: st.jobs[0].id})
		s.replan(st.jobs...)
	}
	s.endAttempt(st, nil)
	s.blameExecutors(st)
	for _, j := range st.jobs {
		s.handOver(st, j)
	}
	if st.output == nil {
		s.endJob(st.jobs[0], nil)
		return
	}
	for _, j := range st.jobs {
		delete(j.stages, st)
	}
	s.retire(st)
	s.publish(st.output)
}

// abort fails every job that needs st.
func (s *Scheduler) abort(st *stage, index, attempt int, err error) {
	failure := &Failure{Stage: st.ID, Partition: st.partition(index), Attempt: attempt, Err: err}
	for _, j := range slices.Clone(st.jobs) {
		s.endJob(j, failure)
	}
}

// retire makes a stage dormant. A map stage is kept while its output is read, in case some is lost.
func (s *Scheduler) retire(st *stage) {
	st.forgetCaches()
	s.timed.remove(st)
	s.failing.remove(st)
	if sh := st.sharing.pieces; sh != nil {
		s.ShuffleReleased(sh.id)
	}
	pinned := st.pinned
	st.work = work{}
	for sh := range pinned.all {
		s.unpin(sh, st)
	}
	if st.output == nil {
		s.decide(StageDropped{Stage: st.Stage})
	} else {
		s.shelve(st.output)
	}
}
