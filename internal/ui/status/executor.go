package status

import (
	"cmp"
	"slices"
	"time"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/human"
)

// Executor is a process that runs tasks, or did.
type Executor struct {
	ID            task.ExecutorID
	Host, Address string
	Cores         int
	// Memory is its budget for shuffles and the cache.
	Memory int64
	// Reason says why it was removed.
	Reason string
	Span
	Totals
	Usage
}

// Executors returns the live executors and then the latest dead ones, each in order of id.
func (s *Store) Executors() []Executor {
	s.mu.Lock()
	var live, dead []Executor
	for _, e := range s.executors {
		snapshot := *e
		snapshot.measure(s.now())
		if e.Ended() {
			dead = append(dead, snapshot)
		} else {
			live = append(live, snapshot)
		}
	}
	s.mu.Unlock()
	byID := func(a, b Executor) int { return CompareExecutors(a.ID, b.ID) }
	slices.SortFunc(live, byID)
	slices.SortFunc(dead, byID)
	return append(live, dead...)
}

// CompareExecutors orders ids so that "9" comes before "10".
func CompareExecutors(a, b task.ExecutorID) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

func (s *Store) cores() int {
	cores := 0
	for _, e := range s.executors {
		if !e.Ended() {
			cores += e.Cores
		}
	}
	return cores
}

func (s *Store) addExecutor(at time.Time, e *event.ExecutorAdded) {
	if s.executors[e.Executor] == nil {
		s.executors[e.Executor] = &Executor{ID: e.Executor, Host: e.Host, Address: e.Address, Cores: e.Cores, Memory: e.Memory, Span: Span{Start: at}}
	}
}

func (s *Store) removeExecutor(at time.Time, e *event.ExecutorRemoved) {
	executor := s.executors[e.Executor]
	if executor == nil || executor.Ended() {
		return
	}
	executor.End, executor.Reason = at, human.Clip(e.Reason, maxMessage)
	lost := &event.Failure{Message: "executor " + string(e.Executor) + " was lost: " + executor.Reason}
	for id, r := range s.running {
		if r.executor == executor {
			s.endTask(at, &event.TaskEnd{Task: id, Outcome: event.Failed, Failure: lost})
		}
	}
	for id, c := range s.cached {
		for partition := range c.partitions {
			s.dropBlock(id, partition, e.Executor)
		}
	}
	s.deadExecutors = expire(append(s.deadExecutors, e.Executor), maxDeadExecutors, func(id task.ExecutorID) { delete(s.executors, id) })
}
