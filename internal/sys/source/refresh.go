package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Refresh replaces the copy of the library in dir with the one that this command carries, and writes one if dir
// is missing or empty. Someone may have edited the old copy, so it is kept for a week in the user's cache, in
// the folder that Refresh returns. That is "" if nothing had to be replaced.
func Refresh(ctx context.Context, dir string) (kept string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0 {
		return "", Unpack(dir)
	}
	if err := errors.Join(err, checkIsCopy(dir)); err != nil {
		return "", err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return "", err
	}
	if isCurrent(dir) {
		return "", nil
	}

	folder, err := LockBuildFolder(ctx, "replaced copy", dir, time.Now().String())
	if err != nil {
		return "", fmt.Errorf("no place to keep the old copy: %w", err)
	}
	defer folder.Unlock()
	kept = filepath.Join(folder.Path, "hibana")
	if err := os.CopyFS(kept, os.DirFS(dir)); err != nil {
		return "", fmt.Errorf("keeping the old copy: %w", err)
	}

	// The new copy is complete before the old one moves, so a full disk leaves the module as it was.
	staging, err := os.MkdirTemp(filepath.Dir(dir), ".hibana-upgrade-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)
	fresh, old := filepath.Join(staging, "new"), filepath.Join(staging, "old")
	if err := Unpack(fresh); err != nil {
		return "", err
	}
	if err := os.Rename(dir, old); err != nil {
		return "", err
	}
	if err := os.Rename(fresh, dir); err != nil {
		return "", errors.Join(err, os.Rename(old, dir))
	}
	return kept, nil
}

// checkIsCopy refuses a folder that this command did not write.
func checkIsCopy(dir string) error {
	if m, err := OpenModule(dir); err != nil || m.Path() != Module {
		return fmt.Errorf("%s holds something other than Hibana", dir)
	}
	if exists(filepath.Join(dir, ".git")) || exists(filepath.Join(dir, "cmd")) {
		return fmt.Errorf("%s is a checkout of Hibana, not a copy that this command wrote; update it with git, then run \"go mod tidy\"", dir)
	}
	return nil
}

// isCurrent reports whether dir holds just what [Unpack] writes.
func isCurrent(dir string) bool {
	unmatched := 0
	differs := eachFile(func(name string, content []byte) error {
		unmatched++
		if found, err := os.ReadFile(filepath.Join(dir, filepath.FromSlash(name))); err != nil || string(found) != string(content) {
			return fs.ErrInvalid
		}
		return nil
	})
	unreadable := filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			unmatched--
		}
		return err
	})
	return differs == nil && unreadable == nil && unmatched == 0
}
