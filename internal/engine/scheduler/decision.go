package scheduler

import (
	"cmp"
	"time"

	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
)

// Decision is one of the types in this file that embed decision.
type Decision interface{ isDecision() }

type decision struct{}

func (decision) isDecision() {}

// Stage is a stage of the plan that some job needs. It does not change.
type Stage struct {
	ID task.StageID
	plan.Stage
	// Job is the job that a result stage ends. It is zero in a map stage, which jobs may share.
	Job task.JobID
	// Tasks counts the partitions that the stage covers, or its pieces.
	Tasks int
	// Helps is set in a stage that computes the pieces of another's hot partitions, and Choices then says why.
	Helps   *Stage
	Choices []event.Choice
}

// Code returns the stage whose functions the tasks run.
func (s *Stage) Code() *Stage { return cmp.Or(s.Helps, s) }

// Task is one attempt at one partition.
type Task struct {
	ID    task.ID
	Stage *Stage
	// StageAttempt and Attempt count from 0. Attempt keeps counting across stage attempts.
	StageAttempt, Attempt int
	// Index is the place of Partition in the job's list. In a map stage it numbers the output.
	Index, Partition int
	Executor         task.ExecutorID
	Locality         Locality
	Speculative      bool
	// Ahead is how many of the partitions that follow are in the task's run.
	Ahead int
	Share plan.Share
}

// Launch starts a task. It takes up a core until its end, or its executor's, is reported.
type Launch struct {
	decision
	Task
}

// Kill stops a task. Its end must still be reported, and it must leave no cached block from now on.
type Kill struct {
	decision
	Task
	Reason error
}

// TaskEnded follows every Launch once. Err is nil only if the attempt's work was accepted.
type TaskEnded struct {
	decision
	Task
	Err error
	// Killed is set if the attempt was stopped or its work was not needed: it did not fail.
	Killed bool
}

// Deliver makes a task's result the job's, exactly once for each index of the job's partitions.
type Deliver struct {
	decision
	Job              task.JobID
	Index, Partition int
	Task             task.ID
}

// StagePlanned says that a job needs a stage to run. It comes after the same news of its parents.
type StagePlanned struct {
	decision
	Job     task.JobID
	Stage   *Stage
	Parents []task.StageID
}

// StageSkipped says that a job found a map stage's output complete. The stage starts after all if
// some of that is lost.
type StageSkipped struct {
	decision
	Job   task.JobID
	Stage *Stage
}

// StageStarted opens an attempt at a stage, before its first Launch.
type StageStarted struct {
	decision
	Stage   *Stage
	Attempt int
	// Tasks counts the partitions still to do.
	Tasks int
	// Job is the oldest job that needs the stage.
	Job   task.JobID
	Sizes event.PartitionSizes
}

// Chose tells people how an attempt at a stage is being run, and why.
type Chose struct {
	decision
	Stage   *Stage
	Attempt int
	Choice  event.Choice
}

// StageEnded closes an attempt at a stage. After an error, another attempt may follow.
type StageEnded struct {
	decision
	Stage   *Stage
	Attempt int
	Err     error
}

// StageDropped says that a planned or skipped stage will launch no more tasks, so its plan can go.
type StageDropped struct {
	decision
	Stage *Stage
}

// JobEnded is the last word on a job. Err is nil, a [*Failure], or the cause given to Cancel.
type JobEnded struct {
	decision
	Job task.JobID
	Err error
}

// RemoveShuffle deletes all output of a shuffle on every executor. It may be written again later.
type RemoveShuffle struct {
	decision
	Shuffle task.ShuffleID
}

// RemoveOutput deletes the output of a map task that succeeded but was not accepted.
type RemoveOutput struct {
	decision
	Shuffle task.ShuffleID
	Map     int
	Output  task.MapOutput
}

// RemoveBlocks deletes an RDD's cached blocks on every executor: what they came from has changed.
type RemoveBlocks struct {
	decision
	RDD task.RDDID
}

// Excluded says that an executor, or a whole host if Executor is empty, gets no tasks for a time.
type Excluded struct {
	decision
	Executor task.ExecutorID
	Host     string
	Until    time.Time
}
