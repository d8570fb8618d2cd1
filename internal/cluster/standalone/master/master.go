// Package master is the daemon that shares a standalone cluster's workers among applications.
//
// Every event changes the state under one lock, and is followed by the same two steps: reconcile compares
// what should run with what does, and schedule hands out what is free. A restart needs nothing more.
package master

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hibana-go/hibana/internal/cluster/standalone/blob"
	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
	"github.com/hibana-go/hibana/internal/cluster/standalone/workdir"
	"github.com/hibana-go/hibana/internal/rpc"
)

// Defaults of [Config].
const (
	DefaultTimeout = time.Minute
	DefaultRetain  = 7 * 24 * time.Hour
)

// Config configures a master.
type Config struct {
	Key  rpc.Key
	Host string
	Port int
	// Dir keeps programs and the records of submissions and applications. Empty means a folder for the port in the user's cache.
	Dir string
	// Timeout is how long a worker or driver may be silent, or take to return after the master restarts.
	Timeout time.Duration
	// Retain is how long an unused program is kept.
	Retain time.Duration
	// DefaultCores limits an application that sets no limit of its own. Zero is no limit.
	DefaultCores int
	Log          *slog.Logger
}

// Master is a running master.
type Master struct {
	config  Config
	log     *slog.Logger
	url     string
	server  *rpc.Server
	client  *rpc.Client
	dir     *workdir.Dir
	blobs   blob.Store
	started time.Time
	stop    context.CancelFunc
	ticking sync.WaitGroup

	mu           sync.Mutex
	workers      []*worker // these three in order of arrival
	applications []*application
	submissions  []*submission
	// recovering is set until workers and drivers have had the time to return after a start.
	recovering bool
	// unsaved is set while the record of workers and submissions is out of date.
	unsaved bool
	closed  bool
}

// Start returns a master that is listening.
func Start(config Config) (_ *Master, err error) {
	config.Timeout, config.Retain = cmp.Or(config.Timeout, DefaultTimeout), cmp.Or(config.Retain, DefaultRetain)
	m := &Master{config: config, log: config.Log, started: time.Now(), recovering: true}
	if m.client, err = rpc.NewClient(config.Key); err != nil {
		return nil, err
	}
	if m.server, err = rpc.Listen(config.Key, config.Host, config.Port, m.log); err != nil {
		return nil, err
	}
	m.url = "hibana://" + m.server.Address()
	if m.dir, err = workdir.Claim(config.Dir, "master", m.server.Port()); err != nil {
		return nil, errors.Join(err, m.server.Close())
	}
	if m.blobs, err = blob.Open(filepath.Join(m.dir.Path, "hibana-uploads")); err == nil {
		err = m.load()
	}
	if err != nil {
		return nil, errors.Join(err, m.server.Close(), m.dir.Close())
	}

	mux := http.NewServeMux()
	mux.Handle(wire.NewMasterHandler(service{m}, rpc.HandlerOptions(wire.MaxMessage)))
	mux.HandleFunc("GET "+wire.BlobRoute, m.getBlob)
	mux.HandleFunc("PUT "+wire.BlobRoute, m.putBlob)
	mux.HandleFunc("GET "+wire.LogRoute, m.getLog)
	m.server.Serve(mux)

	var ctx context.Context
	ctx, m.stop = context.WithCancel(context.Background())
	m.ticking.Go(func() { m.keepTime(ctx) })
	m.ticking.Go(func() { workdir.Tidy(ctx, config.Retain, m.log, m.expireBlobs) })
	return m, nil
}

// URL returns the master URL to give to workers and applications.
func (m *Master) URL() string { return m.url }

// Dir returns the folder that the master keeps its files in.
func (m *Master) Dir() string { return m.dir.Path }

// Close leaves executors and drivers running, for the next master to pick up.
func (m *Master) Close() error {
	m.mu.Lock()
	m.closed = true
	err := m.saveApplications()
	m.mu.Unlock()
	m.stop()
	m.ticking.Wait()
	m.client.Close()
	return errors.Join(err, m.server.Close(), m.dir.Close())
}

var errClosed = errors.New("the master is shutting down")

// change applies an event and all that follows from it. Peers hear of it only after it is saved.
func (m *Master) change(event func() error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return errClosed
	}
	err := event()
	m.reconcile()
	m.schedule()
	m.forget()
	if err := m.save(); err != nil {
		m.log.Error("a restart now would lose submissions", "err", err)
	}
	if err := m.saveApplications(); err != nil {
		m.log.Error("a restart now would forget applications", "err", err)
	}
	return err
}

// do is change for an event that cannot fail.
func (m *Master) do(event func()) {
	_ = m.change(func() error {
		event()
		return nil
	})
}

// wakeAfter has the master look at its state again, when a back-off is over.
func (m *Master) wakeAfter(delay time.Duration) { time.AfterFunc(delay, func() { m.do(func() {}) }) }

// pings is how many a peer may leave unanswered. Counting them, not the time, keeps a master that was
// itself paused from declaring everyone lost.
const pings = 4

func (m *Master) keepTime(ctx context.Context) {
	ticker := time.NewTicker(m.config.Timeout / pings)
	defer ticker.Stop()
	silence := fmt.Sprintf("was silent for %s", m.config.Timeout)
	for tick := 1; ; tick++ {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		m.do(func() {
			m.recovering = tick < pings
			for _, w := range m.workers {
				if w.expected && !m.recovering || w.link != nil && !w.link.ping() {
					m.loseWorker(w, silence)
				}
			}
			for _, a := range m.applications {
				if a.link != nil && !a.link.ping() {
					m.loseDriver(a, silence)
				} else if a.expected && !m.recovering {
					m.endApplication(a, wire.State_STATE_UNKNOWN, "its driver did not return after the master restarted")
				}
			}
		})
	}
}

// find returns the first item that matches, or nil.
func find[T any](items []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}
