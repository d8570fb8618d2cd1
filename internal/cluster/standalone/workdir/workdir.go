// Package workdir gives a master or a worker a folder that outlasts it, and keeps that folder tidy.
package workdir

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/hibana-go/hibana/internal/storage"
)

// ErrTaken reports a folder that another process holds.
var ErrTaken = errors.New("another process is using it")

// Dir is a folder that no other process in the same role holds.
type Dir struct {
	Path string
	lock *flock.Flock
}

// Claim makes and locks a folder for a role, master or worker. An empty path means the folder ROLE-NUMBER
// in the user's cache.
func Claim(path, role string, number int) (*Dir, error) {
	if path == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("%w; give a --work-dir", err)
		}
		path = filepath.Join(cache, "hibana", fmt.Sprint(role, "-", number))
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(path, "hibana-"+role+".lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("work folder %s: %w; give each %s its own --work-dir", path, ErrTaken, role)
	}
	return &Dir{path, lock}, nil
}

// Close unlocks the folder.
func (d *Dir) Close() error { return d.lock.Close() }

// Rename gives a file its final name. It syncs the folder too, since a power cut could otherwise undo the rename.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return storage.Local{}.Sync(context.Background(), filepath.ToSlash(filepath.Dir(to)))
}

// Tidy calls expire at once, then several times in each period of retain, and at least hourly, until ctx ends.
func Tidy(ctx context.Context, retain time.Duration, log *slog.Logger, expire func() error) {
	for {
		if err := expire(); err != nil {
			log.Warn("removing old files", "err", err)
		}
		select {
		case <-time.After(min(retain/4, time.Hour)):
		case <-ctx.Done():
			return
		}
	}
}

// Expire removes the files and folders in dir that have not changed for the given time.
func Expire(dir string, after time.Duration) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if info, infoErr := entry.Info(); infoErr == nil && time.Since(info.ModTime()) > after {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
