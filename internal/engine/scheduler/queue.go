package scheduler

import (
	"slices"
	"time"
)

// queue holds the waiting tasks of a running stage, each in every line that could launch it.
// Entries for tasks that have left by another line are dropped when they reach the front.
type queue struct {
	stale   bool // the lines must be built again before use
	waiting int

	cachedIn      map[*executor]*line
	cachedOn      map[string]*line
	storedOn      map[string]*line
	unplaced      line // tasks that prefer no live executor
	runs          runs // of the unplaced tasks
	stored        line
	cached        line
	refusingSince time.Time // when the stage began to turn down cores for being far from its data
	far           int       // running tasks that it placed far from their data
}

// line holds task indexes.
type line []int

func addTo[K comparable](lines *map[K]*line, key K, index int) {
	if *lines == nil {
		*lines = map[K]*line{}
	}
	l := (*lines)[key]
	if l == nil {
		l = new(line)
		(*lines)[key] = l
	}
	*l = append(*l, index)
}

// enqueue makes a task wait for a core, unless it is done or another attempt at it is running.
func (s *Scheduler) enqueue(st *stage, index int) {
	t, q := &st.tasks[index], &st.queue
	if !st.isRunning || q.stale || t.done || t.queued || len(t.running) > 0 {
		return
	}
	t.queued = true
	q.waiting++
	s.placeBid(st)
	p := s.preferenceFor(st, index)
	for _, e := range p.executors {
		addTo(&q.cachedIn, e, index)
		addTo(&q.cachedOn, e.host, index)
	}
	for _, host := range p.hosts {
		addTo(&q.storedOn, host, index)
	}
	switch {
	case len(p.executors) > 0:
		q.cached = append(q.cached, index)
	case slices.ContainsFunc(p.hosts, func(host string) bool { return s.hosts[host] > 0 }):
		q.stored = append(q.stored, index)
	default:
		q.unplaced = append(q.unplaced, index)
	}
}

// requeue has a stage's queue built again before its next use.
func (s *Scheduler) requeue(st *stage) {
	if st.isRunning && !st.queue.stale {
		st.queue.stale = true
		s.unqueued = append(s.unqueued, st)
	}
}

func (s *Scheduler) refreshQueue(st *stage) {
	if !st.isRunning || !st.queue.stale {
		return
	}
	st.queue = queue{refusingSince: st.queue.refusingSince, far: st.queue.far, runs: st.queue.runs}
	for i := range st.tasks {
		st.tasks[i].queued = false
		s.enqueue(st, i)
	}
}

// dequeue takes the first task in l that may run on e.
func (s *Scheduler) dequeue(st *stage, l *line, e *executor) (index int, ok bool) {
	if l == nil {
		return 0, false
	}
	for len(*l) > 0 && !st.tasks[(*l)[0]].queued {
		*l = (*l)[1:]
	}
	for _, i := range *l {
		if st.tasks[i].queued && (st.throttle == 0 || i < st.throttle) && !s.excludesTask(st, i, e) {
			st.tasks[i].queued = false
			st.queue.waiting--
			return i, true
		}
	}
	return 0, false
}
