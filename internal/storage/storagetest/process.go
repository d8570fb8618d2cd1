package storagetest

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/hibana-go/hibana/internal/storage"
)

// ErrKilled is the error of all that a killed [Process] tries.
var ErrKilled = errors.New("the process was killed")

// Process is one program's access to a [Model].
type Process struct {
	Model *Model
	// Machine tells whose locks the process can see.
	Machine string
	// Intercept, unless it is nil, is called in place of each operation, which do carries out.
	// It can fail the operation, delay it, or lose its reply.
	Intercept func(op Op, name string, do func() error) error

	killed atomic.Bool
}

// Kill makes every later operation fail, and releases the process's locks.
func (p *Process) Kill() { p.killed.Store(true) }

// FS returns the file system, with the abilities of its kind.
func (p *Process) FS() storage.FS {
	switch p.Model.Kind {
	case Disk:
		return diskFS{renamingFS{modelFS{p}}}
	case Bucket:
		return bucketFS{modelFS{p}}
	}
	return renamingFS{modelFS{p}}
}

type modelFS struct{ *Process }

func (f modelFS) do(ctx context.Context, op Op, name string, step func(*Model) error) error {
	do := func() error {
		if f.killed.Load() {
			return ErrKilled
		}
		if err := context.Cause(ctx); err != nil && f.Model.Kind != Disk { // system calls take no context
			return err
		}
		f.Model.mu.Lock()
		defer f.Model.mu.Unlock()
		return step(f.Model)
	}
	if f.Intercept == nil {
		return do()
	}
	return f.Intercept(op, name, do)
}

func (m *Model) info(name string, n *node) storage.Info {
	info := storage.Info{Name: name, Size: int64(len(n.content)), Modified: n.modified}
	if n.entries != nil && m.Kind == Bucket {
		return storage.Info{Name: name, Kind: storage.Folder}
	} else if n.entries != nil {
		info.Kind = storage.Folder
	}
	return info
}

func (f modelFS) Stat(ctx context.Context, name string) (info storage.Info, err error) {
	err = f.do(ctx, Stat, name, func(m *Model) error {
		n, err := m.find(name)
		if err == nil {
			info = m.info(path.Base(name), n)
		}
		return err
	})
	return info, err
}

func (f modelFS) List(ctx context.Context, dir string) ([]storage.Info, error) {
	var infos []storage.Info
	err := f.do(ctx, List, dir, func(m *Model) error {
		n, err := m.find(dir)
		if err != nil && m.Kind == Bucket {
			return nil
		} else if err != nil {
			return err
		}
		for name, child := range n.entries {
			infos = append(infos, m.info(name, child))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return infos, nil
}

type modelReader struct{ *strings.Reader }

func (modelReader) Close() error { return nil }

func (f modelFS) Open(ctx context.Context, name string) (r storage.Reader, err error) {
	err = f.do(ctx, Open, name, func(m *Model) error {
		n, err := m.find(name)
		if err == nil {
			r = modelReader{strings.NewReader(n.content)}
		}
		return err
	})
	return r, err
}

type modelWriter struct {
	strings.Builder
	close func(content string) error
}

func (w *modelWriter) Close() error { return w.close(w.String()) }

// Create makes the file at once, or in a bucket at Close. The content always arrives at Close.
func (f modelFS) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	var file *node
	create := func(m *Model) (err error) {
		file, err = m.create(name)
		return err
	}
	if f.Model.Kind != Bucket {
		if err := f.do(ctx, Create, name, create); err != nil {
			return nil, err
		}
	}
	return &modelWriter{close: func(content string) error {
		return f.do(ctx, Close, name, func(m *Model) error {
			if file == nil {
				if err := create(m); err != nil {
					return err
				}
			}
			file.content = content
			return nil
		})
	}}, nil
}

// Remove takes an operation for each entry, so it can be stopped half way.
func (f modelFS) Remove(ctx context.Context, name string) error {
	for _, child := range f.Model.children(name) {
		if err := f.Remove(ctx, path.Join(name, child)); err != nil {
			return err
		}
	}
	return f.do(ctx, Remove, name, func(m *Model) error { return m.unlink(name) })
}

type bucketFS struct{ modelFS }

func (bucketFS) Mkdir(context.Context, string) error          { return nil }
func (bucketFS) Rename(context.Context, string, string) error { return errors.ErrUnsupported }

func (f bucketFS) ListPrefix(ctx context.Context, dir, prefix string) ([]storage.Info, error) {
	infos, err := f.List(ctx, dir)
	return slices.DeleteFunc(infos, func(info storage.Info) bool { return !strings.HasPrefix(info.Name, prefix) }), err
}

func (f bucketFS) Copy(ctx context.Context, from, to string) error {
	return f.do(ctx, Copy, to, func(m *Model) error {
		source, err := m.find(from)
		if err != nil {
			return err
		}
		file, err := m.create(to)
		if err == nil {
			file.content = source.content
		}
		return err
	})
}

type renamingFS struct{ modelFS }

func (f renamingFS) Mkdir(ctx context.Context, name string) error {
	return f.do(ctx, Mkdir, name, func(m *Model) error {
		_, err := m.mkdir(name)
		return err
	})
}

func (f renamingFS) Rename(ctx context.Context, from, to string) error {
	return f.do(ctx, Rename, to, func(m *Model) error { return m.rename(from, to, false) })
}

func (f renamingFS) Prune(ctx context.Context, dir string) error {
	return f.do(ctx, Remove, dir, func(m *Model) error { return m.unlink(dir) })
}

type diskFS struct{ renamingFS }

func (f diskFS) Swap(ctx context.Context, a, b string) error {
	return f.do(ctx, Exchange, b, func(m *Model) error { return m.rename(a, b, true) })
}

func (f diskFS) Exchange(ctx context.Context, folder, replacement string) error {
	return f.Swap(ctx, replacement, folder)
}

func (f diskFS) Sync(ctx context.Context, name string) error {
	return f.do(ctx, Sync, name, func(m *Model) error { return m.sync(name) })
}

// modelLock is held for as long as its process is not killed.
type modelLock struct {
	owner  *Process
	folder *node
}

func (l modelLock) Close() error {
	released := &Process{Machine: l.owner.Machine}
	released.Kill()
	l.owner.Model.mu.Lock()
	defer l.owner.Model.mu.Unlock()
	l.folder.lockedBy = released
	return nil
}

func (f diskFS) Lock(ctx context.Context, dir string) (lock io.Closer, err error) {
	err = f.do(ctx, Lock, dir, func(m *Model) error {
		folder, err := m.mkdir(dir)
		if err == nil {
			folder.lockedBy, lock = f.Process, modelLock{f.Process, folder}
		}
		return err
	})
	return lock, err
}

func (f diskFS) LockState(ctx context.Context, dir string) storage.LockState {
	state := storage.LockHeld
	err := f.do(ctx, Stat, dir, func(m *Model) error {
		n, err := m.find(dir)
		if err != nil || n.lockedBy == nil || n.lockedBy.Machine != f.Machine {
			return fs.ErrNotExist
		}
		if n.lockedBy.killed.Load() {
			state = storage.LockReleased
		}
		return nil
	})
	if err != nil {
		return storage.LockUnknown
	}
	return state
}
