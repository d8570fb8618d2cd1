package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/sys/scratch"
	"github.com/hibana-go/hibana/internal/task"
)

// Opener connects to the file system at an authority, which may be empty. The result outlives ctx.
type Opener func(ctx context.Context, settings conf.Values, authority string) (FS, error)

var (
	openers = map[string]Opener{
		localScheme: func(context.Context, conf.Values, string) (FS, error) { return Local{}, nil },
	}
	defaultFolder = func(conf.Values) (string, error) { return "", nil }
	homes         = map[string]func(conf.Values) string{}
	export        = func(conf.Values) map[string]string { return nil }
	cloudSchemes  = []string{"s3", "s3a", "gs", "azblob", "abfs", "abfss", "wasb", "wasbs"}
)

// Register makes a scheme available. Call it from an init function.
func Register(scheme string, open Opener) { openers[scheme] = open }

// RegisterDefault sets how paths without a scheme are resolved. Call it from an init function.
// folder returns the URL of the working folder, such as hdfs://main/user/ada, or "" for the local one.
func RegisterDefault(folder func(conf.Values) (string, error)) { defaultFolder = folder }

// RegisterHome sets how the user's home folder is found under a scheme, so that no save overwrites it.
// Call it from an init function.
func RegisterHome(scheme string, home func(conf.Values) string) { homes[scheme] = home }

// RegisterExport sets how a driver passes what its machine's files say about file systems to its executors,
// as more settings. Call it from an init function.
func RegisterExport(settings func(conf.Values) map[string]string) { export = settings }

// ExecutorSettings returns the settings that were given, and those that executors need to reach the same file systems.
func ExecutorSettings(settings conf.Values) map[string]string {
	all := map[string]string{}
	maps.Copy(all, export(settings))
	maps.Copy(all, settings.Given())
	return all
}

// Stores is the file systems of one process of an application, each opened at its first use.
type Stores struct {
	// FetchSpooled returns a local copy of the driver's [File.Spooled]. It is nil in the driver's process.
	FetchSpooled func(ctx context.Context, name string) (string, error)
	// Log receives warnings. If it is nil, the default logger does.
	Log *slog.Logger

	settings conf.Values

	mu      sync.Mutex
	open    map[Path]FS     // by root
	leases  map[Path]*lease // by folder
	scratch scratch.Set     // made at its first use
}

// New returns the file systems that settings configure. It does no I/O.
func New(settings conf.Values) *Stores {
	return &Stores{settings: settings, open: map[Path]FS{}, leases: map[Path]*lease{}}
}

func (s *Stores) logger() *slog.Logger { return cmp.Or(s.Log, slog.Default()) }

// keep holds the lease of a save under way until take is called, or Close.
func (s *Stores) keep(l *lease) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leases[l.dir] = l
}

// take returns the lease on a staging folder, or nil if the save has ended.
func (s *Stores) take(staging Path) *lease {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.leases[staging]
	delete(s.leases, staging)
	return l
}

// Resolve makes a user's path absolute. It belongs on the driver, whose working folder counts.
func (s *Stores) Resolve(name string) (Path, error) {
	if name == "" {
		return Path{}, errors.New("the path is empty")
	}
	if p, ok := parseURL(name); ok {
		if p.IsLocal() {
			if p.Authority != "" && p.Authority != "localhost" {
				return Path{}, fmt.Errorf("%s names the host %q; write a local path as file:///absolute/path", name, p.Authority)
			}
			p.Authority = ""
		}
		return p, nil
	}
	folder, err := defaultFolder(s.settings)
	if err != nil {
		return Path{}, err
	}
	base, ok := parseURL(folder)
	if !ok || base.IsLocal() {
		return LocalPath(name)
	}
	if path.IsAbs(name) {
		base.Name = "/"
	}
	return base.Join(name), nil
}

// FS returns the file system that holds p.
func (s *Stores) FS(ctx context.Context, p Path) (FS, error) {
	p.Name = "/"
	s.mu.Lock()
	fsys, ok := s.open[p]
	s.mu.Unlock()
	if ok {
		return fsys, nil
	}
	open, ok := openers[p.Scheme]
	if !ok {
		return nil, task.Permanent(unknownScheme(p.Scheme))
	}
	// Connect outside the lock: a store that hangs must not hold up the others.
	fsys, err := open(ctx, s.settings, p.Authority)
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", p, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if first, ok := s.open[p]; ok {
		return first, closeFS(fsys)
	}
	s.open[p] = fsys
	return fsys, nil
}

// Mount makes fsys the file system that holds p. Tests use it to make I/O fail.
func (s *Stores) Mount(p Path, fsys FS) {
	p.Name = "/"
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open[p] = fsys
}

// Open opens a file as it is stored.
func (s *Stores) Open(ctx context.Context, p Path) (Reader, error) {
	fsys, err := s.FS(ctx, p)
	if err != nil {
		return nil, err
	}
	return fsys.Open(ctx, p.Name)
}

// Create makes or replaces a file, and makes its parents.
func (s *Stores) Create(ctx context.Context, p Path) (io.WriteCloser, error) {
	fsys, err := s.FS(ctx, p)
	if err != nil {
		return nil, err
	}
	return fsys.Create(ctx, p.Name)
}

// Close aborts the saves that have not begun to commit, closes every file system that was opened, and removes the scratch files.
func (s *Stores) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	for _, l := range s.leases {
		err = errors.Join(err, l.remove(context.Background()))
	}
	clear(s.leases)
	for _, fsys := range s.open {
		err = errors.Join(err, closeFS(fsys))
	}
	clear(s.open)
	if s.scratch != nil {
		err = errors.Join(err, s.scratch.Close())
	}
	return err
}

func closeFS(fsys FS) error {
	if c, ok := fsys.(io.Closer); ok {
		return c.Close()
	}
	return nil
}

func unknownScheme(scheme string) error {
	if slices.Contains(cloudSchemes, scheme) {
		return fmt.Errorf(`%s:// paths need this line in the program: import _ "github.com/hibana-go/hibana/cloud"`, scheme)
	}
	return fmt.Errorf("unknown file system %s://; this program has %s", scheme, strings.Join(slices.Sorted(maps.Keys(openers)), ", "))
}
