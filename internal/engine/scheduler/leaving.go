package scheduler

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hibana-go/hibana/internal/task"
)

// This file lets an executor leave in good order: it gets no new task, and what it holds moves to others.

// ExecutorLeaving launches no more tasks on an executor. Those that it has go on, and what it holds can still be read.
func (s *Scheduler) ExecutorLeaving(id task.ExecutorID) {
	if e := s.executors[id]; e != nil {
		e.leaving = true
		remove(&s.free, e)
		s.placesChanged()
	}
}

// staying returns the executors that are not leaving.
func staying(executors []*executor) []*executor {
	isLeaving := func(e *executor) bool { return e.leaving }
	if !slices.ContainsFunc(executors, isLeaving) {
		return executors
	}
	return slices.DeleteFunc(slices.Clone(executors), isLeaving)
}

// Holdings is what would have to be computed again if an executor were lost.
type Holdings struct {
	Tasks int
	// Shuffles begins with those that a running job reads.
	Shuffles []ShuffleHolding
	// Blocks are those of which no executor that stays has a copy.
	Blocks []task.BlockID
}

// ShuffleHolding is one executor's part of a shuffle.
type ShuffleHolding struct {
	Shuffle task.ShuffleID
	Outputs []task.MapOutput
	// MapPartitions has that of each output's attempt.
	MapPartitions map[task.ID]int
}

// Holdings returns nothing for an executor that is unknown.
func (s *Scheduler) Holdings(id task.ExecutorID) (h Holdings) {
	e := s.executors[id]
	if e == nil {
		return h
	}
	h.Tasks = len(e.running)
	var idle []ShuffleHolding
	for _, id := range slices.Sorted(maps.Keys(e.outputs)) {
		sh, held := s.shuffles[id], ShuffleHolding{Shuffle: id, MapPartitions: map[task.ID]int{}}
		for i, out := range sh.outputs {
			if out.Attempt != 0 && out.Executor == e.id {
				held.Outputs, held.MapPartitions[out.Attempt] = append(held.Outputs, out), i
			}
		}
		if sh.readers.len > 0 {
			h.Shuffles = append(h.Shuffles, held)
		} else {
			idle = append(idle, held)
		}
	}
	h.Shuffles = append(h.Shuffles, idle...)
	for b := range e.blocks {
		if !slices.ContainsFunc(s.holders(b), func(other *executor) bool { return other != e && !other.leaving }) {
			h.Blocks = append(h.Blocks, b)
		}
	}
	slices.SortFunc(h.Blocks, func(a, b task.BlockID) int { return cmp.Or(cmp.Compare(a.RDD, b.RDD), a.Partition-b.Partition) })
	return h
}

// OutputsCopied reports that an executor has copied the output of some attempts from one that is leaving. From
// now on, tasks read it there. A copy is removed if its original has been lost or removed meanwhile, or if the
// executor that made it is leaving too.
func (s *Scheduler) OutputsCopied(to task.ExecutorID, id task.ShuffleID, attempts []task.ID) {
	adopter := s.executors[to]
	if adopter == nil {
		return
	}
	unclaimed := map[task.ID]bool{}
	for _, attempt := range attempts {
		unclaimed[attempt] = true
	}
	if sh := s.shuffles[id]; sh != nil {
		s.moveOutputs(sh, adopter, unclaimed)
	}
	for _, attempt := range attempts {
		if unclaimed[attempt] {
			s.decide(RemoveOutput{Shuffle: id, Output: task.MapOutput{Executor: to, Attempt: attempt}})
		}
	}
}

// moveOutputs gives the adopter those of its copies that are wanted, and takes them out of unclaimed.
func (s *Scheduler) moveOutputs(sh *shuffle, adopter *executor, unclaimed map[task.ID]bool) {
	published, changed := slices.Clone(sh.published), false // running tasks hold the old slice
	for i, out := range sh.outputs {
		if !unclaimed[out.Attempt] || adopter.leaving && out.Executor != adopter.id {
			continue
		}
		delete(unclaimed, out.Attempt)
		held := s.executors[out.Executor].outputs
		held[sh.id]--
		if held[sh.id] == 0 {
			delete(held, sh.id)
		}
		adopter.outputs[sh.id]++
		sh.outputs[i].Executor = adopter.id
		if i < len(published) && published[i].Attempt == out.Attempt {
			published[i].Executor, changed = adopter.id, true
		}
	}
	if changed {
		sh.published = published
		sh.version++
	}
}

// AnyLeaving reports whether any executor is leaving.
func (s *Scheduler) AnyLeaving() bool {
	for _, e := range s.executors {
		if e.leaving {
			return true
		}
	}
	return false
}
