// Package audit holds the tasks of a local application to the rules of a cluster, for package rddtest.
//
// Each task gets its own copy of its stage, made as for an executor. The copy is given extra operators that
// watch the records, and is compared with a snapshot once the task has run. So the engine itself has no checks,
// and a program that does not import this package pays nothing for them.
package audit

import (
	"errors"
	"fmt"

	"github.com/hibana-go/hibana/internal/data/closure"
	"github.com/hibana-go/hibana/internal/data/shared"
	"github.com/hibana-go/hibana/internal/engine/executor/control"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/task"
)

// Auditor is a [local.Copier]. It is safe for concurrent use.
type Auditor struct {
	// Report is told of each broken rule, on the goroutine of the task that broke it.
	Report func(problem string)
	// ComputeOnce leaves out the second computing of each partition.
	ComputeOnce bool
}

// packedStage is a stage on its way to tasks.
type packedStage struct {
	*Auditor
	original *plan.Stage
	// code is nil on a platform where closures cannot be copied.
	code   []byte
	splits map[task.RDDID][]any
	// origins names the call that made each node.
	origins map[task.RDDID]*plan.Origin

	broadcasts map[task.BroadcastID]*shared.Broadcast
}

// Pack implements [local.Copier].
func (a *Auditor) Pack(s *plan.Stage, registry *shared.Registry) (_ func() (*plan.Stage, error), err error) {
	p := &packedStage{
		Auditor: a, original: s, splits: map[task.RDDID][]any{},
		origins: map[task.RDDID]*plan.Origin{}, broadcasts: map[task.BroadcastID]*shared.Broadcast{},
	}
	for _, n := range s.Node.NarrowAncestry() {
		p.origins[n.ID], p.splits[n.ID] = n.Origin, n.Splits
	}
	if errors.Is(closure.Check(), closure.ErrUnsupported) {
		return p.unpack, nil
	}
	hooks := p.sendingHooks(registry)
	if p.code, err = closure.Marshal(s.Detach(), hooks...); err != nil {
		return nil, err
	}
	splits, err := closure.Marshal(p.splits, hooks...)
	if err == nil {
		p.splits, err = closure.Unmarshal[map[task.RDDID][]any](splits, p.bindingHooks(broadcastCopies{})...)
	}
	return p.unpack, err
}

var errOtherContext = errors.New("it belongs to another Context")

func (p *packedStage) sendingHooks(registry *shared.Registry) []closure.Hook {
	return []closure.Hook{
		control.Broadcasts.Send(func(b *shared.Broadcast) (control.BroadcastName, error) {
			if _, err := b.Encoded(); err != nil { // only a task that reads it fails
				return control.BroadcastName{Failure: closure.MarshalError(err)}, nil
			}
			if registry.Broadcast(b.ID) != b {
				return control.BroadcastName{}, errOtherContext
			}
			p.broadcasts[b.ID] = b
			return control.BroadcastName{ID: b.ID}, nil
		}),
		control.Accumulators.Send(func(a *shared.Accumulator) (task.AccumulatorID, error) {
			if registry.Accumulator(a.ID) != a {
				return 0, errOtherContext
			}
			return a.ID, nil
		}),
	}
}

func (p *packedStage) bindingHooks(copies broadcastCopies) []closure.Hook {
	return []closure.Hook{
		control.Broadcasts.Bind(func(name control.BroadcastName) (*shared.Broadcast, error) {
			if failure := closure.UnmarshalError(name.Failure); failure != nil {
				return shared.NewBroadcast(name.ID, func() ([]byte, error) { return nil, failure }), nil
			}
			return copies.of(p.broadcasts[name.ID]), nil
		}),
		control.Accumulators.Bind(func(id task.AccumulatorID) (*shared.Accumulator, error) { return &shared.Accumulator{ID: id}, nil }),
	}
}

// unpack returns the stage for one task, with all the checks in it.
func (p *packedStage) unpack() (code *plan.Stage, err error) {
	t := &taskAudit{packedStage: p, copies: broadcastCopies{}}
	if p.code == nil {
		code = p.original.Detach()
	} else if code, err = closure.Unmarshal[*plan.Stage](p.code, p.bindingHooks(t.copies)...); err != nil {
		return nil, err
	}
	return code, t.instrument(code)
}

// describe names the call that made an RDD.
func (p *packedStage) describe(id task.RDDID) string {
	origin := p.origins[id]
	if origin == nil {
		return fmt.Sprint("RDD ", id)
	}
	file, line := origin.Position()
	return fmt.Sprintf("%s at %s:%d", origin.Operation, file, line)
}
