// Package worker is the daemon that offers a machine's cores and memory to a standalone cluster, and runs
// the executors and drivers that the master gives it.
package worker

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"connectrpc.com/connect"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/standalone"
	"github.com/hibana-go/hibana/internal/cluster/standalone/blob"
	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
	"github.com/hibana-go/hibana/internal/cluster/standalone/workdir"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/rpc"
	"github.com/hibana-go/hibana/internal/sys/mailbox"
	"github.com/hibana-go/hibana/internal/sys/scratch"
)

// DefaultRetain is the default of [Config.Retain].
const DefaultRetain = 7 * 24 * time.Hour

// DefaultGrace is the command's default of [Config.Grace]. It ends before systemd's own patience, which is 90 seconds.
const DefaultGrace = 70 * time.Second

// Config configures a worker.
type Config struct {
	Master cluster.Master
	// SecretFile is empty for the default.
	SecretFile string
	// Host is where the worker and its processes listen. Empty means the address on the route to the master.
	Host string
	Port int
	// Dir keeps programs, logs and scratch files. Empty means a folder in the user's cache.
	Dir    string
	Cores  int
	Memory int64
	// Retain is how long unused programs, and the folders of ended processes, are kept.
	Retain time.Duration
	// Grace is how long executors have to hand over their work when the worker stops.
	Grace time.Duration
	Log   *slog.Logger
	// LogSettings say how the output of executors is rotated, where their application does not.
	LogSettings conf.Values
}

type worker struct {
	config  Config
	log     *slog.Logger
	info    *wire.Worker
	client  *standalone.Client
	conn    atomic.Pointer[standalone.Conn] // the latest master
	apps    string                          // has a folder OWNER/NAME for each process
	scratch *scratch.Dir
	blobs   blob.Store
	// fetching holds a *sync.Mutex for each blob that is being downloaded.
	fetching sync.Map
	changed  mailbox.Signal
	running  sync.WaitGroup
	// farewell comes from the master once it knows that the worker has left in good order.
	farewell mailbox.Signal

	mu       sync.Mutex
	children map[string]*child // by path, until the master knows of their end
	leaving  bool
}

// Run works until ctx ends, and then lets its executors leave and stops its processes. It waits for a master that is away, and returns
// an error if one will not have it.
func Run(ctx context.Context, config Config) error {
	config.Retain = cmp.Or(config.Retain, DefaultRetain)
	w := &worker{config: config, log: config.Log, changed: mailbox.NewSignal(), farewell: mailbox.NewSignal(), children: map[string]*child{}}
	host, err := config.host()
	if err != nil {
		return err
	}
	if w.client, err = config.client(ctx, host); err != nil {
		return err
	}
	defer w.client.Close()

	dir, err := claimDir(config.Dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := w.openFolders(dir.Path); err != nil {
		return err
	}
	defer w.scratch.Close()

	server, err := rpc.Listen(w.client.Key, host, config.Port, w.log)
	if err != nil {
		return err
	}
	defer server.Close()
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+wire.LogRoute, w.getLog)
	server.Serve(mux)

	w.info = config.describe(server.Address(), dir.Path)
	w.log.Info("worker started", "worker", w.info.Id, "address", w.info.Address, "offers", w.info.Capacity.Describe(), "dir", dir.Path)
	return w.work(ctx)
}

func (c Config) host() (string, error) {
	if c.Host != "" {
		return c.Host, nil
	}
	host, err := rpc.HostToward(c.Master.Addresses...)
	if err != nil {
		return "", fmt.Errorf("finding a route to the master: %w", err)
	}
	return host, nil
}

// client makes the secret on a cluster of one machine, so that master and worker may start in either order.
func (c Config) client(ctx context.Context, host string) (*standalone.Client, error) {
	if net.ParseIP(host).IsLoopback() {
		path, err := standalone.SecretFile(c.SecretFile)
		if err == nil {
			_, err = rpc.EnsureKeyFile(path)
		}
		if err != nil {
			return nil, err
		}
	}
	return standalone.NewClient(ctx, c.Master, c.SecretFile)
}

func (c Config) describe(address, dir string) *wire.Worker {
	host, _, _ := net.SplitHostPort(address)
	machine, _ := os.Hostname() // the host and folder alone tell most workers apart
	identity := sha256.Sum256([]byte(machine + "\x00" + host + "\x00" + dir))
	return &wire.Worker{
		Id: fmt.Sprintf("worker-%x", identity[:6]), Host: host, Address: address,
		Platform: runtime.GOOS + "/" + runtime.GOARCH,
		Capacity: &wire.Resources{Cores: int32(c.Cores), Memory: c.Memory},
	}
}

// claimDir gives workers that share a machine, and have no folder of their own, the first free default.
func claimDir(path string) (*workdir.Dir, error) {
	for number := 1; ; number++ {
		dir, err := workdir.Claim(path, "worker", number)
		if path != "" || !errors.Is(err, workdir.ErrTaken) {
			return dir, err
		}
	}
}

func (w *worker) openFolders(dir string) (err error) {
	w.apps = filepath.Join(dir, "hibana-apps")
	if err := os.MkdirAll(w.apps, 0o700); err != nil {
		return err
	}
	if w.blobs, err = blob.Open(filepath.Join(dir, "hibana-downloads")); err != nil {
		return err
	}
	w.scratch, err = scratch.New(dir)
	return err
}

func (w *worker) work(ctx context.Context) error {
	// The stream outlasts the processes, or the master would start a supervised driver beside one that is still stopping.
	connected, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	var background sync.WaitGroup
	defer background.Wait()
	defer disconnect()
	refused := make(chan error, 1)
	background.Go(func() { refused <- w.stayConnected(connected) })
	background.Go(func() { workdir.Tidy(connected, w.config.Retain, w.log, w.expire) })

	var err error
	select {
	case err = <-refused:
	case <-ctx.Done():
		w.drain()
	}
	w.leave()
	return err
}

func (w *worker) stayConnected(ctx context.Context) error {
	conn, err := w.client.Dial(ctx)
	if errors.Is(err, rpc.ErrForeignPeer) {
		return err
	}
	for {
		if err == nil {
			w.conn.Store(conn)
			joined := sync.OnceFunc(func() { w.log.Info("joined the master", "master", conn.Address) })
			err = wire.Converse(ctx, conn.Work, w.changed, w.report, func(order *wire.WorkerOrder) {
				joined()
				w.obey(order)
			})
		}
		if ctx.Err() != nil || errors.Is(err, rpc.ErrWrongKey) || connect.CodeOf(err) == connect.CodeFailedPrecondition {
			return err
		}
		w.log.Warn("waiting for the master", "err", err)
		conn, err = w.client.Redial(ctx)
	}
}

func (w *worker) report(bool) *wire.WorkerReport {
	w.mu.Lock()
	defer w.mu.Unlock()
	report := &wire.WorkerReport{Worker: w.info, Leaving: w.leaving}
	for _, c := range w.children {
		report.Processes = append(report.Processes, &wire.ProcessReport{Id: c.Id, Resources: c.Resources, Driver: c.GetDriver() != nil, Exit: c.exit})
	}
	return report
}

func (w *worker) obey(order *wire.WorkerOrder) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch order := order.Order.(type) {
	case *wire.WorkerOrder_Start:
		if !w.leaving && w.children[order.Start.GetId().Path()] == nil {
			w.start(order.Start)
		}
	case *wire.WorkerOrder_Stop:
		if c := w.children[order.Stop.Path()]; c != nil {
			c.stop(errStopped)
		}
	case *wire.WorkerOrder_Forget:
		delete(w.children, order.Forget.Path())
	case *wire.WorkerOrder_Farewell:
		w.farewell.Notify()
	}
}

// drain stops the drivers, gives the executors notice, and waits until they have left or their time is up.
func (w *worker) drain() {
	w.mu.Lock()
	w.leaving = true
	for _, c := range w.children {
		if c.executor == nil {
			c.stop(errLeaving)
		} else if c.exit == nil {
			w.log.Info("waiting for an executor to hand over its work", "process", c.Id.Path(), "for", w.config.Grace)
			c.executor.GiveNotice()
		}
	}
	w.mu.Unlock()
	w.changed.Notify()

	left := make(chan struct{})
	go func() {
		w.running.Wait()
		close(left)
	}()
	select {
	case <-left:
	case <-time.After(w.config.Grace):
	}
}

// farewellTimeout bounds a leaving worker's wait for the master to learn that it leaves, and how its processes ended.
const farewellTimeout = time.Second

func (w *worker) leave() {
	w.mu.Lock()
	w.leaving = true
	for _, c := range w.children {
		c.stop(errLeaving)
	}
	w.mu.Unlock()
	w.changed.Notify()
	w.running.Wait()
	if w.conn.Load() != nil {
		select {
		case <-w.farewell:
		case <-time.After(farewellTimeout):
		}
	}
}

func (w *worker) expire() error {
	w.mu.Lock()
	for _, c := range w.children {
		w.touch(c)
	}
	w.mu.Unlock()
	return errors.Join(workdir.Expire(w.apps, w.config.Retain), w.blobs.Expire(w.config.Retain))
}

// touch puts off the expiry of a child's files, those of them that exist.
func (w *worker) touch(c *child) {
	_, _ = w.blobs.Use(c.program().GetBlob())
	if wire.ValidID(c.Id.GetOwner()) {
		_ = os.Chtimes(filepath.Join(w.apps, c.Id.Owner), time.Time{}, time.Now())
	}
}
