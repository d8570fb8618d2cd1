package storage

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
)

// Records reads the records of one size that start in a split. A file's suffix alone says whether it is compressed,
// since records may start with any bytes.
type Records struct {
	// Offset is where the latest record starts, counted in the decompressed bytes.
	Offset int64

	text *Text
	size int
	end  int64
}

// CutRecords is the [Cutter] for [Records]: it keeps a compressed file whole.
func CutRecords(_ context.Context, f File, cuts []int64) ([]int64, error) {
	if compressionBySuffix(f.Path) != nil {
		return nil, nil
	}
	return cuts, nil
}

// OpenRecords opens a split that was cut with [CutRecords].
func (s *Stores) OpenRecords(ctx context.Context, split Split, size int) (*Records, error) {
	start := (split.Start + int64(size) - 1) / int64(size) * int64(size)
	in, err := s.OpenInput(ctx, split.File, min(start, split.File.Size))
	if err != nil {
		return nil, err
	}
	r := &Records{Offset: start, text: &Text{Reader: in, Input: in}, size: size, end: split.End}
	if c := compressionBySuffix(split.File.Path); c != nil {
		r.end = math.MaxInt64
		if err := r.text.decompress(c); err != nil {
			_ = r.Close()
			return nil, err
		}
	}
	return r, nil
}

// Each calls yield with each record, which it may keep, until it returns false.
// Bytes left over at the end of the file are a [CorruptError].
func (r *Records) Each(yield func([]byte) bool) error {
	in := bufio.NewReaderSize(r.text, int(min(max(r.end-r.Offset, 0), windowSize)))
	var chunk []byte
	for ; r.Offset < r.end; r.Offset += int64(r.size) {
		if len(chunk) == 0 {
			chunk = make([]byte, max(chunkSize/r.size, 1)*r.size)
		}
		record := chunk[:r.size:r.size]
		chunk = chunk[r.size:]
		switch n, err := io.ReadFull(in, record); err { // a wrapped one is the decompressor's or the connection's
		case nil:
		case io.EOF:
			return nil
		case io.ErrUnexpectedEOF:
			return r.text.Input.Blame(fmt.Sprintf("%d-byte record", r.size), fmt.Errorf("%d bytes are left over at offset %d", n, r.Offset))
		default:
			return err
		}
		if !yield(record) {
			break
		}
	}
	return nil
}

// BytesRead returns how much has come from the file system.
func (r *Records) BytesRead() int64 { return r.text.Input.BytesRead }

// Close closes the file.
func (r *Records) Close() error { return r.text.Close() }
