// Package scheduler decides which stages a job needs, places their tasks, and recovers from failures.
// It reads the nodes of package plan, which defines the terms, and keeps none once its jobs have ended.
//
// A [Scheduler] is a state machine with no I/O, goroutine or clock, and is not safe for concurrent
// use. Its owner reports events by calling methods, then carries out what [Scheduler.Decide] returns:
//
//	for {
//		// Wait for events, or until s.NextTick(), and report them: s.Submit, s.TaskSucceeded, ...
//		for _, d := range s.Decide(time.Now()) {
//			switch d := d.(type) {
//			case scheduler.Launch:
//				...
//			}
//		}
//	}
//
// The same events always give the same decisions. Events about jobs, tasks and executors that
// have ended are ignored.
package scheduler

import (
	"container/list"
	"time"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
)

// Scheduler holds the state of one application.
type Scheduler struct {
	cfg Config
	now time.Time
	due time.Time

	decisions, spare []Decision

	actions   map[task.ActionID]*action
	jobs      map[task.JobID]*job
	pools     map[string]*pool
	unplanned []*job   // jobs whose stages must be worked out, or worked out again
	unblocked []*stage // waiting stages whose inputs may now be complete
	running   set[stage]
	unqueued  []*stage   // running stages whose queues must be built again
	timed     set[stage] // stages in which speculation has a finished task to compare with
	failing   set[stage] // stages in which exclusion has noted a failure, or left a task nowhere to run
	bidding   ranking[*pool]
	attempts  map[task.ID]*attempt

	executors map[task.ExecutorID]*executor
	hosts     map[string]int // live executors on each host
	free      []*executor    // executors with a core to spare
	turn      int            // index in free of the executor to be offered work next
	excluded  applicationExclusions

	shuffles  map[task.ShuffleID]*shuffle
	idle      list.List // of *shuffle that no stage reads, oldest first
	idleBytes int64
	released  []*shuffle // to be removed at the next Decide
	lingering []*shuffle // released, but a job that was running then might write them again; oldest first
	caches    map[task.RDDID]*cache

	submitted  int          // jobs so far
	active     map[int]bool // the orders of the jobs that have not ended
	oldest     int          // no active job has a lower order
	lastStage  task.StageID
	lastTask   task.ID
	lastPieces task.ShuffleID
	// roomMadeAfter is the last task that was launched before idle shuffles were dropped for a full disk.
	roomMadeAfter task.ID
}

// New returns a scheduler with no jobs and no executors.
func New(cfg Config) *Scheduler {
	return &Scheduler{
		cfg:       cfg,
		actions:   map[task.ActionID]*action{},
		jobs:      map[task.JobID]*job{},
		active:    map[int]bool{},
		pools:     map[string]*pool{},
		attempts:  map[task.ID]*attempt{},
		executors: map[task.ExecutorID]*executor{},
		hosts:     map[string]int{},
		shuffles:  map[task.ShuffleID]*shuffle{},
		caches:    map[task.RDDID]*cache{},
	}
}

// Decide returns what follows from the events since its last call and from the passing of time, to
// be carried out in order. The slice is valid until the next call; events may be reported meanwhile.
func (s *Scheduler) Decide(now time.Time) []Decision {
	s.now, s.due = now, time.Time{}
	s.expireExclusions()
	for more := true; more; more = len(s.unplanned) > 0 { // a stage may find, as it starts, that it needs another
		s.planJobs()
		s.startStages()
	}
	s.abortUnschedulable()
	s.findStragglers()
	s.launchTasks()
	s.removeShuffles()

	decided := s.decisions
	clear(s.spare)
	s.decisions, s.spare = s.spare[:0], decided
	if len(s.jobs) == 0 {
		s.due = time.Time{}
		s.spare = nil // or it would keep the last job's nodes alive
	}
	return decided
}

// NextTick returns when Decide must be called even if nothing happens. It reports false if never.
func (s *Scheduler) NextTick() (time.Time, bool) { return s.due, !s.due.IsZero() }

func (s *Scheduler) decide(d Decision) { s.decisions = append(s.decisions, d) }

// chose records a choice for the present attempt at a stage.
func (s *Scheduler) chose(st *stage, choice event.Choice) {
	s.decide(Chose{Stage: st.Stage, Attempt: st.attempts - 1, Choice: choice})
}

// reached reports whether t has come, and asks for a tick at t if it has not.
func (s *Scheduler) reached(t time.Time) bool {
	if !t.After(s.now) {
		return true
	}
	if s.due.IsZero() || t.Before(s.due) {
		s.due = t
	}
	return false
}
