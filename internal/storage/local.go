package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"
)

// Local is the machine's own file system. It follows symbolic links.
type Local struct{}

// Stat implements [FS].
func (Local) Stat(_ context.Context, name string) (Info, error) { return statLocal(osName(name)) }

func statLocal(name string) (Info, error) {
	stat, err := os.Stat(name)
	if err != nil {
		return Info{}, err
	}
	info := Info{Name: stat.Name(), Modified: stat.ModTime()}
	switch {
	case stat.IsDir():
		info.Kind = Folder
	case !stat.Mode().IsRegular(), stat.Size() == 0 && hasContent(name):
		info.Kind = Stream
	default:
		info = describeRegular(stat)
	}
	return info, nil
}

func describeRegular(stat fs.FileInfo) Info {
	inode, device := inodeOf(stat)
	return Info{Name: stat.Name(), Size: stat.Size(), Modified: stat.ModTime(), Identity: Identity{ID: inode, Machine: thisMachine(), Device: device}}
}

// thisMachine returns a number that the processes of one machine share. Clones of a virtual machine may have
// the same host name, so it includes the id that Linux draws at boot.
var thisMachine = sync.OnceValue(func() uint64 {
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return xxh3.HashString(host + string(boot))
})

// hasContent finds out files like those of /proc, which claim to be empty.
func hasContent(name string) bool {
	f, err := os.Open(name)
	if err != nil {
		return false
	}
	defer f.Close()
	if n, _ := f.Read(make([]byte, 1)); n == 0 {
		return false
	}
	stat, err := f.Stat()
	return err == nil && stat.Size() == 0
}

// List implements [FS].
func (Local) List(ctx context.Context, dir string) ([]Info, error) {
	dir = osName(dir)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	infos := make([]Info, len(entries))
	err = inStripes(ctx, len(entries), func(i int) (err error) {
		infos[i], err = statLocal(filepath.Join(dir, entries[i].Name()))
		switch {
		case err == nil:
		case entries[i].Type()&fs.ModeSymlink != 0: // a broken link is an error only if someone wants it
			infos[i] = Info{Name: entries[i].Name(), Kind: Stream}
		case !errors.Is(err, fs.ErrNotExist):
			return err
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(infos, func(gone Info) bool { return gone.Name == "" }), nil
}

// Open implements [FS].
func (Local) Open(_ context.Context, name string) (Reader, error) {
	f, err := openUnpolled(osName(name))
	if err != nil {
		return nil, err
	}
	return localReader{f}, nil
}

type localReader struct{ *os.File }

// Describe implements [Describer].
func (r localReader) Describe() (Info, error) {
	stat, err := r.Stat()
	if err != nil {
		return Info{}, err
	}
	return describeRegular(stat), nil
}

// Create implements [FS].
func (Local) Create(_ context.Context, name string) (io.WriteCloser, error) {
	name = osName(name)
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return nil, err
	}
	f, err := os.Create(name)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Mkdir implements [FS].
func (Local) Mkdir(_ context.Context, name string) error { return os.MkdirAll(osName(name), 0o777) }

// Rename implements [FS].
func (Local) Rename(_ context.Context, from, to string) error {
	return os.Rename(osName(from), osName(to))
}

// Remove implements [FS].
func (Local) Remove(_ context.Context, name string) error { return os.RemoveAll(osName(name)) }

// Exchange implements [Exchanger]. A link to the folder stays one, and the folder keeps its permissions.
func (Local) Exchange(_ context.Context, folder, replacement string) error {
	folder, err := filepath.EvalSymlinks(osName(folder))
	if err != nil {
		return err
	}
	stat, err := os.Stat(folder)
	if err != nil {
		return err
	}
	if err := os.Chmod(osName(replacement), stat.Mode()); err != nil {
		return err
	}
	return exchange(folder, osName(replacement))
}
