package frame

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/xxh3"
)

// Codec is a way to compress frames on their way to a disk or a network.
//
// A compressed frame has its codec in the top byte of the header's size. In place of its records it has their size,
// as a varint, and their compressed bytes. Its checksum covers what is stored, so damage never reaches a decoder.
type Codec uint8

// The codecs.
const (
	Uncompressed Codec = iota
	S2                 // a faster relative of Snappy
	Zstd
)

const (
	codecOffset = 15 // of the size's top byte
	sizeMask    = 1<<56 - 1

	// minCompressed is the size below which a frame has too little in it to repeat.
	minCompressed = 256
	// maxSkipped is how many frames in a row a compressor passes on without a try.
	maxSkipped = 64
)

// Compressor compresses a sequence of frames where that pays. After a frame that shrinks by less than an eighth it
// leaves the next alone, and twice as many after each further one. So random data costs next to nothing.
type Compressor struct {
	Codec Codec
	// Demanding asks that a frame shrink to a third.
	Demanding bool

	buffer           []byte
	skipping, misses int
}

// Compress returns f as it is to be stored, valid until the next call. [Frame.Expand] undoes it.
func (c *Compressor) Compress(f Frame) Frame {
	if c.Codec == Uncompressed || len(f) < minCompressed {
		return f
	}
	if c.skipping > 0 {
		c.skipping--
		return f
	}
	records := f.Records()
	stored := binary.AppendUvarint(Begin(c.buffer), uint64(len(records)))
	if c.Codec == Zstd {
		stored = zstdEncoder().EncodeAll(records, stored)
	} else if room := s2.MaxEncodedLen(len(records)); room > 0 {
		stored = slices.Grow(stored, room)
		stored = stored[:len(stored)+len(s2.Encode(stored[len(stored):cap(stored)], records))]
	} else {
		return f // it is too large for the codec
	}
	if cap(stored) <= 8*TargetSize {
		c.buffer = stored
	}
	if len(stored) > len(f)-len(f)/8 || c.Demanding && len(stored) > len(f)/3 {
		c.misses = min(max(2*c.misses, 1), maxSkipped)
		c.skipping = c.misses
		return f
	}
	c.misses = 0
	binary.LittleEndian.PutUint64(stored[8:], uint64(len(stored)-HeaderSize))
	stored[codecOffset] = byte(c.Codec)
	binary.LittleEndian.PutUint32(stored[16:], uint32(f.Count()))
	binary.LittleEndian.PutUint64(stored, xxh3.Hash(stored[8:]))
	return stored
}

// IsCompressed reports whether f must be expanded before its records are read.
func (f Frame) IsCompressed() bool { return Codec(f[codecOffset]) != Uncompressed }

// Check returns [ErrCorrupt] unless the bytes of f are one whole frame, compressed or not, as it was written.
func (f Frame) Check() error {
	if len(f) < HeaderSize || xxh3.Hash(f[8:]) != f.Sum() {
		return ErrCorrupt
	}
	return nil
}

// Expand returns a checked frame as it was before compression, in new memory. It returns any other frame as it is.
func (f Frame) Expand() (Frame, error) {
	if !f.IsCompressed() {
		return f, nil
	}
	size, n := binary.Uvarint(f.Records())
	if n <= 0 {
		return nil, ErrCorrupt
	}
	plain, compressed := make([]byte, HeaderSize+size), f.Records()[n:]
	var records []byte
	var err error
	if Codec(f[codecOffset]) == Zstd {
		records, err = zstdDecoder().DecodeAll(compressed, plain[HeaderSize:HeaderSize])
	} else {
		records, err = s2.Decode(plain[HeaderSize:], compressed)
	}
	if err != nil || uint64(len(records)) != size {
		return nil, ErrCorrupt
	}
	return Seal(plain, f.Count()), nil
}

// Both fail only on bad options, and are safe for concurrent use.
var (
	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithWindowSize(128<<10))
		return e
	})
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0))
		return d
	})
)
