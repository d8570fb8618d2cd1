package sequence

import (
	"bufio"
	"bytes"
	"io"
	"slices"

	"github.com/hibana-go/hibana/internal/storage"
)

// cursor reads the pieces of a file in turn. After its first error it returns zeros, so that a caller checks once.
type cursor struct {
	in           *bufio.Reader
	offset, size int64
	limit        int // of one piece
	piece        []byte
	err          error
}

// take returns the next n bytes, which are valid until the next call.
func (c *cursor) take(n int64) []byte {
	switch {
	case c.err != nil:
	case n < 0:
		c.err = errLength
	case n > c.size-c.offset:
		c.err = io.ErrUnexpectedEOF
	case n > int64(c.limit):
		c.err = storage.ErrTooLong
	default:
		c.piece = slices.Grow(c.piece[:0], int(n))[:n]
		_, c.err = io.ReadFull(c.in, c.piece)
		c.offset += n
	}
	if c.err != nil {
		return nil
	}
	return c.piece
}

// word returns a signed number of 32 bits.
func (c *cursor) word() int64 {
	if data := c.take(4); data != nil {
		return int64(int32(be.Uint32(data)))
	}
	return 0
}

func (c *cursor) flag() bool {
	data := c.take(1)
	return data != nil && data[0] != 0
}

func (c *cursor) varint() int64 {
	size := 1
	if first, err := c.in.Peek(1); err == nil {
		size = varintSize(first[0])
	}
	n, _, _ := cutVarint(c.take(int64(size))) // it fails only if take has
	return n
}

// find moves to the next mark, and reports whether there is one that starts before end.
func (c *cursor) find(mark []byte, end int64) bool {
	for c.offset < end {
		window, err := c.in.Peek(c.in.Size())
		if i := bytes.Index(window, mark); i >= 0 {
			c.skip(i)
			return c.offset < end
		}
		if err != nil {
			if err != io.EOF { // a wrapped EOF is a broken connection
				c.err = err
			}
			break
		}
		c.skip(len(window) - len(mark) + 1) // a mark may start in the rest
	}
	return false
}

func (c *cursor) skip(buffered int) {
	n, _ := c.in.Discard(buffered)
	c.offset += int64(n)
}
