package scheduler

import (
	"container/list"
	"maps"
	"slices"

	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/task"
)

// shuffle is the table of one shuffle's map output. It outlives jobs, so it refers to no node
// except through writer, which is set only while a stage reads the shuffle.
type shuffle struct {
	product
	id   task.ShuffleID
	maps int

	outputs  []task.MapOutput // nil once removed; Attempt is zero where output is missing
	launches []int
	missing  int
	bytes    int64
	sizes    shuffleSizes
	stored   bool // whether executors may hold any of it, trusted or not

	published []task.MapOutput // outputs when they were last complete
	version   int
	digest    uint64 // of published; kept after removal

	writer        *stage
	readers       set[stage]
	keepers       int // actions that keep it for their later jobs
	idle          *list.Element
	isReleased    bool
	releasedAfter int // jobs submitted before its release
}

func (sh *shuffle) complete() bool { return sh.missing == 0 }

func (sh *shuffle) has(index int, out task.MapOutput) bool {
	return out.Attempt != 0 && index >= 0 && index < len(sh.outputs) &&
		sh.outputs[index].Attempt == out.Attempt && sh.outputs[index].Executor == out.Executor
}

func (sh *shuffle) allocate() {
	if sh.outputs == nil {
		sh.outputs, sh.launches = make([]task.MapOutput, sh.maps), make([]int, sh.maps)
	}
}

// MapOutputs returns where a shuffle's output was when it was last complete, by map partition, and a
// version that rises whenever that changes. The slice is never modified. The version is zero if there
// is no output; a task that needs it then, or finds some gone, must fail with a [*task.FetchError].
func (s *Scheduler) MapOutputs(id task.ShuffleID) (outputs []task.MapOutput, version int) {
	sh := s.shuffles[id]
	if sh == nil || len(sh.published) != sh.maps {
		return nil, 0
	}
	return sh.published, sh.version
}

// ShuffleReleased says that no later job will read a shuffle. It is removed once no running job does.
func (s *Scheduler) ShuffleReleased(id task.ShuffleID) {
	if sh := s.shuffles[id]; sh != nil && !sh.isReleased {
		sh.isReleased, sh.releasedAfter = true, s.submitted
		s.released, s.lingering = append(s.released, sh), append(s.lingering, sh)
	}
}

// shuffleFor returns the shuffle of an input, with a stage to write it.
func (s *Scheduler) shuffleFor(in plan.Input) *shuffle {
	sh := s.shuffles[in.Shuffle.ID]
	if sh == nil {
		sh = &shuffle{id: in.Shuffle.ID, maps: in.Parent.Partitions, missing: in.Parent.Partitions}
		sh.shuffle = sh
		s.shuffles[sh.id] = sh
		if sh.complete() {
			s.publish(sh)
		}
	}
	if sh.writer == nil {
		sh.writer = &stage{Stage: &Stage{Stage: in.MapStage(), Tasks: sh.maps}, output: sh, product: &sh.product}
	}
	return sh
}

func (s *Scheduler) addOutput(sh *shuffle, index int, e *executor, out task.MapOutput) {
	sh.outputs[index] = out
	sh.missing--
	sh.stored = true
	s.resize(sh, out.Bytes)
	e.outputs[sh.id]++
}

func (s *Scheduler) resize(sh *shuffle, by int64) {
	sh.bytes += by
	if sh.idle != nil {
		s.idleBytes += by
	}
}

// publish shows readers a shuffle that has become complete.
func (s *Scheduler) publish(sh *shuffle) {
	var digest uint64
	for _, out := range sh.outputs {
		digest = (digest ^ out.Digest) * 0x9e3779b97f4a7c15
		digest ^= digest >> 32
	}
	changed := sh.version > 0 && digest != sh.digest
	sh.published, sh.digest = slices.Clone(sh.outputs), digest
	sh.version++
	s.unblocked = slices.AppendSeq(s.unblocked, sh.readers.all)
	if changed {
		s.discardDerived(&sh.product)
	}
}

// loseOutputs forgets all map output on e.
func (s *Scheduler) loseOutputs(e *executor) {
	e.epoch++
	for _, id := range slices.Sorted(maps.Keys(e.outputs)) {
		s.forgetOutputs(s.shuffles[id], func(out task.MapOutput) bool { return out.Executor == e.id })
	}
}

func (s *Scheduler) forgetOutputs(sh *shuffle, lost func(task.MapOutput) bool) {
	for i, out := range sh.outputs {
		if out.Attempt == 0 || !lost(out) {
			continue
		}
		sh.outputs[i] = task.MapOutput{}
		sh.missing++
		s.resize(sh, -out.Bytes)
		held := s.executors[out.Executor].outputs
		held[sh.id]--
		if held[sh.id] == 0 {
			delete(held, sh.id)
		}
		if w := sh.writer; w != nil && len(w.jobs) > 0 {
			w.tasks[i].done = false
			w.remaining++
			s.enqueue(w, i)
		}
	}
	for st := range sh.readers.all {
		s.replan(st.jobs...)
	}
}

// removeOutputs deletes all of a shuffle's output.
func (s *Scheduler) removeOutputs(sh *shuffle) {
	if !sh.stored {
		return
	}
	s.forgetOutputs(sh, func(task.MapOutput) bool { return true })
	sh.stored, sh.published, sh.sizes = false, nil, shuffleSizes{}
	if sh.writer == nil {
		sh.outputs, sh.launches = nil, nil
	}
	s.decide(RemoveShuffle{Shuffle: sh.id})
}

// pin keeps a shuffle from being removed until st falls dormant.
func (s *Scheduler) pin(sh *shuffle, st *stage) {
	if st.pinned.add(sh) {
		sh.readers.add(st)
		s.unshelve(sh)
	}
}

func (s *Scheduler) unpin(sh *shuffle, st *stage) {
	sh.readers.remove(st)
	s.shelve(sh)
}

// shelve drops the stage of a shuffle that nothing reads or writes, and makes the shuffle idle unless an action keeps it.
func (s *Scheduler) shelve(sh *shuffle) {
	if sh.readers.len > 0 || sh.writer != nil && len(sh.writer.jobs) > 0 {
		return
	}
	if sh.writer != nil {
		s.decide(StageDropped{Stage: sh.writer.Stage})
		sh.writer = nil
	}
	if sh.isReleased {
		s.released = append(s.released, sh)
	} else if sh.keepers == 0 && sh.idle == nil {
		sh.idle = s.idle.PushBack(sh)
		s.idleBytes += sh.bytes
	}
}

func (s *Scheduler) unshelve(sh *shuffle) {
	if sh.idle != nil {
		s.idle.Remove(sh.idle)
		sh.idle = nil
		s.idleBytes -= sh.bytes
	}
}

func (s *Scheduler) removeShuffles() {
	s.removeReleased()
	s.trimIdle(s.cfg.MaxIdleShuffleBytes)
}

// trimIdle removes the oldest idle shuffles until the rest are within a limit.
func (s *Scheduler) trimIdle(limit int64) {
	for s.idleBytes > limit {
		oldest := s.idle.Front().Value.(*shuffle)
		s.unshelve(oldest)
		s.removeOutputs(oldest)
	}
}

func (s *Scheduler) removeReleased() {
	for _, sh := range take(&s.released) {
		if sh.writer == nil { // or else shelve brings it back here
			s.unshelve(sh)
			s.removeOutputs(sh)
		}
	}
	for len(s.lingering) > 0 && s.lingering[0].writer == nil && s.lingering[0].releasedAfter < s.oldestJob() {
		sh := s.lingering[0]
		s.lingering[0], s.lingering = nil, s.lingering[1:]
		delete(s.shuffles, sh.id)
		sh.unlink()
	}
}
