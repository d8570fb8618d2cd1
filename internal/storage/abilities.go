package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"syscall"
)

// Syncer is an [FS] that a power cut can rob of what has not been synced.
type Syncer interface {
	// Sync puts a file's content, or a folder's list of entries, on the disk.
	Sync(ctx context.Context, name string) error
}

// DurableCreator is an [FS] that can sync a file only while it is written.
type DurableCreator interface {
	// CreateDurable is like Create, and the content is on the disks once Close returns nil.
	CreateDurable(ctx context.Context, name string) (io.WriteCloser, error)
}

// Swapper is an [FS] that may be able to swap two entries atomically. Unlike an [Exchanger], it does not follow links.
type Swapper interface {
	Swap(ctx context.Context, a, b string) error
}

// Pruner is an [FS] that can remove a folder on the condition that it is empty.
type Pruner interface {
	Prune(ctx context.Context, dir string) error
}

// PrefixLister is an [ObjectStore] that can list a part of a folder for less than the whole.
type PrefixLister interface {
	// ListPrefix returns the entries of a folder whose names start with prefix, in any order.
	ListPrefix(ctx context.Context, dir, prefix string) ([]Info, error)
}

// Locker is an [FS] with locks that the system releases however a process ends.
type Locker interface {
	// Lock makes a folder and locks it until the result is closed.
	Lock(ctx context.Context, dir string) (io.Closer, error)
	LockState(ctx context.Context, dir string) LockState
}

// LockState is what a [Locker] knows of a folder's lock.
type LockState int

// The states.
const (
	// LockUnknown means that the folder was never locked, or was locked on a machine whose locks cannot be seen here.
	LockUnknown LockState = iota
	LockHeld
	LockReleased
)

func isObjectStore(fsys FS) bool {
	_, ok := fsys.(ObjectStore)
	return ok
}

// syncAll syncs files and folders, if the file system needs that.
func syncAll(ctx context.Context, fsys FS, paths ...Path) error {
	syncer, ok := fsys.(Syncer)
	if !ok {
		return nil
	}
	return inParallel(ctx, paths, func(ctx context.Context, p Path) error { return syncer.Sync(ctx, p.Name) })
}

// createDurable makes a file whose content survives a power cut once Close returns nil.
func createDurable(ctx context.Context, fsys FS, p Path) (io.WriteCloser, error) {
	if creator, ok := fsys.(DurableCreator); ok {
		return creator.CreateDurable(ctx, p.Name)
	}
	w, err := fsys.Create(ctx, p.Name)
	if err != nil {
		return nil, err
	}
	return syncOnClose{w, func() error { return syncAll(ctx, fsys, p) }}, nil
}

type syncOnClose struct {
	io.WriteCloser
	sync func() error
}

func (w syncOnClose) Close() error {
	if err := w.WriteCloser.Close(); err != nil {
		return err
	}
	return w.sync()
}

func touch(ctx context.Context, fsys FS, p Path) error {
	w, err := fsys.Create(ctx, p.Name)
	if err != nil {
		return err
	}
	return w.Close()
}

func exists(ctx context.Context, fsys FS, p Path) (bool, error) {
	_, err := fsys.Stat(ctx, p.Name)
	return err == nil, ignoreAbsent(err)
}

// existsInsisting is for the looks that tell what became of a step of a commit.
func existsInsisting(ctx context.Context, fsys FS, p Path) (found bool, err error) {
	err = insist(ctx, func() (err error) {
		found, err = exists(ctx, fsys, p)
		return err
	})
	return found, err
}

// listIfAny lists a folder, and takes a missing one for empty.
func listIfAny(ctx context.Context, fsys FS, dir Path) ([]Info, error) {
	entries, err := fsys.List(ctx, dir.Name)
	return entries, ignoreAbsent(err)
}

// ignoreAbsent returns nil for an error that only says that a name does not exist.
func ignoreAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}
