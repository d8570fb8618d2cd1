package storage

// Hadoop frames Snappy and LZ4 in its own way. A stream is a series of blocks. A block is its uncompressed length,
// followed by as many chunks as it takes to hold that much; a chunk is its compressed length and its bytes.
// Lengths are 32 bits, big-endian. There is no signature, no checksum and no mark at the end.

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"
)

const (
	// writtenChunk is well within the 256 KiB that Hadoop's readers take by default.
	writtenChunk = 64 << 10
	// maxChunk keeps a damaged length from taking all the memory.
	maxChunk = 64 << 20
)

// A chunkDecoder decompresses a chunk that holds at most limit bytes. It may reuse buffer.
type chunkDecoder func(buffer, chunk []byte, limit int) ([]byte, error)

// A chunkEncoder compresses a chunk. It may reuse buffer.
type chunkEncoder func(buffer, data []byte) ([]byte, error)

func startsFramedSnappy(head []byte) bool { return hasPrefix(head, "\xff\x06\x00\x00sNaPpY") }

func startsFramedLZ4(head []byte) bool {
	return hasPrefix(head, "\x04\x22\x4d\x18") || hasPrefix(head, "\x02\x21\x4c\x18")
}

// readSnappy reads Hadoop's framing or Snappy's own, since files of both kinds are called .snappy.
func readSnappy(source *bufio.Reader) (io.ReadCloser, error) {
	if head, _ := source.Peek(signatureSize); startsFramedSnappy(head) {
		return io.NopCloser(snappy.NewReader(source)), nil
	}
	return &blockReader{source: source, decode: func(buffer, chunk []byte, limit int) ([]byte, error) {
		if n, err := snappy.DecodedLen(chunk); err != nil || n > limit {
			return nil, snappy.ErrCorrupt
		}
		return snappy.Decode(buffer[:cap(buffer)], chunk)
	}}, nil
}

// readLZ4 reads Hadoop's framing or that of the lz4 command, since files of both kinds are called .lz4.
func readLZ4(source *bufio.Reader) (io.ReadCloser, error) {
	if head, _ := source.Peek(signatureSize); startsFramedLZ4(head) {
		return io.NopCloser(struct{ io.Reader }{lz4.NewReader(source)}), nil
	}
	return &blockReader{source: source, decode: func(buffer, chunk []byte, limit int) ([]byte, error) {
		const bestRatio = 255
		limit = int(min(int64(limit), bestRatio*int64(len(chunk))))
		buffer = slices.Grow(buffer[:0], limit)[:limit]
		n, err := lz4.UncompressBlock(chunk, buffer)
		return buffer[:n], err
	}}, nil
}

func writeSnappy(w io.Writer) (io.WriteCloser, error) {
	return &blockWriter{to: w, encode: func(buffer, data []byte) ([]byte, error) {
		return snappy.Encode(buffer[:cap(buffer)], data), nil
	}}, nil
}

func writeLZ4(w io.Writer) (io.WriteCloser, error) {
	var compressor lz4.Compressor
	return &blockWriter{to: w, encode: func(buffer, data []byte) ([]byte, error) {
		bound := lz4.CompressBlockBound(len(data))
		buffer = slices.Grow(buffer[:0], bound)[:bound]
		n, err := compressor.CompressBlock(data, buffer)
		return buffer[:n], err
	}}, nil
}

type blockReader struct {
	source *bufio.Reader
	decode chunkDecoder

	left           int64 // what the block holds beyond the chunks so far
	chunk, decoded []byte
	unread         []byte // the end of decoded
}

func (r *blockReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if err := r.nextChunk(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *blockReader) nextChunk() (err error) {
	// Hadoop ends some streams with an empty block. Others may follow it, if files were joined.
	for r.left == 0 {
		if r.left, err = r.length(); err != nil {
			return err
		}
	}
	size, err := r.length()
	if err == nil && size > maxChunk {
		return fmt.Errorf("a chunk claims to have %d bytes", size)
	}
	if err == nil {
		r.chunk = slices.Grow(r.chunk[:0], int(size))[:size]
		_, err = io.ReadFull(r.source, r.chunk)
	}
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	if r.decoded, err = r.decode(r.decoded, r.chunk, int(min(r.left, maxChunk))); err != nil {
		return err
	}
	r.unread = r.decoded
	r.left -= int64(len(r.decoded))
	return nil
}

func (r *blockReader) length() (int64, error) {
	var word [4]byte
	_, err := io.ReadFull(r.source, word[:])
	return int64(binary.BigEndian.Uint32(word[:])), err
}

func (r *blockReader) restart() error {
	r.left, r.unread = 0, nil
	return nil
}

func (*blockReader) Close() error { return nil }

// blockWriter writes blocks of one chunk each.
type blockWriter struct {
	to     io.Writer
	encode chunkEncoder

	pending, chunk []byte
	started        bool
}

func (w *blockWriter) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		n := min(len(p)-written, writtenChunk-len(w.pending))
		w.pending = append(w.pending, p[written:written+n]...)
		written += n
		if len(w.pending) == writtenChunk {
			err = w.flush()
		}
	}
	return written, err
}

func (w *blockWriter) flush() (err error) {
	if w.chunk, err = w.encode(w.chunk, w.pending); err != nil {
		return err
	}
	var lengths [8]byte
	binary.BigEndian.PutUint32(lengths[:], uint32(len(w.pending)))
	binary.BigEndian.PutUint32(lengths[4:], uint32(len(w.chunk)))
	w.pending, w.started = w.pending[:0], true
	if _, err = w.to.Write(lengths[:]); err == nil {
		_, err = w.to.Write(w.chunk)
	}
	return err
}

// Close ends the stream. An empty stream is an empty block, as in Hadoop.
func (w *blockWriter) Close() (err error) {
	if len(w.pending) > 0 {
		return w.flush()
	}
	if !w.started {
		_, err = w.to.Write(make([]byte, 4))
	}
	return err
}

// Reset starts another stream.
func (w *blockWriter) Reset(to io.Writer) { w.to, w.pending, w.started = to, w.pending[:0], false }
