package executor

import (
	"errors"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/task"
)

// IsShuffled reports whether an input comes through a shuffle.
func (c *Call) IsShuffled(input int) bool { return c.node.Inputs[input].Shuffle != nil }

// Fetch returns this partition's frames of a shuffled input, in the order of the map partitions.
func (c *Call) Fetch(input int) frame.Stream {
	ahead := shuffle.StartOf(c.Partition+1+c.attempt.task.Ahead, 0)
	frames := c.attempt.executor.cfg.Remote.Shuffle(c.Context(), c.directory(c.node.Inputs[input].Shuffle.ID), shuffle.InputOf(c.Partition), ahead)
	return c.Metered(frames, &c.Metrics.ShuffleRead)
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
