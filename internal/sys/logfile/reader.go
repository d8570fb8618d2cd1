package logfile

import (
	"errors"
	"io"
	"os"
	"slices"
)

// Reader reads what a log held when it was opened, however fast the log grows. It fails if it comes to a
// rotated file that has been removed since.
type Reader struct {
	// Offset is where in the log the reader starts.
	Offset int64

	parts    []part    // those not yet opened
	part     io.Reader // the rest of the one that is open
	partFile *os.File
	rest     io.Reader // of the current file
	current  *os.File
}

// Read opens a log at an offset, or at the oldest byte that is kept if that is later. A negative offset counts
// from the end. The log's writer, if it has one, must be in this process.
func Read(log string, offset int64) (*Reader, error) {
	renaming.RLock()
	defer renaming.RUnlock()
	parts, start, err := partsOf(log)
	if err != nil {
		return nil, err
	}
	current, err := os.Open(log)
	if err != nil {
		return nil, err
	}
	size, err := current.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, errors.Join(err, current.Close())
	}
	if offset < 0 {
		offset += start + size
	}
	// Offsets stay true only across parts that follow one another with no gap.
	oldest, first := start, len(parts)
	for first > 0 && parts[first-1].end == oldest {
		first--
		oldest = parts[first].start
	}
	offset = min(max(offset, oldest), start+size)
	skipped := max(offset-start, 0)
	return &Reader{
		Offset: offset, parts: slices.DeleteFunc(parts, func(p part) bool { return p.end <= offset }),
		rest: io.NewSectionReader(current, skipped, size-skipped), current: current,
	}, nil
}

func (r *Reader) Read(p []byte) (n int, err error) {
	if r.part == nil && len(r.parts) > 0 {
		if r.part, r.partFile, err = r.parts[0].open(max(r.Offset, r.parts[0].start)); err != nil {
			return 0, err
		}
		r.parts = r.parts[1:]
	}
	if r.part == nil {
		return r.rest.Read(p)
	}
	if n, err = r.part.Read(p); errors.Is(err, io.EOF) {
		r.part, err = nil, r.partFile.Close()
	}
	return n, err
}

// Close closes the files that are open.
func (r *Reader) Close() error {
	if r.part != nil {
		r.partFile.Close()
	}
	return r.current.Close()
}
