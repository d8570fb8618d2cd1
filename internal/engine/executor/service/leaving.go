package service

import (
	"context"
	"slices"

	"github.com/hibana-go/hibana/internal/data/exchange"
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/engine/executor/control"
	"github.com/hibana-go/hibana/internal/task"
)

// This file takes over the data of a peer that is leaving, and lets running tasks follow data that has moved.

func (s *service) adopt(o control.Adopt) {
	answer := control.Adopted{Order: o}
	for _, attempt := range o.Attempts {
		if err := s.peers.Adopt(s.ctx, o.From, o.Shuffle, attempt); err != nil {
			answer.Failure = err.Error()
		} else {
			answer.Copied = append(answer.Copied, attempt)
		}
	}
	s.link.Send(answer)
}

// followOutputs returns what fetch gives for outputs. If that fails because some have moved since the task
// started, it goes on from their new holders.
func (s *service) followOutputs(ctx context.Context, id task.ShuffleID, outputs []task.MapOutput, fetch func([]task.MapOutput) frame.Stream) frame.Stream {
	return exchange.Resumed(outputs, fetch, func(tried []task.MapOutput) ([]task.MapOutput, bool) {
		current, _ := control.Outputs.Ask(ctx, s.driver, id) // without an answer, the failure stands
		holders := map[task.ID]task.ExecutorID{}
		for _, out := range current {
			holders[out.Attempt] = out.Executor
		}
		next, moved := slices.Clone(tried), false
		for i, out := range tried {
			if holder, known := holders[out.Attempt]; known && holder != out.Executor {
				next[i].Executor, moved = holder, true
			}
		}
		return next, moved
	})
}

// followBlock returns a block from its holders. If that fails, it goes on from those that hold it then, if they differ.
func (s *service) followBlock(ctx context.Context, id task.BlockID, holders []task.ExecutorID) frame.Stream {
	fetch := func(holders []task.ExecutorID) frame.Stream {
		if frames, _, here := s.executor.Blocks.Open(id); here { // it has come to this executor since the task looked
			return frames
		}
		return s.peers.Block(ctx, id, holders)
	}
	return exchange.Resumed(holders, fetch, func(tried []task.ExecutorID) ([]task.ExecutorID, bool) {
		next, _ := control.Holders.Ask(ctx, s.driver, id) // without an answer, the failure stands
		return next, len(next) > 0 && !slices.Equal(next, tried)
	})
}
