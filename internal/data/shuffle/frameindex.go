package shuffle

import (
	"slices"

	"github.com/hibana-go/hibana/internal/data/frame"
)

// frameIndex lists the frames of some outputs in memory in the order of their positions.
// It points to none of them, so it does not keep an output alive that has moved to disk.
type frameIndex struct {
	refs []frameRef
	// starts has the first ref of each reducer up to the last that has any, and then their end.
	starts []int32
}

type frameRef struct{ output, frame int32 }

// newFrameIndex takes the frames of outputs that are in the order of their map partitions, and sorts them by counting.
func newFrameIndex(outputs [][]placedFrame) frameIndex {
	reducers := 0
	for _, frames := range outputs {
		reducers = max(reducers, int(frames[len(frames)-1].Reducer)+1)
	}
	starts := make([]int32, reducers+1)
	for _, frames := range outputs {
		for i := range frames {
			starts[frames[i].Reducer+1]++
		}
	}
	for reducer := range reducers {
		starts[reducer+1] += starts[reducer]
	}
	refs, next := make([]frameRef, starts[reducers]), slices.Clone(starts)
	for output, frames := range outputs {
		for i := range frames {
			reducer := frames[i].Reducer
			refs[next[reducer]] = frameRef{int32(output), int32(i)}
			next[reducer]++
		}
	}
	return frameIndex{refs, starts}
}

// of returns the refs of the reducers that a range touches.
func (x frameIndex) of(r Range) []frameRef {
	last, end := len(x.starts)-1, int(r.To.Reducer)
	if r.To != StartOf(end, 0) {
		end++
	}
	return x.refs[x.starts[min(int(r.From.Reducer), last)]:x.starts[min(end, last)]]
}

// memoryCursor is the [Cursor] over some refs of a [frameIndex]. It fails with errMoved if an output has left memory.
type memoryCursor struct {
	outputs []*output
	refs    []frameRef
	at      Position
}

func (c *memoryCursor) At() Position { return c.at }

func (c *memoryCursor) Take() (frame.Frame, error) {
	for ; len(c.refs) > 0; c.refs = c.refs[1:] {
		frames := c.outputs[c.refs[0].output].frames.Load()
		if frames == nil {
			return nil, errMoved
		}
		switch f := &(*frames)[c.refs[0].frame]; {
		case f.Position == c.at:
			c.refs, c.at = c.refs[1:], c.at.Next()
			return f.frame, nil
		case c.at.Before(f.Position):
			c.at = f.Position
			return nil, nil
		}
	}
	c.at = End
	return nil, nil
}
