package executor

import (
	"errors"
	"math"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/task"
)

// IsShuffled reports whether an input comes through a shuffle.
func (c *Call) IsShuffled(input int) bool { return c.inputs[input].Shuffle != nil }

// Fetch returns this partition's frames of a shuffled input, in the order of the map partitions.
func (c *Call) Fetch(input int) frame.Stream {
	ahead := shuffle.StartOf(c.Partition+1+c.attempt.task.Ahead, 0)
	frames := c.attempt.executor.cfg.Remote.Shuffle(c.Context(), c.directory(c.inputs[input].Shuffle.ID), shuffle.InputOf(c.Partition), ahead)
	return c.Metered(frames, &c.Metrics.ShuffleRead)
}

// FetchBetween is like Fetch, for the records from one cut up to another.
func (c *Call) FetchBetween(input int, from, to plan.Cut) frame.Stream {
	d := c.directory(c.inputs[input].Shuffle.ID)
	var parts []frame.Stream
	add := func(firstMap, endMap int, fromOffset, toOffset int64) {
		if r := (shuffle.Range{From: shuffle.StartOf(c.Partition, firstMap), To: shuffle.StartOf(c.Partition, endMap)}); firstMap < endMap && fromOffset < toOffset {
			parts = append(parts, shuffle.Between(c.fetchRange(d, r), fromOffset, toOffset))
		}
	}
	if from.Map == to.Map {
		add(from.Map, from.Map+1, from.Offset, to.Offset)
	} else {
		add(from.Map, from.Map+1, from.Offset, math.MaxInt64)
		add(from.Map+1, to.Map, 0, math.MaxInt64)
		add(to.Map, to.Map+1, 0, to.Offset)
	}
	return c.Metered(func(yield func(frame.Frame, error) bool) {
		for _, part := range parts {
			for f, err := range part {
				if !yield(f, err) || err != nil {
					return
				}
			}
		}
	}, &c.Metrics.ShuffleRead)
}

// fetchRange returns some frames of a shuffle. It fetches nothing for later tasks, and does not count what is read.
func (c *Call) fetchRange(d *shuffle.Directory, r shuffle.Range) frame.Stream {
	return c.attempt.executor.cfg.Remote.Shuffle(c.Context(), d, r, r.To)
}

func (c *Call) directory(id task.ShuffleID) *shuffle.Directory {
	d := c.attempt.task.Inputs.Directory(id)
	if d == nil {
		c.Fail(&task.FetchError{Shuffle: id, Err: errors.New("the shuffle has no output")})
	}
	return d
}

// Metered adds to a volume the frames that are read, and unwinds a killed attempt between them.
func (c *Call) Metered(frames frame.Stream, v *task.Volume) frame.Stream {
	return func(yield func(frame.Frame, error) bool) {
		frames(func(f frame.Frame, err error) bool {
			c.Workspace().Budget.Handle(len(f))
			c.Check()
			if err == nil {
				v.Bytes += int64(len(f))
				v.Records += int64(f.Count())
			}
			return yield(f, err)
		})
	}
}

// Partitioner returns the partitioner of the shuffle that a map task writes.
func (c *Call) Partitioner() *shuffle.Partitioner { return c.attempt.task.Stage.Partitioner }

// WriteShuffle makes what fill adds the output of a map task.
func (c *Call) WriteShuffle(fill func(*shuffle.Writer)) {
	a := c.attempt
	w := a.workspace.NewWriter(a.task.Partition, c.Partitioner().N)
	defer w.Close()
	fill(w)
	a.output = w.Commit(a.executor.Shuffles, a.task.Stage.Shuffle)
	a.sizes = w.Sizes()
}
