package status

import (
	"math/bits"
	"slices"
)

// sample holds the finished tasks of a stage: all of them, until it is halved, and then an even share.
// The slice is only appended to or replaced, so snapshots may share it.
type sample struct {
	tasks   []Task
	halved  int
	slowest Task // among all that succeeded, kept or not
	closed  bool
}

// keeps chooses by a hash of the id, which unlike the id has nothing to do with a task's executor or size.
func (s *sample) keeps(t *Task) bool {
	const golden = 0x9e3779b97f4a7c15
	return bits.LeadingZeros64(uint64(t.ID)*golden|1) >= s.halved
}

// add reports whether it kept t. The stage is expected to have that many tasks.
func (s *sample) add(t *Task, expected int) bool {
	if t.State == Succeeded && t.Metrics.RunTime >= s.slowest.Metrics.RunTime {
		s.slowest = *t
	}
	if s.closed || !s.keeps(t) {
		return false
	}
	if n := len(s.tasks); n == cap(s.tasks) { // append grows large slices in many small steps
		s.tasks = slices.Grow(s.tasks, max(min(3*n, expected>>s.halved-n), 1))
	}
	s.tasks = append(s.tasks, *t)
	return true
}

// halve drops about half of the tasks, and returns how many.
func (s *sample) halve() int {
	s.halved++
	before := s.tasks
	s.tasks = make([]Task, 0, len(before)/2)
	for i := range before {
		if s.keeps(&before[i]) {
			s.tasks = append(s.tasks, before[i])
		}
	}
	return len(before) - len(s.tasks)
}
