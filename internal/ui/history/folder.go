package history

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/hibana-go/hibana/internal/event/eventlog"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/ui/page"
	"github.com/hibana-go/hibana/internal/ui/rest"
	"github.com/hibana-go/hibana/internal/ui/status"
)

// maxLoaded is how many applications are held in memory; the one that was looked at longest ago makes room.
const maxLoaded = 5

// Folder is a folder of event logs. An application goes by the name of its file.
type Folder struct {
	fsys   storage.FS
	path   storage.Path
	limits status.Limits

	listing   sync.Mutex
	summaries map[string]summary

	mu     sync.Mutex
	loaded []*application // the latest last
}

// version tells whether a file has changed.
type version struct {
	size, modified int64
	identity       storage.Identity
}

func versionOf(file storage.Info) version {
	return version{file.Size, file.Modified.UnixNano(), file.Identity}
}

type summary struct {
	version version
	// size is how much of the log could be read, which on HDFS may be more than its version says.
	size int64
	app  status.Application
}

type application struct {
	id string

	mu     sync.Mutex
	store  *status.Store
	replay eventlog.Replay
	// version is that of the file when it was last read without an error.
	version version
}

// Open checks that dir is a folder. Logs are read when they are asked for.
func Open(ctx context.Context, stores *storage.Stores, dir string, limits status.Limits) (*Folder, error) {
	path, err := stores.Resolve(dir)
	if err != nil {
		return nil, err
	}
	fsys, err := stores.FS(ctx, path)
	if err != nil {
		return nil, err
	}
	switch info, err := fsys.Stat(ctx, path.Name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no folder %s", path)
	case err != nil:
		return nil, err
	case info.Kind != storage.Folder:
		return nil, fmt.Errorf("%s is not a folder; give the one that holds the event logs", path)
	}
	return &Folder{fsys: fsys, path: path, limits: limits}, nil
}

func (f *Folder) list(ctx context.Context) page.History {
	f.listing.Lock()
	defer f.listing.Unlock()
	files, err := f.fsys.List(ctx, f.path.Name)
	list := page.History{Folder: f.path.String(), Err: err}
	slices.SortFunc(files, func(a, b storage.Info) int { return strings.Compare(a.Name, b.Name) })
	summaries := map[string]summary{}
	for _, file := range files {
		id, ok := strings.CutSuffix(file.Name, eventlog.Extension)
		if !ok || file.Kind != storage.Regular || !validID(id) {
			continue
		}
		s, err := f.summarize(ctx, id, versionOf(file))
		if err != nil {
			list.Unreadable = append(list.Unreadable, page.Unreadable{File: file.Name, Err: err})
			continue
		}
		summaries[id], list.Applications = s, append(list.Applications, s.app)
	}
	f.summaries = summaries
	slices.SortStableFunc(list.Applications, func(a, b status.Application) int { return b.Start.Compare(a.Start) })
	return list
}

// mayGrowUnseen reports whether a log can gain events while its version stays the same. HDFS gives a file
// its size and time only when a block is full or the file is closed. An object never grows.
func (f *Folder) mayGrowUnseen(app status.Application) bool {
	_, isObject := f.fsys.(storage.ObjectStore)
	return !app.Ended() && !isObject
}

// summarize reads the two ends of a log, unless it is as it was at the last listing.
func (f *Folder) summarize(ctx context.Context, id string, v version) (summary, error) {
	last, known := f.summaries[id]
	known = known && last.version == v
	if known && !f.mayGrowUnseen(last.app) {
		return last, nil
	}
	log, err := f.open(ctx, id)
	if err != nil {
		return summary{}, err
	}
	defer log.Close()
	size, err := log.Seek(0, io.SeekEnd)
	if err != nil || known && size == last.size {
		return last, err
	}
	s, err := eventlog.Summarize(log, size)
	app := status.Application{
		ApplicationStart: s.ApplicationStart, Updated: s.Updated, Span: status.Span{Start: s.Start, Duration: s.Updated.Sub(s.Start)},
		Jobs: status.Counts{Succeeded: s.Jobs.Succeeded, Failed: s.Jobs.Failed, Killed: s.Jobs.Killed},
	}
	app.ID, app.Settings, app.Runtime = id, nil, nil
	if s.End != nil {
		app.End, app.Failure, app.Killed = s.Updated, s.End.Failure, s.End.Killed
	}
	return summary{v, size, app}, err
}

// validID keeps requests inside the folder.
func validID(id string) bool {
	return id != "" && !strings.HasPrefix(id, ".") && !strings.ContainsAny(id, "/\\\x00")
}

func (f *Folder) stat(ctx context.Context, id string) (name string, v version, err error) {
	missing := fmt.Errorf("application %q: %w", id, rest.ErrNotFound)
	if !validID(id) {
		return "", version{}, missing
	}
	name = f.path.Join(id + eventlog.Extension).Name
	info, err := f.fsys.Stat(ctx, name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Kind != storage.Regular {
		err = missing
	}
	return name, versionOf(info), err
}

func (f *Folder) open(ctx context.Context, id string) (storage.Reader, error) {
	name, _, err := f.stat(ctx, id)
	if err != nil {
		return nil, err
	}
	return f.fsys.Open(ctx, name)
}

// load brings an application up to date with its log, and says how many lines of that are damaged.
func (f *Folder) load(ctx context.Context, id string) (store *status.Store, damaged int, err error) {
	name, v, err := f.stat(ctx, id)
	if err != nil {
		return nil, 0, err
	}
	app := f.touch(id)
	app.mu.Lock()
	defer app.mu.Unlock()
	if v != app.version || f.mayGrowUnseen(app.store.Application()) {
		log, err := f.fsys.Open(ctx, name)
		if err != nil {
			return nil, 0, err
		}
		defer log.Close()
		if err := app.read(log, f.limits); err != nil {
			return nil, 0, fmt.Errorf("reading %s: %w", id+eventlog.Extension, err)
		}
		app.version = v
	}
	return app.store, app.replay.Damaged, nil
}

// read takes in what a log has gained, or all of it if it is another log than before.
func (a *application) read(log io.ReadSeeker, limits status.Limits) error {
	err := eventlog.ErrReplaced // a log that had ended can change in no other way
	if !a.store.Application().Ended() {
		err = a.replay.Continue(log, a.store)
	}
	if errors.Is(err, eventlog.ErrReplaced) {
		a.store, a.replay, a.version = status.New(limits, nil), eventlog.Replay{}, version{}
		err = a.replay.Continue(log, a.store)
	}
	a.store.MarkUnfinished()
	return err
}

func (f *Folder) touch(id string) *application {
	f.mu.Lock()
	defer f.mu.Unlock()
	app := &application{id: id, store: status.New(f.limits, nil)}
	if i := slices.IndexFunc(f.loaded, func(a *application) bool { return a.id == id }); i >= 0 {
		app = f.loaded[i]
		f.loaded = slices.Delete(f.loaded, i, i+1)
	} else if len(f.loaded) == maxLoaded {
		f.loaded = slices.Delete(f.loaded, 0, 1)
	}
	f.loaded = append(f.loaded, app)
	return app
}
