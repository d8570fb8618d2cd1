package history

import (
	"context"
	"errors"
	"fmt"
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

type summary struct {
	size int64
	app  status.Application
}

type application struct {
	id string

	mu     sync.Mutex
	store  *status.Store
	replay eventlog.Replay
	size   int64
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
		s, known := f.summaries[id]
		if !known || s.size != file.Size {
			if s, err = f.summarize(ctx, id, file.Size); err != nil {
				list.Unreadable = append(list.Unreadable, page.Unreadable{File: file.Name, Err: err})
				continue
			}
		}
		summaries[id], list.Applications = s, append(list.Applications, s.app)
	}
	f.summaries = summaries
	slices.SortStableFunc(list.Applications, func(a, b status.Application) int { return b.Start.Compare(a.Start) })
	return list
}

func (f *Folder) summarize(ctx context.Context, id string, size int64) (summary, error) {
	log, err := f.open(ctx, id)
	if err != nil {
		return summary{}, err
	}
	defer log.Close()
	s, err := eventlog.Summarize(log, size)
	app := status.Application{ApplicationStart: s.ApplicationStart, Updated: s.Updated, Span: status.Span{Start: s.Start, Duration: s.Updated.Sub(s.Start)}}
	app.ID, app.Settings, app.Runtime = id, nil, nil
	if s.End != nil {
		app.End, app.Failure = s.Updated, s.End.Failure
	}
	return summary{size, app}, err
}

// validID keeps requests inside the folder.
func validID(id string) bool {
	return id != "" && !strings.HasPrefix(id, ".") && !strings.ContainsAny(id, "/\\\x00")
}

func (f *Folder) stat(ctx context.Context, id string) (name string, size int64, err error) {
	missing := fmt.Errorf("application %q: %w", id, rest.ErrNotFound)
	if !validID(id) {
		return "", 0, missing
	}
	name = f.path.Join(id + eventlog.Extension).Name
	info, err := f.fsys.Stat(ctx, name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Kind != storage.Regular {
		err = missing
	}
	return name, info.Size, err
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
	name, size, err := f.stat(ctx, id)
	if err != nil {
		return nil, 0, err
	}
	app := f.touch(id)
	app.mu.Lock()
	defer app.mu.Unlock()
	if app.store == nil || size != app.size && (size < app.size || app.store.Application().Ended()) { // the file was replaced
		app.store, app.replay, app.size = status.New(f.limits, nil), eventlog.Replay{}, -1
	}
	if size != app.size {
		log, err := f.fsys.Open(ctx, name)
		if err != nil {
			return nil, 0, err
		}
		defer log.Close()
		if err := app.replay.Continue(log, app.store); err != nil {
			return nil, 0, fmt.Errorf("reading %s: %w", id+eventlog.Extension, err)
		}
		app.size = size
	}
	return app.store, app.replay.Damaged, nil
}

func (f *Folder) touch(id string) *application {
	f.mu.Lock()
	defer f.mu.Unlock()
	app := &application{id: id}
	if i := slices.IndexFunc(f.loaded, func(a *application) bool { return a.id == id }); i >= 0 {
		app = f.loaded[i]
		f.loaded = slices.Delete(f.loaded, i, i+1)
	} else if len(f.loaded) == maxLoaded {
		f.loaded = slices.Delete(f.loaded, 0, 1)
	}
	f.loaded = append(f.loaded, app)
	return app
}
