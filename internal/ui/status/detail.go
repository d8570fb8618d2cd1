package status

import (
	"slices"

	"github.com/hibana-go/hibana/internal/task"
)

// StageDetail is an attempt at a stage with its tasks.
type StageDetail struct {
	Stage
	// TaskList has the running tasks and the finished ones, in no order. The tasks are read-only.
	TaskList []*Task
	// Sampled is set if TaskList has only an even sample of the finished tasks, and the slowest.
	Sampled   bool
	Executors []ExecutorShare
	Failures  []TaskFailure
}

// Detail returns one attempt at a stage, if the store knows it.
func (s *Store) Detail(id task.StageID, attempt int) (StageDetail, bool) {
	d, finished, ok := s.copyDetail(id, attempt)
	if !ok {
		return d, false
	}
	d.TaskList = slices.Grow(d.TaskList, len(finished.tasks)+1)
	for i := range finished.tasks {
		d.TaskList = append(d.TaskList, &finished.tasks[i])
	}
	d.Sampled = finished.halved > 0
	if finished.slowest.State == Succeeded && !finished.keeps(&finished.slowest) {
		d.TaskList = append(d.TaskList, &finished.slowest)
	}
	for _, f := range s.Failures() {
		if f.Stage == id && f.StageAttempt == attempt {
			d.Failures = append(d.Failures, f)
		}
	}
	return d, true
}

func (s *Store) copyDetail(id task.StageID, attempt int) (StageDetail, sample, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.stages[id].attempt(attempt)
	if a == nil {
		return StageDetail{}, sample{}, false
	}
	d, now := StageDetail{Stage: a.Stage, Executors: slices.Clone(a.executors)}, s.now()
	d.measure(now)
	for _, r := range s.running {
		if r.attempt == a {
			d.TaskList = append(d.TaskList, new(r.task(now)))
		}
	}
	return d, a.sample, true
}

// Quantiles returns quantiles of a measure over the tasks that succeeded, or nil if none has.
// As in Spark, quantile q of n values is the one at index ⌊q·n⌋.
func (d StageDetail) Quantiles(measure func(*Task) int64, quantiles ...float64) []int64 {
	values := make([]int64, 0, len(d.TaskList))
	for _, t := range d.TaskList {
		if t.State == Succeeded {
			values = append(values, measure(t))
		}
	}
	if len(values) == 0 {
		return nil
	}
	slices.Sort(values)
	found := make([]int64, len(quantiles))
	for i, q := range quantiles {
		found[i] = values[min(int(q*float64(len(values))), len(values)-1)]
	}
	return found
}
