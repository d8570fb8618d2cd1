package scheduler

import (
	"slices"

	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/task"
)

// replan has the next Decide work out which stages the jobs need. Recovery is nothing more.
func (s *Scheduler) replan(jobs ...*job) {
	for _, j := range jobs {
		if !j.unplanned {
			j.unplanned = true
			s.unplanned = append(s.unplanned, j)
		}
	}
}

func (s *Scheduler) planJobs() {
	for len(s.unplanned) > 0 {
		for _, j := range take(&s.unplanned) {
			j.unplanned = false
			if s.jobs[j.id] == j {
				s.planJob(j)
			}
		}
	}
}

// planJob walks back from a job's result as far as finished shuffles and fully cached nodes. The
// job joins the stages on the way, parents first, and leaves any others.
func (s *Scheduler) planJob(j *job) {
	type visit struct {
		*stage
		next int // index in inputs
	}
	seen := map[*stage]bool{j.result: true}
	s.findInputs(j.result)
	for stack := []visit{{stage: j.result}}; len(stack) > 0; {
		top := &stack[len(stack)-1]
		if top.next == len(top.inputs) {
			st := pop(&stack).stage
			s.announce(j, st)
			s.join(j, st)
			continue
		}
		parent := top.inputs[top.next].writer
		top.next++
		if seen[parent] {
			continue
		}
		seen[parent] = true
		if parent.output.complete() {
			s.announce(j, parent)
		} else {
			s.findInputs(parent)
			stack = append(stack, visit{stage: parent})
		}
	}
	for _, st := range j.sortedStages() {
		if !seen[st] {
			s.leave(j, st, errNotNeeded)
		}
	}
}

func (s *Scheduler) announce(j *job, st *stage) {
	if st.ID == 0 {
		s.lastStage++
		st.ID = s.lastStage
	}
	if j.announced[st.ID] {
		return
	}
	j.announced[st.ID] = true
	if st.output != nil && st.output.complete() {
		s.decide(StageSkipped{Job: j.id, Stage: st.Stage})
		return
	}
	parents := make([]task.StageID, len(st.inputs))
	for i, in := range st.inputs {
		parents[i] = in.writer.ID
	}
	s.decide(StagePlanned{Job: j.id, Stage: st.Stage, Parents: parents})
}

// findInputs works out which shuffles and complete caches a stage's tasks would read now.
func (s *Scheduler) findInputs(st *stage) {
	st.forgetCaches()
	st.located = false
	var inputs set[shuffle]
	need := func(sh *shuffle, consumer *product) {
		s.pin(sh, st)
		inputs.add(sh)
		consumer.derivesFrom(&sh.product)
	}
	for _, in := range st.uncovered {
		need(s.shuffleFor(in), st.product)
	}
	if st.Guide != nil {
		need(s.shuffleFor(*st.Guide), st.product)
	}

	type visit struct {
		node     *plan.Node
		consumer *product // the nearest thing downstream that is kept
	}
	seen := map[visit]bool{}
	for stack := []visit{{st.Node, st.product}}; len(stack) > 0; {
		v := pop(&stack)
		n := v.node
		if n.SelfContained() {
			continue
		}
		var c *cache
		if n.Persisted() {
			c = s.cacheFor(n.ID)
			v.consumer.derivesFrom(&c.product)
			v.consumer = &c.product
		}
		if seen[v] {
			continue
		}
		seen[v] = true
		st.located = st.located || n.Persisted() || n.Hosts != nil
		if c != nil && len(c.locations) >= n.Partitions {
			st.caches = append(st.caches, c)
			c.readers.add(st)
			continue
		}
		below := len(stack)
		for _, in := range n.Inputs {
			if in.Shuffle != nil {
				need(s.shuffleFor(in), v.consumer)
			} else {
				stack = append(stack, visit{in.Parent, v.consumer})
			}
		}
		slices.Reverse(stack[below:]) // so that the first parent is visited first
	}
	if st.sharing.pieces != nil {
		need(st.sharing.pieces, st.product)
	}
	st.inputs, st.awaited = inputs.members, 0
}

func (st *stage) forgetCaches() {
	for _, c := range take(&st.caches) {
		c.readers.remove(st)
	}
}
