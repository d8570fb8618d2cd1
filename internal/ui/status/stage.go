package status

import (
	"cmp"
	"slices"
	"time"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/human"
)

// maxAttempts bounds a stage that every job of a long loop has to run again.
const maxAttempts = 10

// Stage is one attempt at a stage. A stage that has not run has one, which is pending or skipped.
type Stage struct {
	ID      task.StageID
	Attempt int
	// Job is the job that submitted the attempt, and Description and Pool are that job's.
	Job               task.JobID
	Description, Pool string
	// Operation and Site are the action for a job's last stage, and otherwise the stage's last RDD.
	Operation string
	Site      event.Site
	Writes    task.ShuffleID
	// Helps is the stage whose hot partitions this one computes in pieces, and HelpedBy the reverse.
	Helps, HelpedBy task.StageID
	Graph           Graph
	State           State
	Failure         *event.Failure
	Span
	Totals
	// NumTasks is how many of the Partitions this attempt must compute.
	Partitions, NumTasks int
	// Cores is what the application had when the attempt was submitted.
	Cores        int
	Accumulators []event.Accumulator
	Choices      []event.Choice
	Sizes        event.PartitionSizes
}

// Name says what the stage computes, and where.
func (s Stage) Name() string { return human.Call(s.Operation, s.Site) }

// whole reports whether the attempt computes all of its last RDD, unlike a retry, a Take or the pieces of hot partitions.
func (s Stage) whole() bool {
	return s.Helps == 0 && len(s.Graph.Nodes) > 0 && s.NumTasks >= s.Graph.Nodes[0].Partitions
}

type stage struct {
	id       task.StageID
	attempts []*attempt
	jobs     []*Job // the running ones that need it
	helper   task.StageID
	retired  bool // it is among the store's ended stages
}

type attempt struct {
	Stage
	sample    sample
	executors []ExecutorShare
	shareOf   map[*Executor]int32 // index into executors, while the attempt runs
}

// ExecutorShare is what one executor did for a stage.
type ExecutorShare struct {
	ID   task.ExecutorID
	Host string
	Totals
}

func (st *stage) latest() *attempt { return st.attempts[len(st.attempts)-1] }

func (st *stage) attempt(n int) *attempt {
	if st == nil {
		return nil
	}
	for _, a := range slices.Backward(st.attempts) {
		if a.Attempt == n {
			return a
		}
	}
	return nil
}

// Stages returns every attempt at every stage, newest first.
func (s *Store) Stages() []Stage {
	s.mu.Lock()
	stages := make([]Stage, 0, len(s.stages))
	for _, st := range s.stages {
		stages = st.appendAttempts(stages, s.now())
	}
	s.mu.Unlock()
	slices.SortFunc(stages, func(a, b Stage) int { return cmp.Or(cmp.Compare(b.ID, a.ID), cmp.Compare(b.Attempt, a.Attempt)) })
	return stages
}

// Attempts returns the attempts at one stage, newest first, or none if the store does not know it.
func (s *Store) Attempts(id task.StageID) []Stage {
	s.mu.Lock()
	defer s.mu.Unlock()
	if st := s.stages[id]; st != nil {
		return st.appendAttempts(nil, s.now())
	}
	return nil
}

func (st *stage) appendAttempts(stages []Stage, now time.Time) []Stage {
	for _, a := range slices.Backward(st.attempts) {
		snapshot := a.Stage
		snapshot.measure(now)
		stages = append(stages, snapshot)
	}
	return stages
}

func (s *Store) newStage(j *Job, described event.Stage) *stage {
	st := &stage{id: described.ID, attempts: []*attempt{s.newAttempt(j, described)}}
	s.stages[st.id] = st
	if helped := s.stages[described.Helps]; helped != nil {
		helped.helper = st.id
	}
	return st
}

func (s *Store) newAttempt(j *Job, described event.Stage) *attempt {
	a := &attempt{Stage: Stage{ID: described.ID, Writes: described.Writes, Helps: described.Helps, Graph: s.graphOf(described)}}
	if len(described.RDDs) > 0 {
		last := described.RDDs[0]
		a.Operation, a.Site, a.Partitions = last.Operation, last.Site, cmp.Or(described.Tasks, last.Partitions)
		a.NumTasks = a.Partitions
	}
	for _, choice := range described.Choices {
		a.addChoice(choice)
	}
	if j != nil {
		a.Job, a.Description, a.Pool = j.ID, j.Description, j.Pool
		if a.Writes == 0 {
			a.Operation, a.Site = j.Action, j.Site
		}
	}
	return a
}

func (s *Store) submitStage(at time.Time, e *event.StageSubmitted) {
	st := s.need(s.jobs[e.Job], e.Stage)
	previous := st.latest()
	s.endStage(at, &event.StageEnd{Stage: st.id, Attempt: previous.Attempt, Outcome: event.Killed})

	a := s.newAttempt(s.jobs[e.Job], e.Stage)
	a.Attempt, a.NumTasks, a.Cores, a.Sizes = e.Attempt, max(e.Tasks, 0), s.cores(), e.Sizes
	a.HelpedBy = st.helper
	a.State, a.Start, a.shareOf = Running, at, map[*Executor]int32{}
	if previous.Start.IsZero() {
		st.attempts = st.attempts[:len(st.attempts)-1]
	}
	st.attempts = expire(append(st.attempts, a), maxAttempts, s.forgetTasks)
	s.noteComputed(a)
	s.app.Stages.Running++
	for _, j := range st.jobs {
		switch j.setStage(st.id, Running) {
		case Pending:
			j.Tasks.Skipped += max(a.Partitions-a.NumTasks, 0)
		case Skipped:
			j.Tasks.Skipped = max(j.Tasks.Skipped-a.NumTasks, 0)
		}
	}
}

func (s *Store) skipStage(e *event.StageSkipped) {
	j := s.jobs[e.Job]
	if j == nil || j.Ended() {
		return
	}
	st := s.need(j, e.Stage)
	if i, _ := j.find(st.id); j.Stages[i].State != Pending {
		return
	}
	j.setStage(st.id, Skipped)
	j.Tasks.Skipped += st.latest().Partitions
	if a := st.latest(); a.State == Pending {
		a.State = Skipped
		s.retire(st)
	}
}

func (s *Store) endStage(at time.Time, e *event.StageEnd) {
	st := s.stages[e.Stage]
	a := st.attempt(e.Attempt)
	if a == nil || a.State != Running {
		return
	}
	a.State, a.End, a.Failure, a.shareOf = stateOf(e.Outcome), at, clipFailure(e.Failure), nil
	for _, acc := range e.Accumulators[:min(len(e.Accumulators), maxAccumulators)] {
		acc.Name, acc.Value = human.Clip(acc.Name, maxLabel), human.Clip(acc.Value, maxLabel)
		a.Accumulators = append(a.Accumulators, acc)
	}
	s.app.Stages.end(a.State)
	for _, j := range st.jobs {
		j.setStage(st.id, a.State)
	}
	s.retire(st)
}

// retire lines a stage up to be forgotten, and forgets the oldest past the limit.
func (s *Store) retire(st *stage) {
	if st.retired {
		return
	}
	st.retired = true
	s.endedStages = expire(append(s.endedStages, st.id), s.limits.Stages, func(id task.StageID) {
		old := s.stages[id]
		old.retired = false
		if old.latest().State == Running {
			return // it will be back when it ends
		}
		for _, a := range old.attempts {
			s.forgetTasks(a)
		}
		delete(s.stages, id)
	})
}

func (s *Store) forgetTasks(a *attempt) {
	s.sampled -= len(a.sample.tasks)
	a.sample = sample{closed: true}
	s.forgetComputed(a)
}
