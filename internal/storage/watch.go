package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// A commitWatch keeps one listing of input files from seeing a save half committed. A claim in a folder that is
// listed shows in the listing at no cost. Each folder above one costs a look, once.
type commitWatch struct {
	log *slog.Logger

	mu       sync.Mutex
	settled  map[Path]bool       // folders that were found without a claim, as were all above them
	parents  map[Path]FS         // folders in object stores whose subfolders were listed
	tables   map[Path]tableState // folders with subfolders, as they were listed
	sawAdded bool                // whether a listing had a file from a save with AddFiles
	unseen   error               // why a folder in an object store could not be checked
}

func (s *Stores) newCommitWatch() *commitWatch {
	return &commitWatch{log: s.logger(), settled: map[Path]bool{}, parents: map[Path]FS{}, tables: map[Path]tableState{}}
}

// settle waits for or finishes the commits to dir and to the folders above it.
func (w *commitWatch) settle(ctx context.Context, fsys FS, dir Path) error {
	var folders []Path
	w.mu.Lock()
	for p := dir; !w.settled[p]; p = p.Join("..") {
		if folders = append(folders, p); p.Name == "/" {
			break
		}
	}
	w.mu.Unlock()
	err := inParallel(ctx, folders, func(ctx context.Context, p Path) error {
		f := outputFolder{fsys, p, w.log}
		if claimants, err := w.claimants(ctx, f); len(claimants) == 0 {
			return err
		}
		return f.settle(ctx)
	})
	if err == nil {
		w.markSettled(folders...)
	}
	return err
}

func (w *commitWatch) markSettled(folders ...Path) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, p := range folders {
		w.settled[p] = true
	}
}

// claimants looks for claims on a folder that the user may have no right to, or that may not be a folder at all.
func (w *commitWatch) claimants(ctx context.Context, f outputFolder) ([]Path, error) {
	claimants, err := f.claimants(ctx)
	switch {
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENAMETOOLONG), errors.Is(err, syscall.EINVAL):
		return nil, nil
	case err != nil && isObjectStore(f.fsys) && ctx.Err() == nil:
		// Credentials often cover only a part of a bucket, and not every store's refusal can be told from other errors.
		w.mu.Lock()
		defer w.mu.Unlock()
		w.unseen = err
		return nil, nil
	case len(claimants) > 0 && f.dir.IsLocal() && isPlanted(f.dir.Join(claimsName)):
		return nil, nil
	}
	return claimants, err
}

const errCommitBegan changeError = "a save began to replace its files while they were being listed"

// confirm fails if a commit began in an object store during the listing, since a subfolder may have been a mixture
// when its turn came. A commit that has also ended has replaced the old files, which reading them notices.
func (w *commitWatch) confirm(ctx context.Context) error {
	err := inParallel(ctx, slices.Collect(maps.Keys(w.parents)), func(ctx context.Context, p Path) error {
		f := outputFolder{w.parents[p], p, w.log}
		claimants, err := w.claimants(ctx, f)
		for _, staging := range claimants {
			if recorded, err := exists(ctx, f.fsys, planPath(staging)); err != nil {
				return err
			} else if recorded {
				return fmt.Errorf("%s: %w", p, errCommitBegan)
			}
		}
		return err
	})
	if err == nil {
		err = w.confirmTables(ctx)
	}
	if w.unseen != nil {
		w.log.Warn("could not check that no save is half committed in a folder above the input", "error", w.unseen)
	}
	return err
}

// view returns fsys, which holds p, as a listing should see it.
func (w *commitWatch) view(fsys FS, p Path) FS {
	return watchedFS{fsys, w, Path{p.Scheme, p.Authority, "/"}}
}

type watchedFS struct {
	FS
	watch *commitWatch
	root  Path
}

func (v watchedFS) path(name string) Path { return v.root.Join(name) }

func (v watchedFS) Stat(ctx context.Context, name string) (Info, error) {
	// A pattern that names nothing is matched next, by listings, which are cheaper to watch.
	if isPattern(path.Base(name)) {
		if info, err := v.FS.Stat(ctx, name); err != nil {
			return info, err
		}
	}
	if err := v.watch.settle(ctx, v.FS, v.path(path.Dir(name))); err != nil {
		return Info{}, err
	}
	return v.FS.Stat(ctx, name)
}

func (v watchedFS) List(ctx context.Context, dir string) ([]Info, error) {
	f := outputFolder{v.FS, v.path(dir), v.watch.log}
	parent := f.dir.Join("..")
	if parent != f.dir {
		if err := v.watch.settle(ctx, v.FS, parent); err != nil {
			return nil, err
		}
	}
	entries, err := f.listSettled(ctx)
	if err != nil {
		return nil, err
	}
	v.watch.markSettled(f.dir)
	v.watch.noteListing(f, entries)
	v.watch.noteParents(f, entries)
	return entries, f.checkUnleased(ctx, entries)
}

// noteParents remembers the folders in an object store whose commits could change a folder with these entries.
func (w *commitWatch) noteParents(f outputFolder, entries []Info) {
	if !isObjectStore(f.fsys) || hasEntry(entries, successName) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	p := f.dir.Join("..")
	w.parents[p] = f.fsys                 // it may be a subfolder of a save
	for strings.Contains(p.Base(), "=") { // or lie deeper in a table
		p = p.Join("..")
		w.parents[p] = f.fsys
	}
}

// listSettled lists the folder at a moment when no commit is changing it.
func (f outputFolder) listSettled(ctx context.Context) ([]Info, error) {
	var before []Info
	for range 100 {
		entries, err := f.fsys.List(ctx, f.dir.Name)
		if err != nil || !hasEntry(entries, claimsName) || f.dir.IsLocal() && isPlanted(f.dir.Join(claimsName)) {
			return entries, err
		}
		// The folder of claims can outlast a crash, empty or with a claim that this user may not remove.
		// It is harmless if nothing, itself included, has changed since before settle found no commit.
		if sameEntries(before, entries) {
			return entries, nil
		}
		before = entries
		if err := f.settle(ctx); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("saves keep changing %s, so it cannot be listed", f.dir)
}

// sameEntries reports whether two listings of a folder are the same but for staging folders.
func sameEntries(a, b []Info) bool {
	times := func(entries []Info) map[string]int64 {
		modified := map[string]int64{}
		for _, e := range entries {
			if !strings.HasPrefix(e.Name, stagingPrefix) {
				modified[e.Name] = e.Modified.UnixNano()
			}
		}
		return modified
	}
	return maps.Equal(times(a), times(b))
}
