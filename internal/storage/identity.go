package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/hibana-go/hibana/internal/task"
)

// Identity tells a file from another that later takes its name. A file keeps it when it grows or is renamed.
type Identity struct {
	// ID is an inode number, an HDFS file id, an ETag or a generation. It is empty if the file system has none.
	ID string
	// Machine and Device say where the ID of a local file holds. They are zero if it holds everywhere.
	Machine, Device uint64
}

// Version is what a listing remembers of a file in order to know it again. The zero Version accepts any file.
//
// An inode number is not enough for a local file. The system gives the number to the next new file, a file that is
// rewritten in place keeps it, and another machine may have its own copy of the file under another number.
// So the time and a sample of the content count too.
type Version struct {
	Identity
	Modified int64 // in Unix nanoseconds
	// Sample is a hash of both ends of a local file, or zero if there is none.
	Sample uint64
}

// sampleEnd is how many bytes at each end of a file go into its sample.
const sampleEnd = 4 << 10

// changeError says how a file differs from the one that was listed.
type changeError string

func (e changeError) Error() string { return string(e) }

const (
	errReplaced  changeError = "another file has taken its name since it was listed"
	errRewritten changeError = "it has been rewritten since it was listed"
	errShrunk    changeError = "it has shrunk since it was listed"
)

func isChange(err error) bool {
	_, changed := errors.AsType[changeError](err)
	return changed
}

func sample(r io.ReaderAt, size int64) (uint64, error) {
	buf := windows.Get().(*[windowSize]byte)
	defer windows.Put(buf)
	ends := buf[:min(size, 2*sampleEnd)]
	head, tail := ends, ends[:0]
	if size > 2*sampleEnd {
		head, tail = ends[:sampleEnd], ends[sampleEnd:]
	}
	_, err := r.ReadAt(head, 0)
	if err == nil && len(tail) > 0 {
		_, err = r.ReadAt(tail, size-sampleEnd)
	}
	if errors.Is(err, io.EOF) {
		err = errShrunk
	}
	return xxh3.Hash(ends) | 1, err
}

// takeSamples gives each local file its sample. It fails if a name no longer leads to the file that was listed,
// because a rotation in the middle of a listing could leave one file in it twice and another out.
func (s *Stores) takeSamples(ctx context.Context, files []File) error {
	return inStripes(ctx, len(files), func(i int) error {
		// Other errors are left to the task that reads the file, which may run as another user, or never.
		if err := s.takeSample(ctx, &files[i]); isChange(err) {
			return fmt.Errorf("listing %s: %w", files[i].Path, err)
		}
		return nil
	})
}

func (s *Stores) takeSample(ctx context.Context, f *File) error {
	if f.Version.Machine == 0 || f.Size == 0 {
		return nil
	}
	r, err := s.Open(ctx, f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return changeError("it has just been moved or deleted")
	} else if err != nil {
		return err
	}
	defer r.Close()
	described, ok := r.(Describer)
	if !ok {
		return nil
	}
	now, err := described.Describe()
	if err != nil {
		return err
	}
	if now.Identity != f.Version.Identity {
		return errReplaced
	}
	sum, err := sample(r, f.Size)
	if err == nil {
		f.Version.Sample = sum
	} else if isChange(err) && now.Size >= f.Size {
		return nil // the files of /sys claim more bytes than they have
	}
	return err
}

// listedReader is an open file that was found to be the listed one.
type listedReader struct {
	Reader
	file File
	seen Info // as it was at the latest check
}

// openListed opens the file that was listed as f, under its new name if it was renamed within its folder.
func (s *Stores) openListed(ctx context.Context, f File) (*listedReader, error) {
	fsys, err := s.FS(ctx, f.stored())
	if err != nil {
		return nil, err
	}
	r, err := openAs(ctx, fsys, f.stored().Name, f)
	missing := errors.Is(err, fs.ErrNotExist)
	if !missing && !isChange(err) {
		return r, err
	}
	if r := openRenamed(ctx, fsys, f); r != nil {
		return r, nil
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case !missing:
		return nil, task.Permanent(fmt.Errorf("reading %s: %w", f.Path, err))
	case f.Path.IsLocal() && f.Version.Machine != thisMachine():
		return nil, err // another machine may have the file
	}
	return nil, task.Permanent(fmt.Errorf("a file has gone since it was listed: %w", err))
}

// openRenamed looks for f among the files of its folder, where a rotated log goes. It returns nil if f is not there.
func openRenamed(ctx context.Context, fsys FS, f File) *listedReader {
	if _, neverRenames := fsys.(ObjectStore); neverRenames || f.Version.ID == "" {
		return nil
	}
	dir := path.Dir(f.Path.Name)
	for range 3 { // the file may be renamed again during the search
		entries, _ := fsys.List(ctx, dir) // the caller has an error that says more
		for _, e := range entries {
			// Without a sample, an inode number could be that of a new file.
			if e.Kind != Regular || e.ID != f.Version.ID || e.Machine != 0 && f.Version.Sample == 0 {
				continue
			}
			if r, err := openAs(ctx, fsys, path.Join(dir, e.Name), f); err == nil {
				return r
			}
		}
	}
	return nil
}

// openAs opens name, and fails with a [changeError] unless it holds the bytes of f.
func openAs(ctx context.Context, fsys FS, name string, f File) (*listedReader, error) {
	opened, err := fsys.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	r := &listedReader{Reader: opened, file: f}
	if f.Version == (Version{}) || f.Size == 0 {
		return r, nil
	}
	if described, ok := opened.(Describer); ok {
		r.seen, err = described.Describe()
	} else {
		r.seen, err = fsys.Stat(ctx, name) // after Open, so that it shows a replacement at any moment before
	}
	if err == nil {
		if r.seen.Machine != f.Version.Machine || r.seen.Device != f.Version.Device {
			// This is another machine's copy or mount, whose number and time need not be the listed ones.
			r.file.Version.Identity, r.file.Version.Modified = r.seen.Identity, r.seen.Modified.UnixNano()
		}
		err = r.holdIfSmall()
	}
	if err == nil {
		err = r.compare(r.seen)
	}
	if err != nil {
		_ = opened.Close() // it was only read
		return nil, err
	}
	return r, nil
}

// holdIfSmall reads a file into memory if its sample is all of it. Those bytes are then checked once, and cannot change.
func (r *listedReader) holdIfSmall() error {
	size := r.file.Size
	if r.file.Version.Sample == 0 || size > 2*sampleEnd || r.seen.Size < size {
		return nil
	}
	content := make([]byte, size)
	if _, err := r.ReadAt(content, 0); errors.Is(err, io.EOF) {
		return errShrunk
	} else if err != nil {
		return err
	}
	r.Reader = heldReader{bytes.NewReader(content), r.Reader}
	return nil
}

// heldReader is an open file whose bytes are in memory.
type heldReader struct {
	*bytes.Reader
	io.Closer
}

// recheck fails if the file has changed in place since the latest check, other than by growing.
// Only a local file can: the readers of the other file systems keep to the blocks or the object that they opened.
func (r *listedReader) recheck() error {
	described, ok := r.Reader.(Describer)
	if !ok || r.seen.Machine == 0 {
		return nil
	}
	now, err := described.Describe()
	if err != nil || now.Size == r.seen.Size && now.Modified.Equal(r.seen.Modified) {
		return err
	}
	if err := r.compare(now); err != nil {
		return err
	}
	r.seen = now
	return nil
}

// compare returns a [changeError] unless the open file, which now describes, starts with the listed bytes.
func (r *listedReader) compare(now Info) error {
	listed, size := r.file.Version, r.file.Size
	replaced := now.ID != listed.ID && now.ID != "" && listed.ID != ""
	switch {
	case replaced && (listed.Sample == 0 || now.Size < size):
		return errReplaced
	case now.Size < size:
		return errShrunk
	case listed.Sample == 0:
		return nil
	}
	sum, err := sample(r, size)
	switch {
	case err != nil:
		return err
	case sum == listed.Sample && size <= 2*sampleEnd: // the sample is the whole file
		return nil
	case sum == listed.Sample && now.Size == size && now.Modified.UnixNano() == listed.Modified:
		return nil // even under another number: FAT and some FUSE mounts make them up as they go
	case replaced:
		return errReplaced
	case sum != listed.Sample || now.Size == size && !r.isAboutToGrow():
		return errRewritten
	}
	return nil
}

// isAboutToGrow tells an append from a write in place. An append sets the file's time a moment before its size.
func (r *listedReader) isAboutToGrow() bool {
	described, ok := r.Reader.(Describer)
	for pause := time.Millisecond; ok && pause < 200*time.Millisecond; pause *= 2 {
		time.Sleep(pause)
		if now, err := described.Describe(); err == nil && now.Size > r.file.Size {
			return true
		}
	}
	return false
}
