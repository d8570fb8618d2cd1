// Package service is an executor in a process of its own: it carries out its driver's orders, serves
// its peers, and exits when it loses the driver or its parent.
package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/data/block"
	"github.com/hibana-go/hibana/internal/data/closure"
	"github.com/hibana-go/hibana/internal/data/exchange"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/data/parcel"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/executor/control"
	"github.com/hibana-go/hibana/internal/rpc"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/sys/logfile"
	"github.com/hibana-go/hibana/internal/sys/printable"
	"github.com/hibana-go/hibana/internal/sys/scratch"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/inspect"
)

const (
	// firstPatience applies until the driver has sent the settings.
	firstPatience = time.Minute
	// stopGrace lets killed tasks run their defers.
	stopGrace = time.Second
)

var called atomic.Bool

// Enabled reports whether this program calls [ServeIfLaunched], and so can be its own executor.
func Enabled() bool { return called.Load() }

// ServeIfLaunched never returns if a cluster manager started this process as an executor.
func ServeIfLaunched() {
	called.Store(true)
	launch, err := cluster.LaunchFromEnv()
	if err == nil && launch == nil {
		return
	}
	interrupted, _ := signal.NotifyContext(context.Background(), os.Interrupt)
	terminated, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	if err == nil {
		err = serveProcess(interrupted, terminated, *launch)
	}
	if interrupted.Err() != nil || terminated.Err() != nil {
		os.Exit(cluster.ExitTerminated)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "hibana executor: %s\n", printable.Text(err.Error()))
		os.Exit(1)
	}
	syscall.Exit(0) // not os.Exit, which a test binary may forbid, or use to write the coverage of no test
}

// serveProcess stops at once when ctx ends. When terminated does, it first hands its work to its peers.
func serveProcess(ctx, terminated context.Context, launch cluster.Launch) error {
	// A program that a task starts is not an executor, even if it is built on Hibana.
	if err := os.Unsetenv(cluster.LaunchEnv); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if launch.Lifeline {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin) // an error is an end too
			stop()
		}()
	}
	if err := serve(ctx, terminated, launch); ctx.Err() == nil && !errors.Is(err, io.EOF) && !errors.Is(err, syscall.ECONNRESET) {
		return err
	}
	return nil
}

// service is the state of an executor process.
type service struct {
	ctx      context.Context // ends when the process begins to stop
	dir      string
	log      *slog.Logger
	stores   *storage.Stores
	driver   control.Driver
	link     *control.ExecutorLink
	executor *executor.Executor
	peers    *exchange.Peers
	parcels  *parcel.Store
	files    files
	replicas *replicas
	process  inspect.Process

	// These belong to the goroutine that carries out orders.
	stages      map[task.StageID]stage
	directories map[task.ShuffleID]*shuffle.Directory
	arriving    []task.MapOutput // the pieces so far of the next directory
	broadcasts  broadcasts
	hooks       []closure.Hook
}

func serve(ctx, terminated context.Context, launch cluster.Launch) (err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	disarm := context.AfterFunc(terminated, func() { stop(context.Cause(terminated)) }) // until it has joined, it has nothing to hand over
	go closure.Check()                                                                  //nolint:errcheck // only to have it done by the first plan, which reports the error
	key, err := rpc.ReadKeyFile(launch.KeyFile)
	if err != nil {
		return err
	}
	client, err := rpc.NewClient(key)
	if err != nil {
		return err
	}
	driver := control.Driver{Client: client, Address: launch.Driver, Patience: firstPatience}
	settings, app, err := register(ctx, driver)
	if err != nil {
		return fmt.Errorf("registering at %s: %w", launch.Driver, err)
	}
	driver.Patience = conf.NetworkTimeout.Get(settings)
	memory.LimitProcess(app.Memory)
	limitStack(app.Memory)
	if launch.LogDir != "" {
		go logfile.RotateOwnOutput(ctx, launch.LogDir, logfile.PolicyOf(settings))
	}

	server, err := rpc.Listen(key, launch.Host, launch.Port, nil)
	if err != nil {
		return fmt.Errorf("opening a port for other executors: %w", err)
	}
	defer server.Close()
	dirs, err := scratch.NewSet(append([]string{launch.Scratch}, launch.MoreScratch...), slog.Default())
	if err != nil {
		return err
	}
	defer dirs.Close() // the manager may be gone too

	s := newService(ctx, driver, launch, settings, app, server.Address(), dirs.Paths())
	defer s.stores.Close()
	member := control.Member{ID: launch.ID, Host: cmp.Or(launch.Host, rpc.Loopback), Address: server.Address(), Cores: launch.Cores}
	if s.link, err = control.Join(ctx, driver, member, settings); err != nil {
		return fmt.Errorf("joining the driver at %s: %w", launch.Driver, err)
	}
	server.Serve(s.routes())
	if conf.Decommission.Get(settings) && disarm() {
		// It works on until the driver closes the link. Further signals change nothing.
		defer context.AfterFunc(terminated, func() { s.link.Send(control.Leaving{}) })()
	}
	go func() { stop(fmt.Errorf("lost the driver: %w", s.link.Receive(s.carryOut))) }()

	<-ctx.Done()
	s.link.Close() // first, or the driver would take the killed tasks for failures
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	s.executor.Stop(grace)
	return context.Cause(ctx)
}

func register(ctx context.Context, driver control.Driver) (settings conf.Values, app control.Application, _ error) {
	fingerprint, err := control.Fingerprint()
	if err != nil {
		return settings, app, err
	}
	app, err = control.Register.Ask(ctx, driver, fingerprint)
	if err == nil {
		settings, err = conf.Parse(app.Settings)
	}
	return settings, app, err
}

func newService(ctx context.Context, driver control.Driver, launch cluster.Launch, settings conf.Values, app control.Application, address string, dirs []string) *service {
	s := &service{
		ctx: ctx, dir: dirs[0], driver: driver, stores: storage.New(settings),
		stages: map[task.StageID]stage{}, directories: map[task.ShuffleID]*shuffle.Directory{}, broadcasts: broadcasts{},
		parcels: &parcel.Store{
			Client: driver.Client, Driver: driver.Address, Self: address, Dir: dirs[0],
			PeerPatience: driver.Patience / 8, DriverPatience: driver.Patience,
		},
	}
	s.log = s.process.Tee(slog.Default()).With("executor", launch.ID)
	s.executor = executor.New(executor.Config{
		ID: launch.ID, Memory: app.Memory, Limits: app.Limits, Dirs: dirs, Settings: settings, Log: s.log, Stores: s.stores, Remote: s,
		Done:    s.report,
		Evicted: func(b block.Status) { s.link.Send(control.Evicted{Block: b}) },
		Notify:  func(n task.Notice) { s.link.Send(control.Noticed{Notice: n}) }, HasOwnLog: hasOwnLog(settings),
		Stuck: s.reportStuck(launch.Cores, settings),
	})
	s.stores.FetchSpooled = s.File
	s.peers = &exchange.Peers{
		Client: driver.Client, Self: launch.ID, Local: s.executor.Shuffles, Patience: driver.Patience,
		Retries: conf.FetchRetries.Get(settings), RetryWait: conf.FetchRetryWait.Get(settings),
		MaxInFlight:      min(conf.MaxSizeInFlight.Get(settings), app.Memory/8/int64(max(launch.Cores/conf.TaskCPUs.Get(settings), 1))),
		MaxInFlightTotal: app.Memory / 8, Codec: shuffle.CompressionOf(settings).Output,
	}
	if conf.ForceChoices.Get(settings) {
		s.peers.CompressNearby, s.peers.PageSize, s.peers.MaxInFlight = true, 16<<10, 8<<10
	}
	s.replicas = newReplicas(s)
	s.hooks = []closure.Hook{control.Broadcasts.Bind(s.bindBroadcast), control.Accumulators.Bind(bindAccumulator)}
	return s
}

func (s *service) routes() http.Handler {
	mux := http.NewServeMux()
	exchange.ServeShuffles(mux, s.executor.Shuffles)
	exchange.ServeBlocks(mux, s.executor.Blocks)
	s.parcels.Register(mux)
	mux.Handle("GET "+control.InspectPath, &s.process)
	return mux
}
