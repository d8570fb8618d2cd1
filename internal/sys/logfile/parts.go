package logfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
)

const compressedSuffix = ".gz"

// renaming keeps this process's readers from seeing a log in the middle of a rotation.
var renaming sync.RWMutex

// part is a rotated file.
type part struct {
	path       string // without the suffix of compression
	start, end int64
}

func newPart(log string, start, end int64) part {
	return part{fmt.Sprintf("%s.%012d-%012d", log, start, end), start, end}
}

// partsOf returns a log's rotated files, oldest first, and the offset at which its current file starts.
func partsOf(log string) (parts []part, current int64, _ error) {
	entries, err := os.ReadDir(filepath.Dir(log))
	if err != nil {
		return nil, 0, err
	}
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), compressedSuffix)
		first, second, _ := strings.Cut(strings.TrimPrefix(name, filepath.Base(log)+"."), "-")
		start, _ := strconv.ParseInt(first, 10, 64) // any other file's name fails the comparison below
		end, _ := strconv.ParseInt(second, 10, 64)
		if p := newPart(log, start, end); filepath.Base(p.path) == name {
			parts, current = append(parts, p), max(current, end)
		}
	}
	slices.SortFunc(parts, func(a, b part) int { return cmp.Compare(a.start, b.start) })
	return slices.Compact(parts), current, nil // a part that is being compressed has two files
}

// rotate makes the current file of a log its newest part. It calls switchTo with the file that is to take the
// next bytes; once that returns, nothing may write to the old one.
func rotate(log string, policy Policy, switchTo func(next *os.File) error) error {
	parts, start, err := partsOf(log)
	if err != nil {
		return err
	}
	next, err := openToAppend(log + ".next")
	if err != nil {
		return err
	}
	if err := switchTo(next); err != nil {
		return err
	}
	newest, err := retire(log, start, next.Name())
	if errors.Is(err, fs.ErrNotExist) { // someone has removed the current file
		return os.Rename(next.Name(), log)
	} else if err != nil {
		return err
	}
	if policy.Keep > 0 {
		for _, p := range parts[:max(len(parts)+1-policy.Keep, 0)] {
			_, _ = os.Remove(p.path), os.Remove(p.path+compressedSuffix) // it has only one of these names
		}
	}
	if policy.Compress {
		return newest.compress()
	}
	return nil
}

// retire gives the current file the name of a part, and puts the next one in its place.
func retire(log string, start int64, next string) (part, error) {
	renaming.Lock()
	defer renaming.Unlock()
	info, err := os.Stat(log)
	if err != nil {
		return part{}, err
	}
	p := newPart(log, start, start+info.Size())
	if err := os.Rename(log, p.path); err != nil {
		return part{}, err
	}
	return p, os.Rename(next, log)
}

// compress removes the plain file only once the compressed one is whole.
func (p part) compress() error {
	plain, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer plain.Close()
	packed, err := os.OpenFile(p.path+compressedSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	packer := gzip.NewWriter(packed)
	_, err = io.Copy(packer, plain)
	if err := errors.Join(err, packer.Close(), packed.Close()); err != nil {
		return errors.Join(err, os.Remove(packed.Name()))
	}
	return os.Remove(p.path)
}

// open returns the part's bytes from an offset in the log, and the file to close after reading them.
func (p part) open(offset int64) (io.Reader, *os.File, error) {
	file, err := os.Open(p.path)
	if err == nil {
		return io.NewSectionReader(file, offset-p.start, p.end-offset), file, nil
	}
	if file, err = os.Open(p.path + compressedSuffix); err != nil {
		return nil, nil, err
	}
	content, err := gzip.NewReader(file)
	if err == nil {
		_, err = io.CopyN(io.Discard, content, offset-p.start)
	}
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return io.LimitReader(content, p.end-offset), file, nil
}
