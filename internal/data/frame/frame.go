// Package frame packs encoded records into checksummed frames, the unit in which shuffles,
// the cache and checkpoints hold, store and send them.
package frame

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/zeebo/xxh3"
)

// Frame is a header and a whole number of records. It is never changed, so strings may point into it.
//
// The header is little-endian: the xxh3 of all that follows it (8 bytes), the size of the
// records (8) and their number (4).
type Frame []byte

const (
	// HeaderSize is the room that a buffer leaves before its records.
	HeaderSize = 20
	// TargetSize keeps a frame in the processor's cache between being written and being summed.
	TargetSize = 30 << 10
	// MaxRecords bounds a frame whose records take no bytes.
	MaxRecords = 1 << 16
)

// ErrCorrupt reports bytes that are not the frames that were written.
var ErrCorrupt = errors.New("the data is damaged: its checksum does not match")

// Begin empties buf and leaves room for a header.
func Begin(buf []byte) []byte { return append(buf[:0], make([]byte, HeaderSize)...) }

// Reuse empties a buffer for its next record or frame. It lets go of one that is far larger than what it
// last held, so that a single large record does not take up memory for the rest of a task.
func Reuse(buf []byte) []byte {
	if cap(buf) > 4*(len(buf)+4*TargetSize) {
		return nil
	}
	return buf[:0]
}

// Seal fills in the header of a buffer from [Begin], in place.
func Seal(buf []byte, records int) Frame {
	binary.LittleEndian.PutUint64(buf[8:], uint64(len(buf)-HeaderSize))
	binary.LittleEndian.PutUint32(buf[16:], uint32(records))
	binary.LittleEndian.PutUint64(buf, xxh3.Hash(buf[8:]))
	return buf
}

// Sum returns the frame's checksum.
func (f Frame) Sum() uint64 { return binary.LittleEndian.Uint64(f) }

// Count returns the number of records.
func (f Frame) Count() int { return int(binary.LittleEndian.Uint32(f[16:])) }

// Records returns the encoded records.
func (f Frame) Records() []byte { return f[HeaderSize:] }

// Stream is a sequence of frames that ends at its first error.
type Stream = iter.Seq2[Frame, error]

// Of returns frames as a stream.
func Of(frames []Frame) Stream {
	return func(yield func(Frame, error) bool) {
		for _, f := range frames {
			if !yield(f, nil) {
				return
			}
		}
	}
}

// ReadAll returns the frames in the next size bytes of r, checked.
func ReadAll(r io.Reader, size int64) Stream {
	return func(yield func(Frame, error) bool) {
		for left := size; left > 0; {
			f, err := Read(r, left)
			if !yield(f, err) || err != nil {
				return
			}
			left -= int64(len(f))
		}
	}
}

// Read returns the next frame of r, checked and as it was stored. A frame that claims more than limit bytes is damaged.
func Read(r io.Reader, limit int64) (Frame, error) {
	var header [HeaderSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, cutShort(err)
	}
	size := binary.LittleEndian.Uint64(header[8:]) & sizeMask
	if limit < HeaderSize || size > uint64(limit-HeaderSize) {
		return nil, ErrCorrupt
	}
	f := make(Frame, HeaderSize+size)
	copy(f, header[:])
	if _, err := io.ReadFull(r, f.Records()); err != nil {
		return nil, cutShort(err)
	}
	if xxh3.Hash(f[8:]) != f.Sum() {
		return nil, ErrCorrupt
	}
	return f, nil
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the data is cut short: %w", io.ErrUnexpectedEOF)
	}
	return err
}
