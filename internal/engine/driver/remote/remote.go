// Package remote is the backend of a cluster: executors in processes of their own, which a cluster manager starts.
// It sends them orders, passes their reports to the driver, and serves them broadcasts and files.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/hibana-go/hibana/internal/cluster"
	localcluster "github.com/hibana-go/hibana/internal/cluster/local"
	"github.com/hibana-go/hibana/internal/cluster/managers"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/data/closure"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/engine/driver"
	"github.com/hibana-go/hibana/internal/engine/driver/allocation"
	"github.com/hibana-go/hibana/internal/engine/driver/membership"
	"github.com/hibana-go/hibana/internal/engine/executor/control"
	"github.com/hibana-go/hibana/internal/engine/executor/service"
	"github.com/hibana-go/hibana/internal/rpc"
	"github.com/hibana-go/hibana/internal/task"
)

// Config is what a backend is made from.
type Config struct {
	Master cluster.Master
	// Application is what the manager is told. The backend fills in the program, its own address and the key.
	Application cluster.Application
	Limits      memory.Limits
	// File finds a file that was added to the application: the driver's copy, and whether executors unpack it.
	File func(name string) (path string, unpack bool, err error)
}

// Backend is a [driver.Backend].
type Backend struct {
	cfg      Config
	settings conf.Values
	driver   *driver.Driver
	server   *rpc.Server
	client   *rpc.Client
	manager  cluster.Manager
	roster   *membership.Roster
	parcels  *parcels
	replicas *replicas

	// ctx ends at Close, which waits for background.
	ctx        context.Context
	stop       context.CancelFunc
	background sync.WaitGroup

	mu    sync.Mutex
	peers map[task.ExecutorID]*peer
}

// Start registers an application with its cluster manager, attaches the backend to d, and asks for executors.
// If it returns a backend, the caller closes that even after an error.
func Start(ctx context.Context, d *driver.Driver, cfg Config) (*Backend, error) {
	settings := cfg.Application.Settings
	if !service.Enabled() {
		return nil, fmt.Errorf("master %q runs this program as its own executors: use rdd.Main, or call rdd.ServeIfExecutor first in main or TestMain",
			conf.Master.Get(settings))
	}
	if err := closure.Check(); err != nil {
		return nil, err
	}
	demand, err := allocation.NewDemand(settings)
	if err != nil {
		return nil, err
	}
	b := &Backend{cfg: cfg, settings: settings, driver: d, parcels: newParcels(d.Shared, settings), peers: map[task.ExecutorID]*peer{}}
	if err := b.open(ctx); err != nil {
		return nil, err
	}
	b.ctx, b.stop = context.WithCancel(context.WithoutCancel(ctx))
	b.replicas = newReplicas(b)
	b.roster = membership.New(membership.Config{
		Manager: b.manager, Settings: settings, Log: cfg.Application.Log, ExitGrace: exitGrace(cfg.Master), Fail: d.Abort,
		Leaving: func(id task.ExecutorID) {
			if conf.Decommission.Get(settings) {
				b.decommission(id)
			}
		},
	})
	d.Attach(b)
	b.server.Serve(b.routes())

	initial := demand.Initial()
	if err := b.manager.Request(ctx, initial); err != nil {
		return b, err
	}
	if demand.IsDynamic() || cfg.Master.Kind == cluster.YARN { // which is slow to grant, and can aim at the data meanwhile
		b.background.Go(func() { demand.Follow(b.ctx, d, pool{b.roster, b}) })
	}
	b.background.Go(b.warnWhileStarved)
	go control.Fingerprint() //nolint:errcheck // only to have it ready for the first executor, which reports the error
	if cfg.Master.Kind == cluster.LocalCluster {
		return b, b.awaitExecutors(ctx, initial.Executors)
	}
	return b, nil
}

// exitGrace is how long the manager may take to say why an executor is gone.
func exitGrace(master cluster.Master) time.Duration {
	// On YARN the news waits for a NodeManager's heartbeat, then the ApplicationMaster's. A kubelet polls its containers.
	if master.Kind == cluster.YARN || master.Kind == cluster.Kubernetes {
		return 20 * time.Second
	}
	return 5 * time.Second
}

// open takes a port and registers the application with its cluster manager.
func (b *Backend) open(ctx context.Context) (err error) {
	app := b.cfg.Application
	app.Args, app.Key = os.Args[1:], rpc.NewKey()
	if app.Binary, err = os.Executable(); err != nil {
		return err
	}
	if b.client, err = rpc.NewClient(app.Key); err != nil {
		return err
	}
	if b.server, app.Driver, err = managers.Listen(ctx, b.cfg.Master, b.settings, app.Key, app.Log); err != nil {
		return err
	}
	if b.manager, err = managers.Open(ctx, b.cfg.Master, app); err != nil {
		return errors.Join(err, b.server.Close())
	}
	return nil
}

func (b *Backend) routes() http.Handler {
	mux := http.NewServeMux()
	control.Register.Answer(mux, b.register)
	control.Admit(mux, b.settings, b.serve)
	control.Holders.Answer(mux, func(id task.BlockID) ([]task.ExecutorID, error) { return b.driver.BlockLocations(id), nil })
	control.Outputs.Answer(mux, func(q control.OutputsOf) (asked []task.MapOutput, _ error) {
		outputs, _ := b.driver.MapOutputs(q.Shuffle)
		for _, partition := range q.MapPartitions {
			if partition < 0 || partition >= len(outputs) {
				return nil, nil
			}
			asked = append(asked, outputs[partition])
		}
		return asked, nil
	})
	control.FindFile.Answer(mux, b.findFile)
	b.parcels.origin.Register(mux)
	return mux
}

// awaitExecutors waits for the executors of local-cluster, which take a moment, so that the first job uses them all.
func (b *Backend) awaitExecutors(ctx context.Context, wanted int) error {
	_, most, err := localcluster.Shape(b.cfg.Master, b.settings)
	if err != nil {
		return err
	}
	if wanted == cluster.Unlimited {
		wanted = most
	}
	return b.roster.Await(ctx, min(wanted, most))
}

// warnWhileStarved says now and then that jobs have no executor.
func (b *Backend) warnWhileStarved() {
	const interval = 15 * time.Second
	for tick, wasStarved := time.Tick(interval), false; ; {
		select {
		case <-tick:
		case <-b.ctx.Done():
			return
		}
		starved := len(b.roster.Members()) == 0 && b.driver.HasJobs()
		if starved && wasStarved {
			b.cfg.Application.Log.Warn("jobs are waiting for a first executor; check that the cluster has free cores and memory")
		}
		wasStarved = starved
	}
}

// pool is the [allocation.Cluster] of a backend.
type pool struct {
	*membership.Roster
	backend *Backend
}

func (p pool) Cores() int {
	cores := cmp.Or(p.backend.cfg.Application.Cores, p.backend.cfg.Master.Cores)
	for _, m := range p.Members() {
		cores = min(cmp.Or(cores, m.Cores), m.Cores)
	}
	return cores
}

// Close stops the executors, and tells the manager how the application ended. It follows the driver's Abort.
func (b *Backend) Close(outcome error) error {
	b.stop()
	b.roster.Stop()
	b.background.Wait()
	err := errors.Join(b.manager.Close(outcome), b.server.Close())
	b.client.Close()
	for _, m := range b.roster.Members() {
		m.Link.Close()
	}
	b.parcels.close()
	return err
}
