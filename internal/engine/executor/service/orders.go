package service

import (
	"context"
	"fmt"

	"github.com/hibana-go/hibana/internal/data/closure"
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/parcel"
	"github.com/hibana-go/hibana/internal/data/plugins"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/executor/control"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/task"
)

// stage is the code of a stage, or why its tasks cannot run here.
type stage struct {
	code *plan.Stage
	err  error
}

func (s *service) carryOut(orders []control.Order) {
	for _, order := range orders {
		switch o := order.(type) {
		case control.Launch:
			if err := s.launch(o); err != nil {
				go s.report(executor.Result{Task: o.ID, Err: err}) // it may wait, and orders must not
			}
		case control.Kill:
			s.executor.Kill(o.ID)
		case control.AddStage:
			decoded, err := closure.Unmarshal[*plan.Stage](o.Plan, s.hooks...)
			if err == nil && len(o.Globals) > 0 {
				err = plugins.RestoreGlobals(o.Globals, s.hooks...)
			}
			s.stages[o.Stage] = stage{decoded, err}
		case control.DropStage:
			delete(s.stages, o.Stage)
		case control.SetOutputs:
			s.setOutputs(o)
		case control.RemoveShuffle:
			delete(s.directories, o.Shuffle)
			s.peers.Forget(o.Shuffle)
			s.executor.RemoveShuffle(o.Shuffle)
		case control.RemoveOutput:
			s.executor.Shuffles.RemoveOutput(o.Shuffle, o.Attempt)
		case control.RemoveBlocks:
			s.replicas.cancel(o.RDD)
			s.executor.RemoveBlocks(o.RDD)
		case control.RemoveBroadcast:
			s.removeBroadcast(o.ID)
		case control.Replicate:
			s.replicas.start(o)
		case control.Adopt:
			go s.adopt(o)
		case control.AddPeer:
			s.peers.Add(o.ID, o.Address)
		case control.RemovePeer:
			s.peers.Remove(o.ID)
		case control.LoadPlugin:
			// Tasks that need no plugin still run, and the others say which is missing.
			if err := s.loadPlugin(o.Parcel); err != nil {
				s.log.Error("cannot load a plugin", "error", err)
			}
		}
	}
}

func (s *service) setOutputs(o control.SetOutputs) {
	if s.arriving = append(s.arriving, o.Outputs...); o.More {
		return
	}
	delete(s.directories, o.Shuffle)
	if o.Complete {
		s.directories[o.Shuffle] = shuffle.NewDirectory(o.Shuffle, s.arriving)
	}
	s.arriving = nil
}

func (s *service) launch(o control.Launch) error {
	st := s.stages[o.Stage]
	if st.err != nil {
		return st.err
	}
	in := inputs{splits: make(map[task.BlockID]any, len(o.Splits))}
	for _, split := range o.Splits {
		data, err := split.Data(s.hooks)
		if err != nil {
			return err
		}
		in.splits[split.Partition] = data
	}
	if len(o.Shuffles) > 0 {
		in.directories = make(map[task.ShuffleID]*shuffle.Directory, len(o.Shuffles))
		for _, id := range o.Shuffles {
			in.directories[id] = s.directories[id]
		}
	}
	s.executor.Launch(executor.Task{ID: o.ID, Stage: st.code, Partition: o.Partition, Attempt: o.Attempt, Ahead: o.Ahead, Share: o.Share, Inputs: in})
	return nil
}

// inputs is the [executor.Inputs] that came with a task.
type inputs struct {
	splits      map[task.BlockID]any
	directories map[task.ShuffleID]*shuffle.Directory
}

func (in inputs) Split(p plan.Partition) any { return in.splits[p.Block()] }

func (in inputs) Directory(id task.ShuffleID) *shuffle.Directory { return in.directories[id] }

func (s *service) report(r executor.Result) {
	size := len(r.Value)
	for _, u := range r.Updates {
		size += len(u.Value)
	}
	if err := control.CheckPayload("the task's result", size, "use more partitions"); err != nil {
		for _, b := range r.Blocks { // a later task that read them would not add to accumulators again
			s.executor.Blocks.Discard(b.ID)
		}
		r = executor.Result{Task: r.Task, Err: err, Metrics: r.Metrics, Warnings: r.Warnings}
	}
	failure := closure.MarshalError(r.Err)
	r.Err = nil
	s.link.SendNow(control.Ended{Result: r, Failure: failure})
}

func (s *service) loadPlugin(id parcel.ID) error {
	path, err := s.parcels.Get(s.ctx, id)
	if err != nil {
		return err
	}
	if err := plugins.Open(path); err != nil {
		return fmt.Errorf("%s: %w", id, err)
	}
	return nil
}

// Shuffle implements [executor.Remote].
func (s *service) Shuffle(ctx context.Context, d *shuffle.Directory, r shuffle.Range, ahead shuffle.Position) frame.Stream {
	return s.followOutputs(ctx, d, func(d *shuffle.Directory) frame.Stream { return s.peers.Shuffle(ctx, d, r, ahead) })
}

// Block implements [executor.Remote].
func (s *service) Block(ctx context.Context, id task.BlockID) (frame.Stream, bool) {
	holders, _ := control.Holders.Ask(ctx, s.driver, id) // without an answer, the task computes the block
	return s.followBlock(ctx, id, holders), len(holders) > 0
}
