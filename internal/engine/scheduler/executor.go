package scheduler

import (
	"slices"
	"time"

	"github.com/hibana-go/hibana/internal/task"
)

type executor struct {
	id      task.ExecutorID
	host    string
	cores   int // how many tasks it runs at once
	running []*attempt
	leaving bool // it gets no new task
	// epoch rises when the executor's map output is distrusted, along with any it is writing.
	epoch   int
	outputs map[task.ShuffleID]int
	blocks  map[task.BlockID]struct{}
	strikes []time.Time // when tasks failed here that went on to succeed
}

// ExecutorAdded offers an executor's cores. Its ID must be new.
func (s *Scheduler) ExecutorAdded(id task.ExecutorID, host string, cores int) {
	if s.executors[id] != nil {
		return
	}
	e := &executor{
		id: id, host: host, cores: max(cores/max(s.cfg.TaskCPUs, 1), 1),
		outputs: map[task.ShuffleID]int{},
		blocks:  map[task.BlockID]struct{}{},
	}
	s.executors[id] = e
	s.hosts[host]++
	s.free = append(s.free, e)
	s.placesChanged()
}

// ExecutorLost ends an executor's tasks and forgets what it held. The tasks count as failures
// unless the loss is blameless: one that the application did not cause.
func (s *Scheduler) ExecutorLost(now time.Time, id task.ExecutorID, reason string, blameless bool) {
	s.now = now
	e := s.executors[id]
	if e == nil {
		return
	}
	lost := &LostError{Executor: id, Reason: reason}
	for _, a := range slices.Clone(e.running) {
		s.fail(a, Fault{err: lost, blameless: blameless})
	}
	s.loseOutputs(e)
	s.loseBlocks(e)
	delete(s.executors, id)
	s.hosts[e.host]--
	if s.hosts[e.host] == 0 {
		delete(s.hosts, e.host)
	}
	remove(&s.free, e)
	s.placesChanged()
}

func (s *Scheduler) placesChanged() {
	for st := range s.running.all {
		if st.located {
			s.requeue(st)
		}
	}
}

// Usage is what would be lost with an executor.
type Usage struct {
	Tasks, Blocks int
	// NeededOutputs counts map outputs that a running action reads; IdleOutputs those kept for later jobs.
	NeededOutputs, IdleOutputs int
}

// Usage returns what an executor runs and holds: nothing if it is unknown.
func (s *Scheduler) Usage(id task.ExecutorID) Usage {
	e := s.executors[id]
	if e == nil {
		return Usage{}
	}
	u := Usage{Tasks: len(e.running), Blocks: len(e.blocks)}
	for sh, n := range e.outputs {
		if s.shuffles[sh].readers.len > 0 || s.shuffles[sh].keepers > 0 {
			u.NeededOutputs += n
		} else {
			u.IdleOutputs += n
		}
	}
	return u
}

// Backlog is the work that could run now.
type Backlog struct {
	Waiting, Running int
	// Hosts counts the waiting tasks that prefer each host.
	Hosts map[string]int
}

// Backlog returns the state after the last Decide. It takes time in proportion to the waiting tasks.
func (s *Scheduler) Backlog() Backlog {
	b := Backlog{Running: len(s.attempts), Hosts: map[string]int{}}
	for st := range s.running.all {
		b.Waiting += st.queue.waiting + len(st.stragglers.slow)
		for host, indexes := range st.queue.storedOn {
			for _, i := range *indexes {
				if st.tasks[i].queued {
					b.Hosts[host]++
				}
			}
		}
	}
	return b
}
