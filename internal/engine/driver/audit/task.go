package audit

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/hibana-go/hibana/internal/data/closure"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
)

// taskAudit is the checks of one task. It stands in for the stage's sink.
type taskAudit struct {
	*packedStage
	sink     executor.Sink
	captures []capture
	copies   broadcastCopies

	// mu guards the rest and the watchers, since user code may read and emit on goroutines of its own.
	mu sync.Mutex
	// watchers has those of parents before those of their children.
	watchers []*watcher
	// pass is 0 while the sink gets the records, and 1 while they are computed again.
	pass int
	// changedInput is the first record that was found changed by the step that it was given to.
	changedInput string
	// changedOutput is the first that was changed later.
	changedOutput string
	differs       string
}

// capture is what one operator's functions held before the task ran.
type capture struct {
	operator string
	snapshot *closure.Snapshot
}

// instrument puts the checks in a stage that no other task has.
func (t *taskAudit) instrument(s *plan.Stage) error {
	nodes := s.Node.NarrowAncestry()
	slices.SortFunc(nodes, func(a, b *plan.Node) int { return cmp.Compare(a.ID, b.ID) })
	for _, n := range nodes {
		n.Splits = t.splits[n.ID]
		if err := t.snapshot(t.describe(n.ID), n.Op); err != nil {
			return err
		}
		for i, in := range n.Inputs {
			// The engine skips from one union to the next, so nothing may stand between them.
			if in.Shuffle == nil && (!n.Traits.Has(plan.Concatenates) || !in.Parent.Traits.Has(plan.Concatenates)) {
				n.Inputs[i].Parent = t.watch(in.Parent, t.describe(n.ID))
			}
		}
	}
	consumer := "the action or shuffle after " + t.describe(s.Node.ID)
	if err := t.snapshot(consumer, []any{s.Sink, s.Partitioner}); err != nil {
		return err
	}
	s.Node = t.watch(s.Node, consumer)
	if !t.ComputeOnce {
		s.Node = nodeAbove(s.Node, repeater{t})
	}
	t.sink, s.Sink = s.Sink.(executor.Sink), t
	return nil
}

func (t *taskAudit) snapshot(operator string, code any) error {
	if t.code == nil { // tasks share the driver's functions, and would see one another's changes
		return nil
	}
	snapshot, err := closure.TakeSnapshot(code)
	t.captures = append(t.captures, capture{operator, snapshot})
	return err
}

// nodeAbove returns a node with the records of parent, which op passes on.
func nodeAbove(parent *plan.Node, op executor.UntypedOp) *plan.Node {
	layout := plan.Layout{Partitions: parent.Partitions, Op: op, Inputs: []plan.Input{{Parent: parent}}}
	return &plan.Node{ID: parent.ID, Records: parent.Records, Layout: layout}
}

// Drain implements [executor.Sink]. One mistake often sets off several checks, so it reports only the most telling.
func (t *taskAudit) Drain(c *executor.Call) []byte {
	result := t.sink.Drain(c)
	t.mu.Lock()
	for _, w := range t.watchers {
		w.verify(w.kept...)
	}
	problem := cmp.Or(t.changedCapture(), t.copies.changed(), t.changedInput, t.changedOutput, t.differs)
	t.mu.Unlock()
	if problem != "" {
		t.Report(problem)
	}
	return result
}

func (t *taskAudit) changedCapture() string {
	for _, c := range t.captures {
		if what, changed := c.snapshot.Changed(); changed {
			return fmt.Sprintf("%s: a task changed %s. On a cluster each executor changes its own copy, and the driver's stays as it was. "+
				"Use an Accumulator such as sc.Counter, return the value as a record, or keep the variable inside MapPartitions.", c.operator, what)
		}
	}
	return ""
}
