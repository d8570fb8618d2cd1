// Package application puts together the parts of a running program: its graph of RDDs, its driver with a backend for
// the master that the settings name, its files, and whatever watches it. It is what an rdd.Context stands for.
package application

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/data/shared"
	"github.com/hibana-go/hibana/internal/engine/driver"
	"github.com/hibana-go/hibana/internal/engine/driver/local"
	"github.com/hibana-go/hibana/internal/engine/driver/remote"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/engine/scheduler"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/sys/scratch"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui"
	"github.com/hibana-go/hibana/internal/ui/inspect"
)

// Application is safe for concurrent use.
type Application struct {
	// These do not change.
	Settings conf.Values
	Master   cluster.Master
	Stores   *storage.Stores
	Graph    *plan.Graph
	Driver   Driver
	Shared   *shared.Registry
	// Memory is the limit of each executor.
	Memory int64

	Checkpoints storage.Checkpoints

	id      string
	log     *slog.Logger
	limits  memory.Limits
	scratch scratch.Set
	monitor monitor
	files   files
	close   sync.Once
	// backend is nil until the executors have been asked for. The web UI may look at it before that.
	backend atomic.Value
}

// Driver is what runs an application's jobs: a [driver.Driver]. It and monitor are interfaces because Go compiles,
// in every program, the generic code of all the types that an Application's fields lead to.
type Driver interface {
	NewAction() task.ActionID
	Run(context.Context, driver.Job) ([][]byte, error)
	EndAction(task.ActionID)
	MapOutputs(task.ShuffleID) (outputs []task.MapOutput, version int)
	Abort(error)
	Err() error
	Emit(event.Event)
	EndedJobs() event.JobCounts
	FlushNotices()
}

// monitor is a [ui.Monitor] that has started.
type monitor interface {
	URLs() (public, owner string)
	Close()
}

// backend is what an application needs of a [driver.Backend] besides what its driver does.
type backend interface {
	Close(outcome error) error
}

// Start starts an application. ctx bounds only the start. The caller closes the application.
func Start(ctx context.Context, settings conf.Values, log *slog.Logger) (*Application, error) {
	master, err := cluster.ParseMaster(conf.Master.Get(settings))
	if err != nil {
		return nil, err
	}
	dir, err := scratch.NewSet(conf.LocalDir.Get(settings), log)
	if err != nil {
		return nil, err
	}
	a := &Application{
		Settings: settings, Master: master, Stores: storage.New(settings), scratch: dir,
		id: fmt.Sprintf("app-%s-%s", time.Now().UTC().Format("20060102150405"), strings.ToLower(rand.Text()[:8])),
	}
	a.Memory, a.limits = sizeExecutors(settings, master)
	monitor := new(ui.Monitor)
	err = monitor.Start(ctx, ui.Application{ID: a.id, Settings: settings, Stores: a.Stores, Log: log, Inspect: a.inspect})
	a.monitor, a.log, a.Stores.Log = monitor, monitor.Log, monitor.Log
	for _, warning := range settings.Warnings() {
		a.log.Warn(warning)
	}
	cfg := a.driverConfig(ctx)
	if err == nil && monitor.Listens() {
		cfg.Listener, cfg.ShowAccumulators = monitor, monitor.Records()
	}
	d := driver.New(cfg)
	a.Driver, a.Shared, a.Graph = d, d.Shared, plan.NewGraph(d)
	if err == nil {
		a.Driver.Emit(&event.ApplicationStart{ID: a.id, Name: a.name(), Master: conf.Master.Get(settings), Settings: settings.Given()})
		err = a.addConfiguredFiles(ctx)
	}
	if err == nil {
		err = startExecutors(ctx, a, d)
	}
	if err != nil {
		return nil, errors.Join(err, a.Close(err))
	}
	return a, nil
}

func (a *Application) name() string {
	return cmp.Or(conf.AppName.Get(a.Settings), filepath.Base(os.Args[0]))
}

func (a *Application) driverConfig(ctx context.Context) driver.Config {
	cfg := driver.Config{
		Scheduler: scheduler.NewConfig(a.Settings), Log: a.log,
		MaxResultSize: conf.MaxResultSize.Get(a.Settings), MaxWaitingResults: min(32<<20, a.Memory/16),
	}
	if a.Master.Kind == cluster.Local {
		cfg.Scheduler.MaxTaskFailures = cmp.Or(a.Master.MaxFailures, conf.TaskMaxFailures.Get(a.Settings), 1)
		cfg.Scheduler.ProcessWait, cfg.Scheduler.NodeWait = 0, 0
		cfg.Scheduler.WholePartitions = local.CopierOf(ctx) != nil
	}
	return cfg
}

func startExecutors(ctx context.Context, a *Application, d *driver.Driver) error {
	if a.Master.Kind == cluster.Local {
		cfg := executor.Config{Memory: a.Memory, Limits: a.limits, Dirs: a.scratch.Paths(), Settings: a.Settings, Log: a.log, Stores: a.Stores}
		a.backend.Store(local.Start(ctx, d, cfg, a.Master.Cores, a.files.localPath))
		return nil
	}
	publicURL, _ := a.monitor.URLs()
	started, err := remote.Start(ctx, d, remote.Config{
		Master: a.Master, Limits: a.limits, File: a.files.original,
		Application: cluster.Application{
			ID: a.id, Name: a.name(), Cores: conf.ExecutorCores.Get(a.Settings), Memory: a.Memory, UIURL: publicURL, Settings: a.Settings, Log: a.log,
			EndedJobs: a.Driver.EndedJobs,
		},
	})
	if started != nil {
		a.backend.Store(started)
	}
	return err
}

// Log returns the application's log.
func (a *Application) Log() *slog.Logger { return a.log }

// UIURL returns the web UI's address with the token that opens logs and profiles, or "" if there is no web UI.
func (a *Application) UIURL() string {
	_, owner := a.monitor.URLs()
	return owner
}

func (a *Application) inspect(ctx context.Context, id task.ExecutorID, r inspect.Request) ([]byte, error) {
	if b, ok := a.backend.Load().(*remote.Backend); ok {
		return b.Inspect(ctx, id, r)
	}
	return nil, fmt.Errorf("executor %s cannot be reached", id)
}

// Close fails the running jobs, stops the executors and removes every scratch file and checkpoint.
// outcome is how the application ended: nil for success. Later calls do nothing.
func (a *Application) Close(outcome error) (err error) {
	a.close.Do(func() {
		outcome = trueOutcome(outcome, a.Driver.Err())
		a.Driver.Abort(driver.ErrClosed)
		err = a.Checkpoints.Close()
		if b, started := a.backend.Load().(backend); started {
			err = errors.Join(err, b.Close(outcome))
		}
		a.Driver.FlushNotices()
		a.Driver.Emit(&event.ApplicationEnd{Failure: driver.FailureOf(outcome), Killed: cluster.WasKilled(outcome), Jobs: new(a.Driver.EndedJobs())})
		a.monitor.Close()
		err = errors.Join(err, a.Stores.Close(), a.scratch.Close())
	})
	return err
}

// trueOutcome adds what aborted the driver, if anything did, to the outcome that the program reports.
// An application that was killed, or could get no executors, has not succeeded even if its program returns no error.
func trueOutcome(reported, aborted error) error {
	if reported != nil && cluster.WasKilled(aborted) && !cluster.WasKilled(reported) {
		return fmt.Errorf("%w: %w", aborted, reported)
	}
	return cmp.Or(reported, aborted)
}
