package ui

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"time"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/event/eventlog"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/ui/access"
	"github.com/hibana-go/hibana/internal/ui/inspect"
	"github.com/hibana-go/hibana/internal/ui/page"
	"github.com/hibana-go/hibana/internal/ui/progress"
	"github.com/hibana-go/hibana/internal/ui/rest"
	"github.com/hibana-go/hibana/internal/ui/status"
)

// Application is what a [Monitor] needs of a driver.
type Application struct {
	ID       string
	Settings conf.Values
	Stores   *storage.Stores
	Log      *slog.Logger
	// Inspect reaches the executors in other processes.
	Inspect inspect.Func
}

// Monitor is an [event.Listener] that feeds whatever the settings ask for. The zero value does nothing.
type Monitor struct {
	// Log replaces the application's: it makes room among the bars, and is shown in the web UI.
	Log *slog.Logger

	settings conf.Values
	bars     *progress.Bars
	summary  *summary
	// recorders are the listeners that keep events.
	recorders []event.Listener
	eventLog  *eventlog.Writer
	server    *access.Server
	watchers  page.Watchers
}

// Start opens the event log and the web UI's port. The caller closes the monitor even if it fails.
func (m *Monitor) Start(ctx context.Context, app Application) error {
	m.settings, m.Log = app.Settings, app.Log
	if terminal := progress.Stderr(); terminal != nil && conf.ShowProgress.Get(app.Settings) {
		m.bars = progress.New(terminal)
		m.Log = m.bars.Around(m.Log)
	}
	if isSubmitted(app.Settings) && conf.ShowSummary.Get(app.Settings) {
		m.summary = newSummary()
		m.Log = m.summary.counting(m.Log)
	}
	if conf.UIEnabled.Get(app.Settings) {
		if err := m.serve(app); err != nil {
			return err
		}
	}
	if dir := conf.EventLogDir.Get(app.Settings); dir != "" && conf.EventLogEnabled.Get(app.Settings) {
		log, err := eventlog.Create(ctx, app.Stores, dir, app.ID, func(err error) {
			m.Log.Warn("the event log ends early", "dir", dir, "error", err)
		})
		if err != nil {
			return fmt.Errorf("starting the event log (%s): %w", conf.EventLogDir.Name, err)
		}
		m.eventLog, m.recorders = log, append(m.recorders, log)
	}
	return nil
}

// isSubmitted reports whether `hibana submit` started this driver. Nothing else runs one in cluster mode.
func isSubmitted(settings conf.Values) bool {
	return os.Getenv(conf.SubmittedEnv) != "" || conf.DeployMode.Get(settings) == "cluster"
}

func (m *Monitor) serve(app Application) (err error) {
	processes, store := &inspector{executors: app.Inspect}, status.New(status.LimitsFrom(app.Settings), time.Now)
	mux := http.NewServeMux()
	page.Application{Store: store, Inspect: processes.take, Watchers: &m.watchers}.Register(mux)
	rest.Register(mux, rest.Live(store, processes.take))
	mux.Handle("/metrics", rest.Metrics(store))
	if m.server, err = access.Serve(access.OptionsFrom(app.Settings), mux); err != nil {
		return err
	}
	m.Log.Info("web UI", "url", m.server.OwnerURL())
	m.Log, m.recorders = processes.driver.Tee(m.Log), append(m.recorders, store)
	return nil
}

// Listens reports whether events are of any use.
func (m *Monitor) Listens() bool { return m.bars != nil || m.summary != nil || m.Records() }

// Records reports whether events are kept, so that their details are of use too.
func (m *Monitor) Records() bool { return len(m.recorders) > 0 }

// Handle implements [event.Listener].
func (m *Monitor) Handle(at time.Time, e event.Event) {
	if start, ok := e.(*event.ApplicationStart); ok && m.Records() {
		e = introduce(*start, m.settings)
	}
	if m.bars != nil {
		m.bars.Handle(at, e)
	}
	if m.summary != nil {
		m.summary.Handle(at, e)
	}
	for _, r := range m.recorders {
		r.Handle(at, e)
	}
}

// URLs returns the web UI's address that is fit to publish, and the one that also opens logs and profiles.
// Both are empty if there is no web UI.
func (m *Monitor) URLs() (public, owner string) {
	if m.server == nil {
		return "", ""
	}
	return m.server.URL(), m.server.OwnerURL()
}

// Close finishes the event log, lets open pages fetch the final state, frees the port and prints the summary.
// No event may follow.
func (m *Monitor) Close() {
	if m.eventLog != nil {
		m.eventLog.Close()
	}
	if m.server != nil {
		m.watchers.Await()
		_ = m.server.Close() // a port that will not close is no reason to fail the application
	}
	if m.summary != nil && !m.summary.start.IsZero() {
		fmt.Fprintln(os.Stderr, "hibana:", m.summary)
	}
}
