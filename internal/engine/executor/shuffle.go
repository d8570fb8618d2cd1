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
	id := c.node.Inputs[input].Shuffle.ID
	return c.Metered(c.attempt.executor.cfg.Remote.Shuffle(c.Context(), id, c.mapOutputs(id), c.Partition), &c.Metrics.ShuffleRead)
}

func (c *Call) mapOutputs(id task.ShuffleID) []task.MapOutput {
	outputs, ok := c.attempt.task.Inputs.MapOutputs(id)
	if !ok {
		c.Fail(&task.FetchError{Shuffle: id, Err: errors.New("the shuffle has no output")})
	}
	return outputs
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
	w := a.workspace.NewWriter(c.Partitioner().N)
	defer w.Close()
	fill(w)
	a.output = w.Commit(a.executor.Shuffles, a.task.Stage.Shuffle)
}
