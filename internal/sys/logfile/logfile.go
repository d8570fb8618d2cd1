// Package logfile rotates logs, and reads them as one stream.
//
// A log's newest bytes are in the file that has its name. Each earlier part is in a file NAME.START-END, with
// .gz if it is compressed, where START and END are offsets in all that has ever been written to the log. So a
// reader can follow a log by its offset, however often it is rotated.
package logfile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/hibana-go/hibana/internal/conf"
)

// Policy says when a log is rotated, and what is kept. The zero value never rotates.
type Policy struct {
	// MaxSize is the most bytes that a file holds, if it is not zero.
	MaxSize int64
	// Interval, if it is not zero, starts a new file at each of its multiples, counted in UTC.
	Interval time.Duration
	// Keep is the number of rotated files to keep, if it is positive.
	Keep     int
	Compress bool
}

// PolicyOf returns the policy that settings ask for.
func PolicyOf(settings conf.Values) Policy {
	p := Policy{Keep: conf.LogRetainedFiles.Get(settings), Compress: conf.LogCompression.Get(settings)}
	switch conf.LogStrategy.Get(settings) {
	case "size":
		p.MaxSize = conf.LogMaxSize.Get(settings)
	case "time":
		p.Interval = conf.LogInterval.Get(settings)
	}
	return p
}

// expired reports whether a file that was written at the given time is to take no more.
func (p Policy) expired(written time.Time) bool {
	return p.Interval > 0 && time.Now().Truncate(p.Interval).After(written)
}

// Writer appends to a log. Several goroutines may use it at once.
type Writer struct {
	path   string
	policy Policy

	mu      sync.Mutex
	file    *os.File
	size    int64
	written time.Time
}

// Open goes on with the log at path, or starts it.
func Open(path string, policy Policy) (*Writer, error) {
	file, err := openToAppend(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file, so it cannot be rotated", path)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Writer{path: path, policy: policy, file: file, size: info.Size(), written: info.ModTime()}, nil
}

func openToAppend(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// Write starts new files as the policy says, between two lines of p where it can.
func (w *Writer) Write(p []byte) (written int, _ error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for written < len(p) {
		piece := w.fitting(p[written:])
		if w.size > 0 && (len(piece) == 0 || w.policy.expired(w.written)) {
			if err := rotate(w.path, w.policy, w.switchTo); err != nil {
				return written, fmt.Errorf("rotating %s: %w", w.path, err)
			}
			continue
		}
		n, err := w.file.Write(piece)
		written, w.size, w.written = written+n, w.size+int64(n), time.Now()
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// fitting returns the whole lines of p that the current file has room for. It cuts a line only if that is longer
// than an empty file.
func (w *Writer) fitting(p []byte) []byte {
	room := max(w.policy.MaxSize-w.size, 0)
	if w.policy.MaxSize == 0 || int64(len(p)) <= room {
		return p
	}
	if end := bytes.LastIndexByte(p[:room], '\n') + 1; end > 0 || w.size > 0 {
		return p[:end]
	}
	return p[:room]
}

func (w *Writer) switchTo(next *os.File) error {
	old := w.file
	w.file, w.size = next, 0
	return old.Close()
}

// Close closes the current file.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.file.Close()
}
