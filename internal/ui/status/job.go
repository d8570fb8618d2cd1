package status

import (
	"cmp"
	"slices"
	"time"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/human"
)

// Job is one run of an action.
type Job struct {
	ID                        task.JobID
	Action, Description, Pool string
	Site                      event.Site
	State                     State
	Failure                   *event.Failure
	Span
	Totals
	// NumStages and NumTasks count all that the job needs, whether run or skipped.
	NumStages, NumTasks int
	StageCounts         Counts
	// Stages is in order of id. A job with more stages than the store's limit lists the latest.
	Stages []JobStage
}

// JobStage is a stage as one job sees it.
type JobStage struct {
	ID task.StageID
	// State is Skipped if the job found the stage's output ready, whatever became of the stage itself.
	State State
}

// Name says which action started the job, and where.
func (j Job) Name() string { return human.Call(j.Action, j.Site) }

// Jobs returns the jobs, newest first.
func (s *Store) Jobs() []Job {
	s.mu.Lock()
	jobs, now := make([]Job, 0, len(s.jobs)), s.now()
	for _, j := range s.jobs {
		jobs = append(jobs, j.snapshot(now))
	}
	s.mu.Unlock()
	slices.SortFunc(jobs, func(a, b Job) int { return cmp.Compare(b.ID, a.ID) })
	return jobs
}

// Job returns one job, if the store knows it.
func (s *Store) Job(id task.JobID) (Job, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	j := s.jobs[id]
	if j == nil {
		return Job{}, false
	}
	return j.snapshot(s.now()), true
}

func (j *Job) snapshot(now time.Time) Job {
	job := *j
	if !job.Ended() { // after that, Stages never changes
		job.Stages = slices.Clone(job.Stages)
	}
	job.measure(now)
	return job
}

func (j *Job) find(id task.StageID) (int, bool) {
	return slices.BinarySearchFunc(j.Stages, id, func(s JobStage, id task.StageID) int { return cmp.Compare(s.ID, id) })
}

// setStage moves one of the job's stages to a state, and returns the state that it had.
func (j *Job) setStage(id task.StageID, state State) State {
	i, ok := j.find(id)
	if !ok {
		return state
	}
	old := j.Stages[i].State
	j.Stages[i].State = state
	j.StageCounts.add(old, -1)
	j.StageCounts.add(state, +1)
	return old
}

func (s *Store) startJob(at time.Time, e *event.JobStart) {
	if s.jobs[e.Job] != nil {
		return
	}
	j := &Job{
		ID: e.Job, Action: e.Action, Site: e.Site, State: Running, Span: Span{Start: at},
		Description: human.Clip(e.Description, maxLabel), Pool: human.Clip(e.Pool, maxLabel),
	}
	s.jobs[e.Job] = j
	s.app.Jobs.Running++
}

func (s *Store) planStage(e *event.StagePlanned) {
	j := s.jobs[e.Job]
	if j == nil || j.Ended() {
		return
	}
	if st := s.need(j, e.Stage); st.latest().State == Running {
		j.setStage(st.id, Running)
	}
}

// need returns the stage described, after tying it to j if that is a running job.
func (s *Store) need(j *Job, described event.Stage) *stage {
	st := s.stages[described.ID]
	if st == nil {
		st = s.newStage(j, described)
	}
	if j == nil || j.Ended() {
		return st
	}
	if i, ok := j.find(st.id); !ok {
		j.Stages = slices.Insert(j.Stages, i, JobStage{ID: st.id})
		j.NumStages++
		j.NumTasks += st.latest().Partitions
	}
	if !slices.Contains(st.jobs, j) {
		st.jobs = append(st.jobs, j)
	}
	return st
}

func (s *Store) endJob(at time.Time, e *event.JobEnd) {
	j := s.jobs[e.Job]
	if j == nil || j.Ended() {
		return
	}
	j.State, j.End, j.Failure = stateOf(e.Outcome), at, clipFailure(e.Failure)
	s.app.Jobs.end(j.State)
	for _, part := range j.Stages {
		switch part.State {
		case Pending:
			j.setStage(part.ID, Skipped)
		case Running:
			j.setStage(part.ID, Killed)
		}
		if st := s.stages[part.ID]; st != nil {
			s.leave(at, j, st)
		}
	}
	if j.State == Succeeded {
		j.Tasks.Skipped = max(j.NumTasks-j.Tasks.Succeeded, 0)
	}
	if extra := len(j.Stages) - s.limits.Stages; extra > 0 {
		j.Stages = slices.Clone(j.Stages[extra:])
	}
	s.endedJobs = expire(append(s.endedJobs, j.ID), s.limits.Jobs, func(id task.JobID) { delete(s.jobs, id) })
}

// leave unties a stage from a job that has ended. A stage that no job needs cannot stay pending or running.
func (s *Store) leave(at time.Time, j *Job, st *stage) {
	// Running tasks hold the old slice, to be counted out of the jobs that they were counted into.
	st.jobs = slices.DeleteFunc(slices.Clone(st.jobs), func(other *Job) bool { return other == j })
	if len(st.jobs) > 0 {
		return
	}
	switch a := st.latest(); a.State {
	case Pending:
		a.State = Skipped
		s.retire(st)
	case Running:
		s.endStage(at, &event.StageEnd{Stage: st.id, Attempt: a.Attempt, Outcome: event.Killed})
	}
}
