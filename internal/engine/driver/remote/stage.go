package remote

import (
	"slices"
	"sync"

	"github.com/hibana-go/hibana/internal/data/closure"
	"github.com/hibana-go/hibana/internal/data/plugins"
	"github.com/hibana-go/hibana/internal/engine/driver"
	"github.com/hibana-go/hibana/internal/engine/executor/control"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/engine/scheduler"
	"github.com/hibana-go/hibana/internal/task"
)

// stage is a [driver.Stage] whose code travels once to each executor that runs it.
type stage struct {
	backend *Backend
	id      task.StageID
	packed  func() (control.AddStage, error)
}

// NewStage implements [driver.Backend].
func (b *Backend) NewStage(s *scheduler.Stage) driver.Stage {
	return &stage{b, s.ID, sync.OnceValues(func() (control.AddStage, error) { return b.pack(s) })}
}

func (b *Backend) pack(s *scheduler.Stage) (order control.AddStage, err error) {
	order.Stage = s.ID
	if order.Plan, err = closure.Marshal(s.Detach(), b.parcels.hooks...); err != nil {
		return order, err
	}
	if order.Globals, err = plugins.SaveGlobals(b.parcels.hooks...); err != nil {
		return order, task.Permanent(err)
	}
	return order, control.CheckPayload("what the stage's functions capture", len(order.Plan)+len(order.Globals), "use Broadcast")
}

func (s *stage) Pack() error {
	_, err := s.packed()
	return err
}

// Launch first sends whatever the task needs that the executor has not had yet.
func (s *stage) Launch(t scheduler.Task) error {
	b := s.backend
	code, err := s.packed()
	if err != nil {
		return err
	}
	launch, err := b.describeTask(t)
	if err != nil {
		return err
	}
	p := b.peer(t.Executor)
	if p == nil {
		return nil // its loss has ended the task
	}
	if err := b.sendPlugins(p); err != nil {
		return err
	}
	if !p.stages[s.id] {
		p.stages[s.id] = true
		p.Link.Send(code)
	}
	for _, id := range launch.Shuffles {
		if outputs, version := b.driver.MapOutputs(id); p.versions[id] != version {
			p.versions[id] = version
			control.SendOutputs(p.Link, id, outputs, version > 0)
		}
	}
	p.Link.Send(launch)
	return nil
}

// describeTask names only the splits and shuffles that the task's own partition leads to.
func (b *Backend) describeTask(t scheduler.Task) (launch control.Launch, err error) {
	launch = control.Launch{Stage: t.Stage.Code().ID, ID: t.ID, Partition: t.Partition, Attempt: t.Attempt, Ahead: t.Ahead, Share: t.Share}
	payload := 0
	for p := range (plan.Partition{Node: t.Stage.Node, Index: t.Partition}).Lineage {
		if p.Node.Splits != nil {
			split, size, err := control.NewSplit(p.Block(), p.Node.Splits[p.Index], b.parcels.hooks)
			if err != nil {
				return launch, err
			}
			launch.Splits, payload = append(launch.Splits, split), payload+size
		}
		if p.Node.Traits.Has(plan.Concatenates) {
			continue // its inputs are narrow, and may be many
		}
		for _, in := range p.Node.Inputs {
			if in.Shuffle != nil {
				launch.Shuffles = append(launch.Shuffles, in.Shuffle.ID)
			}
		}
	}
	if guide := t.Stage.Guide; guide != nil {
		launch.Shuffles = append(launch.Shuffles, guide.Shuffle.ID)
	}
	if t.Share.Gathers {
		launch.Shuffles = append(launch.Shuffles, t.Share.Shuffle)
	}
	slices.Sort(launch.Shuffles)
	launch.Shuffles = slices.Compact(launch.Shuffles)
	return launch, control.CheckPayload("the partition's data", payload, "use more partitions")
}

func (s *stage) Drop() {
	for _, p := range s.backend.allPeers() {
		if p.stages[s.id] {
			delete(p.stages, s.id)
			p.Link.Send(control.DropStage{Stage: s.id})
		}
	}
}
