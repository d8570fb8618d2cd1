package shuffle

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/sys/scratch"
	"github.com/hibana-go/hibana/internal/task"
)

// segmentCursor is the [Cursor] over the frames of some attempts in a range of a segment.
type segmentCursor struct {
	*segment
	files    *lastFile
	selected map[task.ID]bool
	at, to   Position

	entries []indexEntry // those that are left of the index last read
	ahead   []byte       // the frames of the first few entries
}

type indexEntry struct {
	Position
	offset, size int64
}

func (s *segment) newCursor(r Range, selected map[task.ID]bool, files *lastFile) *segmentCursor {
	c := &segmentCursor{segment: s, files: files, selected: selected, to: r.To}
	c.moveTo(r.From)
	return c
}

// moveTo also skips the positions that the bounds of the segment rule out, which takes no reading.
func (c *segmentCursor) moveTo(at Position) {
	switch within := (Position{0, at.Map, at.Serial}); {
	case within.Before(c.first):
		at = Position{at.Reducer, c.first.Map, c.first.Serial}
	case c.last.Before(within):
		at = Position{at.Reducer + 1, c.first.Map, c.first.Serial}
	}
	if c.at = at; !at.Before(c.to) {
		c.at, c.entries, c.ahead = End, nil, nil
	}
}

func (c *segmentCursor) At() Position { return c.at }

func (c *segmentCursor) Take() (f frame.Frame, err error) {
	if len(c.entries) == 0 {
		err = c.readIndex()
	} else {
		f, err = c.readFrame()
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", c.path, err)
	}
	return f, nil
}

// readIndex reads the index that covers the cursor's position, and moves to the first frame that is wanted.
func (c *segmentCursor) readIndex() error {
	i, _ := slices.BinarySearchFunc(c.fences, c.at, func(f fence, at Position) int { return f.last.Compare(at) })
	if i == len(c.fences) {
		c.at = End
		return nil
	}
	index, err := c.files.read(c.path, c.fences[i].offset, int64(c.fences[i].size))
	if err == nil {
		err = frame.Frame(index).Check()
	}
	if err != nil {
		return err
	}
	rest := frame.Frame(index).Records()
	next := func() int64 {
		n, width := binary.Uvarint(rest)
		rest = rest[width:]
		return int64(n)
	}
	e := indexEntry{offset: next()}
	for ; len(rest) > 0 && e.Before(c.to); e.offset += e.size {
		e.Reducer += int32(next())
		owner := c.members[next()]
		e.Map, e.Serial, e.size = owner.mapPartition, int32(next()), next()
		if !e.Before(c.at) && e.Before(c.to) && c.selected[owner.attempt] {
			c.entries = append(c.entries, e)
		}
	}
	if !e.Before(c.to) {
		c.to = c.at // no later index has anything for the cursor
		if len(c.entries) > 0 {
			c.to = c.entries[len(c.entries)-1].Next()
		}
	}
	c.moveOn(c.fences[i].last)
	return nil
}

func (c *segmentCursor) moveOn(passed Position) {
	if len(c.entries) > 0 {
		c.at = c.entries[0].Position
	} else {
		c.moveTo(passed.Next())
	}
}

// readFrame reads small frames that lie side by side in one call.
func (c *segmentCursor) readFrame() (_ frame.Frame, err error) {
	first := c.entries[0]
	if len(c.ahead) == 0 {
		size := first.size
		for _, e := range c.entries[1:] {
			if e.offset != first.offset+size || size+e.size > frame.TargetSize {
				break
			}
			size += e.size
		}
		if c.ahead, err = c.files.read(c.path, first.offset, size); err != nil {
			return nil, err
		}
	}
	f := frame.Frame(c.ahead[:first.size:first.size])
	if c.entries, c.ahead = c.entries[1:], c.ahead[first.size:]; len(c.ahead) == 0 {
		c.ahead = nil // or it would keep a large frame alive
	}
	c.moveOn(first.Position)
	return f, f.Check()
}

// lastFile keeps one file open for all the cursors of a reader, however many segments it merges.
type lastFile struct{ file *os.File }

func (l *lastFile) read(path string, offset, size int64) (_ []byte, err error) {
	if l.file == nil || l.file.Name() != path {
		l.close()
		if l.file, err = scratch.OutlastShortage(func() (*os.File, error) { return os.Open(path) }); err != nil {
			return nil, err
		}
	}
	content := make([]byte, size)
	if n, err := l.file.ReadAt(content, offset); n < len(content) {
		return nil, fmt.Errorf("the data is cut short: %w", err)
	}
	return content, nil
}

func (l *lastFile) close() {
	if l.file != nil {
		_ = l.file.Close() // it was only read
		l.file = nil
	}
}
