package service

import (
	"context"
	"errors"
	"slices"

	"github.com/hibana-go/hibana/internal/data/exchange"
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor/control"
	"github.com/hibana-go/hibana/internal/task"
)

// This file takes over the data of a peer that is leaving, and lets running tasks follow data that has moved.

func (s *service) adopt(o control.Adopt) {
	answer := control.Adopted{Order: o, Copied: o.Attempts}
	if err := s.peers.Copy(s.ctx, o.Shuffle, o.Outputs); err != nil {
		answer.Copied, answer.Failure = nil, err.Error()
	}
	s.link.Send(answer)
}

// followOutputs returns what fetch gives for a directory. If that fails because some outputs have moved since the task
// started, it goes on from their new holders.
func (s *service) followOutputs(ctx context.Context, d *shuffle.Directory, fetch func(*shuffle.Directory) frame.Stream) frame.Stream {
	return exchange.Resumed(d, fetch, func(tried *shuffle.Directory, err error) (*shuffle.Directory, bool) {
		failure, isHolders := errors.AsType[*task.FetchError](err)
		if !isHolders {
			return nil, false
		}
		// Every running task asks at once when an executor goes, so none asks for the whole table.
		doubted := tried.HeldBy(func(id task.ExecutorID) bool { return id == failure.Output.Executor || s.peers.IsLost(id) })
		current := map[int]task.MapOutput{}
		for some := range slices.Chunk(doubted, control.MaxOutputsAsked) {
			answer, _ := control.Outputs.Ask(ctx, s.driver, control.OutputsOf{Shuffle: d.Shuffle, MapPartitions: some})
			if len(answer) != len(some) {
				return nil, false // without an answer, the failure stands
			}
			for i, out := range answer {
				current[some[i]] = out
			}
		}
		return tried.Follow(current)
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
	return exchange.Resumed(holders, fetch, func(tried []task.ExecutorID, _ error) ([]task.ExecutorID, bool) {
		next, _ := control.Holders.Ask(ctx, s.driver, id) // without an answer, the failure stands
		return next, len(next) > 0 && !slices.Equal(next, tried)
	})
}
