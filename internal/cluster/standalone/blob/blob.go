// Package blob keeps programs and files under their SHA-256, so that each crosses the network once.
package blob

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hibana-go/hibana/internal/cluster/standalone/workdir"
)

// MaxSize is the largest blob, in bytes.
const MaxSize = 8 << 30

// Each edit of a program makes a new blob, so age alone would not keep a disk from filling.
const (
	idleAfter = time.Hour
	idleSize  = 4 << 30
)

// ErrTooLarge reports a blob over [MaxSize].
var ErrTooLarge = errors.New("a program or file may have at most 8 GiB; put larger ones in shared storage and give their URL")

// Hash returns the name of r's content.
func Hash(r io.Reader) (string, error) {
	h := sha256.New()
	n, err := io.Copy(h, io.LimitReader(r, MaxSize+1))
	if n > MaxSize {
		return "", ErrTooLarge
	}
	return hex.EncodeToString(h.Sum(nil)), err
}

// Store is a folder of blobs.
type Store struct{ dir string }

// Open makes the store's folder, if it is missing.
func Open(dir string) (Store, error) {
	return Store{dir}, os.MkdirAll(dir, 0o700)
}

func checkHash(hash string) error {
	if len(hash) != 2*sha256.Size || strings.Trim(hash, "0123456789abcdef") != "" {
		return fmt.Errorf("%q is not a SHA-256", hash)
	}
	return nil
}

// Use returns a blob's file, which is executable, and puts off its expiry. For a blob that is not
// there, the error matches [io/fs.ErrNotExist].
func (s Store) Use(hash string) (path string, err error) {
	if err := checkHash(hash); err != nil {
		return "", err
	}
	path = filepath.Join(s.dir, hash)
	return path, os.Chtimes(path, time.Time{}, time.Now())
}

// Put stores content if it has the given hash.
func (s Store) Put(hash string, content io.Reader) error {
	if err := checkHash(hash); err != nil {
		return err
	}
	f, err := os.CreateTemp(s.dir, "partial-")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	got, err := Hash(io.TeeReader(content, f))
	if err := errors.Join(err, f.Chmod(0o700), f.Sync(), f.Close()); err != nil {
		return err
	}
	if got != hash {
		return fmt.Errorf("the content has the SHA-256 %s, not %s: it changed on the way", got, hash)
	}
	return workdir.Rename(f.Name(), filepath.Join(s.dir, hash))
}

// Expire removes the blobs that have not been used for the given time, and the idle ones beyond the
// most recently used 4 GiB.
func (s Store) Expire(after time.Duration) error {
	return errors.Join(workdir.Expire(s.dir, after), s.trim(idleSize))
}

func (s Store) trim(size int64) error {
	entries, err := os.ReadDir(s.dir)
	var idle []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > idleAfter {
			idle = append(idle, info)
		}
	}
	slices.SortFunc(idle, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range idle {
		if size -= info.Size(); size < 0 {
			err = errors.Join(err, os.Remove(filepath.Join(s.dir, info.Name())))
		}
	}
	return err
}
