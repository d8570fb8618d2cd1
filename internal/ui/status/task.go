package status

import (
	"slices"
	"time"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
)

// Task is one attempt at one partition. It holds no pointers, so the collector never scans the many that are kept.
type Task struct {
	ID task.ID
	// Launch is the time since the stage was submitted.
	Launch, Duration   time.Duration
	Metrics            task.Metrics
	Partition, Attempt int32
	// Executor is an index into [StageDetail.Executors].
	Executor    int32
	State       State
	Speculative bool
	locality    uint8
}

// NoPreference is the locality of a task that could run anywhere equally well.
const NoPreference event.Locality = "NO_PREF"

var localities = [...]event.Locality{NoPreference, event.ProcessLocal, event.NodeLocal, event.Anywhere}

// Locality says how near the task ran to its input, by Spark's names.
func (t *Task) Locality() event.Locality { return localities[t.locality] }

// TaskFailure is a task that failed, and why.
type TaskFailure struct {
	event.Failure
	Task               task.ID
	Stage              task.StageID
	StageAttempt       int
	Partition, Attempt int
	Executor           task.ExecutorID
	At                 time.Time
}

// Failures returns the latest failures of tasks, oldest first.
func (s *Store) Failures() []TaskFailure {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.failures) // only ever appended to
}

// runningTask holds everything that its task was counted into.
type runningTask struct {
	start    *event.TaskStart
	launch   time.Duration
	attempt  *attempt
	executor *Executor
	share    int32
	jobs     []*Job
	state    State // Running or Unfinished
}

func (r runningTask) task(now time.Time) Task {
	e := r.start
	return Task{
		ID: e.Task, Partition: int32(e.Partition), Attempt: int32(e.Attempt), Executor: r.share,
		Launch: r.launch, Duration: max(now.Sub(r.attempt.Start)-r.launch, 0),
		State: r.state, Speculative: e.Speculative, locality: uint8(max(slices.Index(localities[:], e.Locality), 0)),
	}
}

func (s *Store) startTask(at time.Time, e *event.TaskStart) {
	st, executor := s.stages[e.Stage], s.executors[e.Executor]
	a := st.attempt(e.StageAttempt)
	if _, again := s.running[e.Task]; again || a == nil || a.State != Running || executor == nil {
		return
	}
	share, ok := a.shareOf[executor]
	if !ok {
		share = int32(len(a.executors))
		a.shareOf[executor] = share
		a.executors = append(a.executors, ExecutorShare{ID: executor.ID, Host: executor.Host})
	}
	s.running[e.Task] = runningTask{e, max(at.Sub(a.Start), 0), a, executor, share, st.jobs, Running}
	s.app.Tasks.Running++
	a.Tasks.Running++
	a.executors[share].Tasks.Running++
	executor.Tasks.Running++
	for _, j := range st.jobs {
		j.Tasks.Running++
	}
}

func (s *Store) endTask(at time.Time, e *event.TaskEnd) {
	r, ok := s.running[e.Task]
	if !ok {
		return
	}
	delete(s.running, e.Task)
	a, t := r.attempt, r.task(at)
	t.State, t.Metrics = stateOf(e.Outcome), e.Metrics
	s.app.end(&t)
	a.end(&t)
	a.executors[r.share].end(&t)
	r.executor.end(&t)
	for _, j := range r.jobs {
		j.end(&t)
	}
	if t.State == Failed && e.Failure != nil {
		s.failures = append(s.failures, TaskFailure{*clipFailure(e.Failure), t.ID, a.ID, a.Attempt, r.start.Partition, r.start.Attempt, r.executor.ID, at})
		s.failures = s.failures[max(len(s.failures)-maxTaskFailures, 0):]
	}
	if a.sample.add(&t, a.NumTasks) {
		s.sampled++
	}
	for s.sampled > s.limits.Tasks {
		s.sampled -= s.largestSample().halve()
	}
}

func (s *Store) largestSample() *sample {
	largest := new(sample)
	for _, st := range s.stages {
		for _, a := range st.attempts {
			if len(a.sample.tasks) > len(largest.tasks) {
				largest = &a.sample
			}
		}
	}
	return largest
}
