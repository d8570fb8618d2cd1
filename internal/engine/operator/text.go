package operator

import (
	"fmt"

	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/storage"
)

// TextOp returns the lines of a split. It is [plan.Skimmable].
type TextOp struct{ FileReader }

// Compute implements [executor.Op].
func (o TextOp) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(string) bool)
	return o.ReadLines(c, func(*storage.Lines) func(string) bool {
		budget := c.Workspace().Budget
		return func(line string) bool {
			budget.Handle(len(line))
			c.Check()
			return yield(line)
		}
	})
}

// ReadLines passes the lines of the call's split, or of a skim of it, to the function that consumer returns.
func (r FileReader) ReadLines(c *executor.Call, consumer func(*storage.Lines) func(string) bool) bool {
	split := c.Split().(storage.Split)
	if !c.Skim() || !split.CanSkim() {
		c.SetSkim(false)
		return r.readSplit(c, split, consumer)
	}
	for piece := range split.Skim {
		if !r.readSplit(c, piece, consumer) {
			return false
		}
	}
	return true
}

func (r FileReader) readSplit(c *executor.Call, split storage.Split, consumer func(*storage.Lines) func(string) bool) bool {
	defer claimDecoder(c, split.File)()
	lines, err := c.Stores().OpenLines(c.Context(), split)
	if err != nil {
		r.check(c, err)
		return true
	}
	defer func() {
		c.Metrics.Input.Records += lines.Count
		c.Metrics.Input.Bytes += lines.BytesRead()
		_ = lines.Close() // it was only read
	}()
	position := func() string {
		if split.Start == 0 {
			return fmt.Sprintf("%s, line %d", split.File.Path, lines.Count)
		}
		return fmt.Sprintf("%s, line at offset %d", split.File.Path, lines.Offset)
	}
	r.read(c, position, func() error { return lines.Each(consumer(lines)) })
	return !lines.Stopped
}
