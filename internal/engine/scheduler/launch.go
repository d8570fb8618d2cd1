package scheduler

import (
	"cmp"
	"slices"
	"time"
)

// choice is a way to match a stage's tasks with free cores. A stage tries them in order.
type choice int

const (
	inCachingExecutor choice = iota
	onStoringHost
	onCachingHost
	unplacedAnywhere
	storedAnywhere
	cachedAnywhere
	speculativeCopy
	noChoice
)

// bid is a stage's wish for cores.
type bid struct {
	// pool is where the stage is ranked, at place. It is nil while the stage has no task to launch.
	pool  *pool
	place int

	// These say how the present round of offers has gone.
	offered           bool
	choice            choice
	launched, refused bool
}

func (st *stage) rank() *int { return &st.bid.place }

func (st *stage) goesBefore(other *stage) bool {
	return cmp.Or(cmp.Compare(st.jobs[0].order, other.jobs[0].order), cmp.Compare(st.ID, other.ID)) < 0
}

// placeBid ranks a stage in the pool of its oldest job, if it has a task to launch.
func (s *Scheduler) placeBid(st *stage) {
	if st.bid.pool == nil && st.isRunning && len(st.jobs) > 0 && st.queue.waiting+len(st.stragglers.slow) > 0 {
		st.bid.pool = st.jobs[0].pool
		st.bid.pool.bidders.update(st)
		s.rerank(st.bid.pool)
	}
}

func (s *Scheduler) withdrawBid(st *stage) {
	if p := st.bid.pool; p != nil {
		st.bid.pool = nil
		p.bidders.drop(st)
		s.rerank(p)
	}
}

// launchTasks hands out free cores one at a time, each to the stage with the best claim that has a use for it.
// It does not look at the stages further back, however many there are.
func (s *Scheduler) launchTasks() {
	for _, st := range take(&s.unqueued) {
		s.refreshQueue(st)
	}
	offered := make([]*stage, 0, 8)
	for len(s.free) > 0 && len(s.bidding) > 0 {
		st := s.bidding[0].bidders[0]
		if !st.bid.offered {
			st.bid.offered, offered = true, append(offered, st)
		}
		for st.bid.choice != noChoice && !s.launchOne(st) {
			st.bid.choice++
		}
		if st.bid.choice == noChoice {
			s.withdrawBid(st)
		}
	}
	for _, st := range offered {
		// Local launches alone do not restart the wait, or one busy executor could keep the rest idle.
		if st.bid.launched && !st.bid.refused && st.queue.far == 0 {
			st.queue.refusingSince = time.Time{}
		}
		st.bid = bid{pool: st.bid.pool, place: st.bid.place}
		s.placeBid(st)
	}
}

// launchOne offers the free executors in turn until one suits the stage's present choice.
func (s *Scheduler) launchOne(st *stage) bool {
	if !s.isOpen(st) {
		return false
	}
	for range s.free {
		s.turn %= len(s.free)
		e := s.free[s.turn]
		if index, r, ok := s.match(st, e); ok {
			s.launch(st, index, r, e)
			st.bid.launched = true
			if len(e.running) == e.cores {
				s.free = slices.Delete(s.free, s.turn, s.turn+1)
			} else {
				s.turn++
			}
			return true
		}
		s.turn++
	}
	return false
}

// isOpen reports whether the stage's present choice may hold a task, and it has waited long enough for it.
func (s *Scheduler) isOpen(st *stage) bool {
	q := &st.queue
	if st.bid.choice == speculativeCopy {
		return len(st.stragglers.slow) > 0
	}
	if q.waiting == 0 || st.isHeldBack() {
		return false
	}
	switch st.bid.choice {
	case inCachingExecutor:
		return len(q.cachedIn) > 0
	case onStoringHost:
		return len(q.storedOn) > 0
	case onCachingHost:
		return len(q.cached) > 0 && s.hasWaited(st, s.cfg.ProcessWait)
	case storedAnywhere:
		return len(q.stored) > 0 && s.hasWaited(st, s.cfg.NodeWait)
	case cachedAnywhere:
		return len(q.cached) > 0 && s.hasWaited(st, s.cfg.ProcessWait+s.cfg.NodeWait)
	}
	return len(q.unplaced) > 0
}

func (s *Scheduler) hasWaited(st *stage, wait time.Duration) bool {
	st.bid.refused = true
	if st.queue.refusingSince.IsZero() {
		st.queue.refusingSince = s.now
	}
	return s.reached(st.queue.refusingSince.Add(wait))
}

// match takes a task that the stage's present choice lets e have. It also returns the task's run, if it has one.
func (s *Scheduler) match(st *stage, e *executor) (index int, r *run, ok bool) {
	if s.excludesStage(st, e) {
		return 0, nil, false
	}
	q := &st.queue
	var l *line
	switch st.bid.choice {
	case inCachingExecutor:
		l = q.cachedIn[e]
	case onStoringHost:
		l = q.storedOn[e.host]
	case onCachingHost:
		l = q.cachedOn[e.host]
	case unplacedAnywhere:
		if index, r = s.dequeueInRun(st, e); r != nil {
			return index, r, true
		}
		l = &q.unplaced
	case storedAnywhere:
		l = &q.stored
	case cachedAnywhere:
		l = &q.cached
	case speculativeCopy:
		index, ok = s.takeStraggler(st, e)
		return index, nil, ok
	}
	index, ok = s.dequeue(st, l, e)
	return index, nil, ok
}

func (s *Scheduler) launch(st *stage, index int, r *run, e *executor) {
	s.lastTask++
	a := &attempt{
		Task: Task{
			ID: s.lastTask, Stage: st.Stage, StageAttempt: st.attempts - 1, Attempt: st.launches[index],
			Index: index, Partition: st.partition(index), Share: st.shareOf(index),
			Executor: e.id, Locality: s.preferenceFor(st, index).on(e), Speculative: st.bid.choice == speculativeCopy,
		},
		stage: st, executor: e, pool: st.jobs[0].pool, started: s.now, epoch: e.epoch, run: r,
	}
	if r != nil {
		a.Ahead = r.end - r.next
	}
	st.launches[index]++
	st.tasks[index].running = append(st.tasks[index].running, a)
	if a.Locality == Anywhere {
		st.queue.far++
	}
	e.running = append(e.running, a)
	a.pool.running++
	s.rerank(a.pool)
	s.attempts[a.ID] = a
	s.decide(Launch{Task: a.Task})
}
