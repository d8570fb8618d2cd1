package lineage

import (
	"fmt"

	"github.com/hibana-go/hibana/internal/block"
	"github.com/hibana-go/hibana/internal/frame"
)

// readPersisted reads a block from this executor or another, or else computes it and keeps a copy on the way.
func readPersisted[T any](c *Call, op Op[T], yield func(T) bool) bool {
	if complete, found := c.readBlock(func(frames frame.Stream) (bool, error) { return frame.Decode(frames, c.Attempt, yield) }); found {
		return complete
	}
	w := c.Blocks.NewWriter(c.block(), c.Plan.Steps[c.step].Storage.Level)
	c.Defer(w.Abort)
	encoder := frame.NewEncoder[T](w.Add)
	complete := op.Compute(c, func(v T) bool {
		if w.Active() {
			c.Must(encoder.Add(v))
		}
		return yield(v)
	})
	return c.keepBlock(w, c.finish(complete), encoder.Flush)
}

func (c *Call) readBlock(decode func(frame.Stream) (bool, error)) (complete, found bool) {
	id := c.block()
	frames, _, local := c.Blocks.Open(id)
	if !local {
		if frames, found = c.Remote.Block(c.Context(), id); !found {
			return false, false
		}
	}
	before := c.Metrics.Input.Bytes
	complete, err := decode(Metered(frames, &c.Metrics.Input))
	if err == nil {
		return complete, true
	}
	if local {
		c.Blocks.Discard(id)
	}
	if c.Metrics.Input.Bytes > before { // too late to start again
		c.Fail(fmt.Errorf("reading partition %d of RDD %d from the cache: %w", id.Partition, id.RDD, err))
	}
	return false, false
}

func (c *Call) keepBlock(w *block.Writer, complete bool, flush func() error) bool {
	if !complete {
		w.Abort()
		return false
	}
	c.Must(flush())
	c.Must(w.Finish())
	c.Cached = append(c.Cached, w)
	return true
}
