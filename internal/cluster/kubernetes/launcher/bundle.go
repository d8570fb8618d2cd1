package launcher

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/klauspost/compress/zstd"
)

// File is a file that a pod needs. Name is its path under [HomeDir].
type File struct {
	Name   string
	Size   int64
	SHA256 string
}

// Bundle is a program with what it needs, on the machine that has it. The files are held open, so that rebuilding the
// program does not change what later pods get.
type Bundle struct {
	Files []File
	held  []*os.File
}

// OpenBundle opens a program and the C libraries that it is linked with, unless program is empty, and the local files
// that the working folder is to have, by their names there.
func OpenBundle(program string, files map[string]string) (*Bundle, error) {
	b := new(Bundle)
	var err error
	if program != "" {
		err = errors.Join(
			b.add(programDir, map[string]string{filepath.Base(program): program}),
			b.add(libraryDir, librariesOf(program)))
	}
	if err = errors.Join(err, b.add(workDir, files)); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Bundle) add(dir string, paths map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		f, err := os.Open(paths[name])
		if err != nil {
			return err
		}
		b.held = append(b.held, f)
		size, sum, err := digest(f)
		if err != nil {
			return err
		}
		b.Files = append(b.Files, File{path.Join(dir, name), size, sum})
	}
	return nil
}

func digest(r io.Reader) (size int64, sum string, _ error) {
	hash := sha256.New()
	size, err := io.Copy(hash, r)
	return size, hex.EncodeToString(hash.Sum(nil)), err
}

// Close closes the files.
func (b *Bundle) Close() {
	for _, f := range b.held {
		f.Close()
	}
}

func (b *Bundle) content(i int) *io.SectionReader {
	return io.NewSectionReader(b.held[i], 0, b.Files[i].Size)
}

// Pack writes what [Receive] reads: the files one after another, compressed.
func (b *Bundle) Pack(w io.Writer) error {
	packer, err := zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest))
	for i := 0; err == nil && i < len(b.Files); i++ {
		_, err = io.Copy(packer, b.content(i))
	}
	return errors.Join(err, packer.Close())
}

// ServeHTTP serves each file under its index, to executors.
func (b *Bundle) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i, err := strconv.Atoi(path.Base(r.URL.Path))
	if err != nil || i < 0 || i >= len(b.Files) {
		http.NotFound(w, r)
		return
	}
	http.ServeContent(w, r, "", time.Time{}, b.content(i))
}

// unpack stores in dir the files that [Bundle.Pack] wrote.
func unpack(dir string, files []File, packed io.Reader) error {
	content, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer content.Close()
	for _, f := range files {
		if err := f.store(dir, content); err != nil {
			return err
		}
	}
	return nil
}

// store reads the file from r, and puts it in dir only if it has the right hash.
func (f File) store(dir string, r io.Reader) error {
	if !filepath.IsLocal(f.Name) {
		return fmt.Errorf("a file cannot have the name %q", f.Name)
	}
	hash := sha256.New()
	return writeProgram(filepath.Join(dir, f.Name), io.TeeReader(io.LimitReader(r, f.Size), hash), func() error {
		if sum := hex.EncodeToString(hash.Sum(nil)); sum != f.SHA256 {
			return fmt.Errorf("%s arrived with the SHA-256 %s instead of %s", f.Name, sum, f.SHA256)
		}
		return nil
	})
}

// isAt reports whether the file at a path has f's content.
func (f File) isAt(path string) bool {
	candidate, err := os.Open(path)
	if err != nil {
		return false
	}
	defer candidate.Close()
	if info, err := candidate.Stat(); err != nil || info.Size() != f.Size {
		return false
	}
	_, sum, err := digest(candidate)
	return err == nil && sum == f.SHA256
}

// writeProgram makes an executable file, which appears whole and only if check then succeeds.
func writeProgram(path string, content io.Reader, check func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(path), ".partial-")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	_, err = io.Copy(partial, content)
	if err := errors.Join(err, partial.Chmod(0o755), partial.Close()); err != nil {
		return err
	}
	if err := check(); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}
