package scheduler

import (
	"errors"
	"fmt"

	"github.com/hibana-go/hibana/internal/sys/scratch"
	"github.com/hibana-go/hibana/internal/task"
)

var (
	// ErrKilled says that a task was stopped from outside. It is run again
	// and the failure is not counted. A task that the scheduler killed may report any error.
	ErrKilled = errors.New("the task was killed")
	// ErrChanged fails a job whose delivered results can no longer be completed consistently.
	ErrChanged = errors.New("lost shuffle output came out differently when it was computed again, " +
		"and part of the result was already delivered; make the functions before the shuffle " +
		"deterministic (no map iteration, clock or unseeded random numbers), or checkpoint their result")
	// ErrUnschedulable fails a job with a task that failures have excluded from every executor.
	ErrUnschedulable = errors.New("failures have excluded the task from every executor (spark.excludeOnFailure.enabled)")

	errNotNeeded    = errors.New("no job needs the stage any more")
	errOutrun       = errors.New("another attempt finished first")
	errInputLost    = errors.New("some of the stage's input was lost")
	errInputChanged = errors.New("the stage's input changed when it was computed again")
	errSuspect      = errors.New("a fetch from the executor failed while the task ran")
)

// Fault is a task's error, and what follows from it.
type Fault struct {
	err                  error
	fetch                *task.FetchError
	permanent, blameless bool
	diskFull             bool
}

// Diagnose looks into a task's error. A [*task.FetchError] is blamed on the map output, a [task.Permanent] error
// is not retried, [ErrKilled] is not counted, and [scratch.ErrFull] has idle shuffles dropped.
// This calls the methods of users' errors, which a [Scheduler] never does.
func Diagnose(err error) Fault {
	fetch, _ := errors.AsType[*task.FetchError](err)
	return Fault{err, fetch, task.IsPermanent(err), errors.Is(err, ErrKilled), errors.Is(err, scratch.ErrFull)}
}

// unschedulableError is [ErrUnschedulable] with the last failure that led to it.
type unschedulableError struct{ last error }

func (e unschedulableError) Error() string {
	return fmt.Sprintf("%v; the last failure: %v", ErrUnschedulable, e.last)
}

func (e unschedulableError) Unwrap() []error { return []error{ErrUnschedulable, e.last} }

// Failure is why a job failed.
type Failure struct {
	Stage              task.StageID
	Partition, Attempt int
	Err                error
}

func (f *Failure) Error() string {
	return fmt.Sprintf("stage %d, partition %d, attempt %d: %v", f.Stage, f.Partition, f.Attempt, f.Err)
}

func (f *Failure) Unwrap() error { return f.Err }

// LostError is how a task ends when its executor does.
type LostError struct {
	Executor task.ExecutorID
	Reason   string
}

func (e *LostError) Error() string {
	return fmt.Sprintf("executor %s was lost: %s", e.Executor, e.Reason)
}
