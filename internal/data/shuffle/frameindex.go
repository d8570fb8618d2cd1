package shuffle

import (
	"slices"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/sys/prefetch"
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

	ready  []placedFrame // those that have been looked up, in window
	window [16]placedFrame
}

func (c *memoryCursor) At() Position { return c.at }

func (c *memoryCursor) Take() (frame.Frame, error) {
	for len(c.ready) > 0 || len(c.refs) > 0 {
		if len(c.ready) == 0 && !c.lookUp() {
			return nil, errMoved
		}
		next := c.ready[0]
		if c.at.Before(next.Position) {
			c.at = next.Position
			return nil, nil
		}
		c.ready[0], c.ready = placedFrame{}, c.ready[1:]
		if next.Position == c.at {
			c.at = c.at.Next()
			return next.frame, nil
		}
	}
	c.at = End
	return nil, nil
}

// lookUp finds the next few small frames together. Each comes from another output, and so their cache misses overlap.
// It reports false if an output has left memory.
func (c *memoryCursor) lookUp() bool {
	n := 0
	for size := 0; n < min(len(c.refs), len(c.window)) && size < frame.TargetSize; n++ {
		frames := c.outputs[c.refs[n].output].frames.Load()
		if frames == nil {
			return false
		}
		c.window[n] = (*frames)[c.refs[n].frame]
		size += len(c.window[n].frame)
	}
	c.ready, c.refs = c.window[:n], c.refs[n:]
	for _, f := range c.ready {
		prefetch.Record(&f.frame[0])
	}
	return true
}
