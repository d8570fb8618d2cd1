package executor

import (
	"fmt"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/frame"
)

// readPersisted reads a block from this executor or another, or else computes it and keeps a copy on the way.
func (c *Call) readPersisted(yield func(codec.Values) bool) bool {
	if complete, found := c.readBlock(yield); found {
		return complete
	}
	w := c.attempt.executor.Blocks.NewWriter(c.partition().Block(), c.node.Storage.Level)
	c.Defer(w.Abort)
	encoder := frame.NewEncoder(func(f frame.Frame) error {
		c.Workspace().Budget.Handle(len(f))
		return w.Add(f)
	})
	if !c.compute(func(batch codec.Values) bool {
		if w.Active() {
			c.Must(encoder.Add(batch))
		}
		return yield(batch)
	}) {
		w.Abort()
		return false
	}
	c.Must(encoder.Flush())
	c.Must(w.Finish())
	c.attempt.blocks = append(c.attempt.blocks, w)
	return true
}

// readBlock reports a block as not found if it cannot be read, unless some of its records have been passed on.
func (c *Call) readBlock(yield func(codec.Values) bool) (complete, found bool) {
	id, e := c.partition().Block(), c.attempt.executor
	frames, _, local := e.Blocks.Open(id)
	if !local {
		if frames, found = e.cfg.Remote.Block(c.Context(), id); !found {
			return false, false
		}
	}
	passedOn := false
	complete, err := frame.Decode(c.Metered(frames, &c.Metrics.Input), c.Type(), func(batch codec.Values) bool {
		passedOn = true
		return yield(batch)
	})
	if err == nil {
		return complete, true
	}
	if local {
		e.Blocks.Discard(id)
	}
	if passedOn {
		c.Fail(fmt.Errorf("reading partition %d of RDD %d from the cache: %w", id.Partition, id.RDD, err))
	}
	return false, false
}
