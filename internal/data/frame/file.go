package frame

import (
	"bufio"
	"errors"
	"io"
	"os"

	"github.com/hibana-go/hibana/internal/sys/scratch"
)

// File is a scratch file of frames. Its errors say what to do about a full disk.
type File struct {
	file *os.File
	w    *bufio.Writer
	size int64
}

// CreateFile makes a new file in dir, named as by [os.CreateTemp].
func CreateFile(dir, pattern string) (*File, error) {
	file, err := scratch.OutlastShortage(func() (*os.File, error) { return os.CreateTemp(dir, pattern) })
	if err != nil {
		return nil, scratch.Explain(err)
	}
	return &File{file: file, w: bufio.NewWriterSize(file, 128<<10)}, nil
}

// Name returns the file's path.
func (f *File) Name() string { return f.file.Name() }

// Size returns the bytes written so far.
func (f *File) Size() int64 { return f.size }

// Write appends the bytes of frames.
func (f *File) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	f.size += int64(n)
	return n, scratch.Explain(err)
}

// Append appends frames.
func (f *File) Append(frames ...Frame) error {
	for _, one := range frames {
		if _, err := f.Write(one); err != nil {
			return err
		}
	}
	return nil
}

// Section returns a reader of the bytes from one offset to another.
func (f *File) Section(from, to int64) (*io.SectionReader, error) {
	return io.NewSectionReader(f.file, from, to-from), scratch.Explain(f.w.Flush())
}

// Close completes the file, and keeps it.
func (f *File) Close() error { return scratch.Explain(errors.Join(f.w.Flush(), f.file.Close())) }

// Remove closes and deletes the file, if there is one. What it cannot delete goes with the scratch folder.
func (f *File) Remove() {
	if f != nil {
		_ = f.file.Close()
		_ = os.Remove(f.Name())
	}
}

// ReadFile returns the frames between two offsets of a file.
func ReadFile(name string, from, to int64) Stream {
	return func(yield func(Frame, error) bool) {
		file, err := scratch.OutlastShortage(func() (*os.File, error) { return os.Open(name) })
		if err != nil {
			yield(nil, err)
			return
		}
		defer file.Close()
		ReadAll(io.NewSectionReader(file, from, to-from), to-from)(yield)
	}
}
