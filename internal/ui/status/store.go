// Package status folds an application's events into its present state, in bounded memory.
// The web UI, the REST API and the history server read it.
package status

import (
	"maps"
	"sync"
	"time"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/human"
)

// Limits that no setting changes. Those on text are in characters.
const (
	maxTaskFailures  = 1000
	maxDeadExecutors = 100
	maxGraph         = 100 // RDDs of a stage
	maxNotes         = 16  // of an RDD
	maxAccumulators  = 100 // of a stage
	maxLabel         = 500
	maxMessage       = 4000
	maxStack         = 8000
)

// Limits says how many finished jobs, stages and tasks a [Store] remembers.
type Limits struct{ Jobs, Stages, Tasks int }

// LimitsFrom returns the limits that settings give.
func LimitsFrom(settings conf.Values) Limits {
	return Limits{conf.RetainedJobs.Get(settings), conf.RetainedStages.Get(settings), conf.RetainedTasks.Get(settings)}
}

// Store is an [event.Listener] that any goroutine may query. Queries return snapshots, and hold up
// events only while they copy: finished tasks are shared, and sorted outside the lock.
//
// Events that name something unknown are ignored, so a damaged log still loads.
type Store struct {
	limits Limits
	clock  func() time.Time

	mu         sync.Mutex
	app        Application
	jobs       map[task.JobID]*Job
	stages     map[task.StageID]*stage
	running    map[task.ID]runningTask
	executors  map[task.ExecutorID]*Executor
	cached     map[task.RDDID]*cachedRDD
	computedBy map[task.RDDID]computation
	failures   []TaskFailure
	sampled    int // finished tasks held by all stages

	// What has ended, oldest first, and so is next to be forgotten.
	endedJobs     []task.JobID
	endedStages   []task.StageID
	deadExecutors []task.ExecutorID
}

// New returns an empty store. The clock times what is still running; if it is nil, as for a log
// that is replayed, time stands at the last event.
func New(limits Limits, clock func() time.Time) *Store {
	return &Store{
		limits:     limits,
		clock:      clock,
		jobs:       map[task.JobID]*Job{},
		stages:     map[task.StageID]*stage{},
		running:    map[task.ID]runningTask{},
		executors:  map[task.ExecutorID]*Executor{},
		cached:     map[task.RDDID]*cachedRDD{},
		computedBy: map[task.RDDID]computation{},
	}
}

// Handle implements [event.Listener].
func (s *Store) Handle(at time.Time, e event.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setUnfinished(false)
	s.app.Updated = at
	switch e := e.(type) {
	case *event.TaskStart:
		s.startTask(at, e)
	case *event.TaskEnd:
		s.endTask(at, e)
	case *event.JobStart:
		s.startJob(at, e)
	case *event.JobEnd:
		s.endJob(at, e)
	case *event.StagePlanned:
		s.planStage(e)
	case *event.StageSubmitted:
		s.submitStage(at, e)
	case *event.StageSkipped:
		s.skipStage(e)
	case *event.StageChoice:
		s.noteChoice(e)
	case *event.StageEnd:
		s.endStage(at, e)
	case *event.ExecutorAdded:
		s.addExecutor(at, e)
	case *event.ExecutorRemoved:
		s.removeExecutor(at, e)
	case *event.BlockStored:
		s.storeBlock(e)
	case *event.BlockDropped:
		s.dropBlock(e.RDD, e.Partition, e.Executor)
	case *event.RDDUnpersisted:
		s.unpersist(e.RDD)
	case *event.ApplicationStart:
		s.app.ApplicationStart, s.app.Start = *e, at
		s.app.Settings = conf.Redact(e.Settings) // the release that wrote a log may have hidden less
	case *event.ApplicationEnd:
		s.endApplication(at, e)
	}
}

// Application is the whole of an application. Its totals include what the store has forgotten.
type Application struct {
	event.ApplicationStart
	Span
	Updated time.Time
	Failure *event.Failure
	// Killed is set if it was told to stop. Failure then says how.
	Killed bool
	Jobs   Counts
	Stages Counts // of attempts
	Totals
}

// Application returns the application's state.
func (s *Store) Application() Application {
	s.mu.Lock()
	defer s.mu.Unlock()
	app := s.app
	app.Settings, app.Runtime = maps.Clone(app.Settings), maps.Clone(app.Runtime)
	app.measure(s.now())
	return app
}

func (s *Store) endApplication(at time.Time, e *event.ApplicationEnd) {
	s.app.End, s.app.Failure, s.app.Killed = at, clipFailure(e.Failure), e.Killed
	for id := range s.running {
		s.endTask(at, &event.TaskEnd{Task: id, Outcome: event.Killed})
	}
	for id := range s.jobs {
		s.endJob(at, &event.JobEnd{Job: id, Outcome: event.Killed})
	}
}

func (s *Store) now() time.Time {
	if s.clock == nil {
		return s.app.Updated
	}
	return s.clock()
}

func clipFailure(f *event.Failure) *event.Failure {
	if f == nil {
		return nil
	}
	return &event.Failure{Message: human.Clip(f.Message, maxMessage), Stack: human.Clip(f.Stack, maxStack)}
}

// expire forgets the oldest of queue until at most limit are left, and returns those.
func expire[T any](queue []T, limit int, forget func(T)) []T {
	for ; len(queue) > limit; queue = queue[1:] {
		forget(queue[0])
	}
	return queue
}
