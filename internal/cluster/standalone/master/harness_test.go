package master

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/standalone/blob"
	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
	"github.com/hibana-go/hibana/internal/cluster/standalone/workdir"
)

// These tests run the master on a fake clock, with simulated workers and drivers in place of streams,
// so that they decide which messages arrive and in what order. Package standalone tests real processes.

const (
	gib      = 1 << 30
	platform = "linux/amd64"
	timeout  = time.Minute
)

// simulation is a master and its peers.
type simulation struct {
	t       *testing.T
	m       *Master
	config  Config
	program string // the hash of an uploaded program
	stop    func()
	workers []*fakeWorker
	drivers []*fakeDriver
}

func simulate(t *testing.T, test func(*testing.T, *simulation)) {
	t.Parallel() // most of the time goes to waiting for the record to reach the disk
	synctest.Test(t, func(t *testing.T) {
		s := &simulation{t: t, config: Config{Dir: t.TempDir(), Timeout: timeout, Retain: time.Hour}}
		s.must(s.start())
		defer func() { s.stop() }()
		s.program = s.upload("a program")
		test(t, s)
	})
}

// start does what Start does, without the network.
func (s *simulation) start() (err error) {
	m := &Master{config: s.config, log: slog.New(slog.DiscardHandler), url: "hibana://master:7077", dir: &workdir.Dir{Path: s.config.Dir}, started: time.Now(), recovering: true}
	m.blobs, err = blob.Open(filepath.Join(s.config.Dir, "hibana-uploads"))
	s.must(err)
	if err := m.load(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	m.ticking.Go(func() { m.keepTime(ctx) })
	s.m, s.stop = m, func() {
		m.mu.Lock()
		m.closed = true
		m.mu.Unlock()
		cancel()
		m.ticking.Wait()
	}
	return nil
}

// restart replaces the master. Peers return only when the test connects them.
func (s *simulation) restart() {
	s.stop()
	for _, w := range s.workers {
		w.link = nil
	}
	for _, d := range s.drivers {
		d.link = nil
	}
	s.must(s.start())
}

// settle delivers messages until nobody has more to say.
func (s *simulation) settle() {
	for busy := true; busy; {
		synctest.Wait()
		busy = false
		for _, w := range s.workers {
			busy = w.step() || busy
		}
		for _, d := range s.drivers {
			busy = d.step() || busy
		}
	}
}

// pass lets time go by, while connected peers answer their pings.
func (s *simulation) pass(d time.Duration) {
	for ; d > 0; d -= timeout / pings {
		time.Sleep(min(d, timeout/pings))
		s.settle()
	}
}

func (s *simulation) upload(content string) string {
	hash, err := blob.Hash(strings.NewReader(content))
	s.must(err)
	s.must(s.m.blobs.Put(hash, strings.NewReader(content)))
	return hash
}

func (s *simulation) status(id string) *wire.Status {
	s.t.Helper()
	response, err := service{s.m}.Status(s.t.Context(), &wire.StatusRequest{Id: id})
	s.must(err)
	return response.Status
}

func (s *simulation) kill(id string) error {
	_, err := service{s.m}.Kill(s.t.Context(), &wire.KillRequest{Id: id})
	s.settle()
	return err
}

// submission asks for a driver and executors of one core and 1 GiB each.
func (s *simulation) submission() *wire.Submission {
	return &wire.Submission{
		Program: &wire.Program{Name: "job", Blob: s.program, Platform: platform},
		Driver:  resources(1, 1), Executor: resources(1, 1),
	}
}

func (s *simulation) trySubmit(spec *wire.Submission) (string, error) {
	response, err := service{s.m}.Submit(s.t.Context(), spec)
	s.settle()
	return response.Id, err
}

func (s *simulation) submit(supervise bool) string {
	s.t.Helper()
	spec := s.submission()
	spec.Supervise = supervise
	id, err := s.trySubmit(spec)
	s.must(err)
	return id
}

func resources(cores int32, gibs int64) *wire.Resources {
	return &wire.Resources{Cores: cores, Memory: gibs * gib}
}

// stream is a peer's end of its stream to the master. Its link is nil while it is not connected.
type stream[Up, Down any] struct {
	s    *simulation
	link *link[Down]
	peer peer[Up]
	// silent makes the peer neither hear nor answer, as behind a broken network.
	silent bool
}

func (c *stream[Up, Down]) open(first *Up, join func(*Up, *link[Down]) (peer[Up], error)) error {
	l := newLink[Down]()
	c.link, c.silent = nil, false
	return c.s.m.change(func() (err error) {
		if c.peer, err = join(first, l); err == nil {
			c.link = l
		}
		return err
	})
}

func (c *stream[Up, Down]) receive() (messages []*Down) {
	if c.link == nil || c.silent {
		return nil
	}
	c.s.m.mu.Lock()
	defer c.s.m.mu.Unlock()
	messages = c.link.outbox.Take(nil)
	if c.link.closed {
		c.link = nil
	}
	return messages
}

func (c *stream[Up, Down]) send(message *Up) {
	if c.link != nil && !c.silent {
		c.peer.receive(c.s.m, c.link, message)
	}
}

// disconnect ends the stream, and the master notices. Messages on their way are lost.
func (c *stream[Up, Down]) disconnect() {
	if c.link != nil {
		c.link.ifOpen(c.s.m, c.peer.gone)
		c.link = nil
	}
}

// fakeWorker obeys orders as a worker does. A process that is told to stop ends at once.
type fakeWorker struct {
	stream[wire.WorkerReport, wire.WorkerOrder]
	info      *wire.Worker
	processes map[string]*wire.ProcessReport
	lastStart *wire.Start
	leaving   bool
}

// newWorker returns a worker that has not connected yet. Its host is named after it.
func (s *simulation) newWorker(id string, cores int32, gibs int64) *fakeWorker {
	w := &fakeWorker{
		info:      &wire.Worker{Id: id, Host: "host-" + id, Address: "address-" + id, Platform: platform, Capacity: resources(cores, gibs)},
		processes: map[string]*wire.ProcessReport{},
	}
	w.s, s.workers = s, append(s.workers, w)
	return w
}

func (s *simulation) addWorker(id string, cores int32, gibs int64) *fakeWorker {
	w := s.newWorker(id, cores, gibs)
	w.connect()
	return w
}

func (w *fakeWorker) connect() {
	w.s.must(w.open(w.report(), w.s.m.joinWorker))
	w.s.settle()
}

func (w *fakeWorker) report() *wire.WorkerReport {
	report := &wire.WorkerReport{Worker: w.info, Leaving: w.leaving}
	for _, path := range slices.Sorted(maps.Keys(w.processes)) {
		report.Processes = append(report.Processes, w.processes[path])
	}
	return proto.CloneOf(report)
}

func (w *fakeWorker) step() bool {
	orders := w.receive()
	for _, order := range orders {
		switch order := order.Order.(type) {
		case *wire.WorkerOrder_Start:
			w.start(order.Start)
		case *wire.WorkerOrder_Stop:
			if p := w.processes[order.Stop.Path()]; p != nil && p.Exit == nil {
				p.Exit = &wire.Exit{Status: wire.NoStatus, Reason: "stopped", Blameless: true}
			}
		case *wire.WorkerOrder_Forget:
			delete(w.processes, order.Forget.Path())
		}
	}
	if len(orders) > 0 {
		w.send(w.report())
	}
	return len(orders) > 0
}

// start also checks, for every test, that the master neither repeats an id nor overfills a worker.
func (w *fakeWorker) start(order *wire.Start) {
	path := order.Id.Path()
	if w.processes[path] != nil {
		w.s.t.Fatalf("%s was told to start %s twice", w.info.Id, path)
	}
	w.processes[path], w.lastStart = &wire.ProcessReport{Id: order.Id, Resources: order.Resources, Driver: order.GetDriver() != nil}, order
	var cores int32
	var memory int64
	for _, path := range w.running() {
		cores, memory = cores+w.processes[path].Resources.Cores, memory+w.processes[path].Resources.Memory
	}
	if order.Resources.Check() != nil || cores > w.info.Capacity.Cores || memory > w.info.Capacity.Memory {
		w.s.t.Fatalf("%s has no room for %s: %v", w.info.Id, path, w.report())
	}
}

// running returns the paths of the processes that have not ended.
func (w *fakeWorker) running() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w.processes)), func(path string) bool { return w.processes[path].Exit != nil })
}

func (w *fakeWorker) exit(path string, status int32) {
	w.s.t.Helper()
	if !slices.Contains(w.running(), path) {
		w.s.t.Fatalf("%s runs %v, and not %s", w.info.Id, w.running(), path)
	}
	w.processes[path].Exit = &wire.Exit{Status: status, Reason: fmt.Sprint("exit status ", status)}
	w.send(w.report())
	w.s.settle()
}

// fakeDriver keeps track of its executors as an application's driver does.
type fakeDriver struct {
	stream[wire.ApplicationUpdate, wire.ApplicationEvent]
	spec       *wire.Application
	update     *wire.ApplicationUpdate
	generation int32

	executors map[string]*wire.Executor // those that it believes to be running
	exits     map[string]*wire.Exit
	waiting   []string
	failed    string
}

// newDriver returns a driver that has not connected yet. It wants as many executors as fit.
func (s *simulation) newDriver(id string, executor *wire.Resources) *fakeDriver {
	d := &fakeDriver{
		spec:   &wire.Application{Id: id, Program: s.submission().Program, Executor: executor, Key: []byte("the application's key")},
		update: &wire.ApplicationUpdate{Wanted: cluster.Unlimited}, executors: map[string]*wire.Executor{}, exits: map[string]*wire.Exit{},
	}
	d.s, s.drivers = s, append(s.drivers, d)
	return d
}

func (s *simulation) addDriver(id string, executor *wire.Resources, wanted int32) *fakeDriver {
	s.t.Helper()
	d := s.newDriver(id, executor)
	d.update.Wanted = wanted
	s.must(d.connect())
	return d
}

func (d *fakeDriver) connect() error {
	first := proto.CloneOf(d.update)
	first.Hello = &wire.Hello{Application: proto.CloneOf(d.spec), Generation: d.generation, Executors: slices.Sorted(maps.Keys(d.executors))}
	d.generation++
	defer d.s.settle()
	return d.open(first, d.s.m.joinApplication)
}

func (d *fakeDriver) step() bool {
	events := d.receive()
	for _, event := range events {
		switch event := event.Event.(type) {
		case *wire.ApplicationEvent_Executor:
			if e := event.Executor; e.Exit == nil {
				d.executors[e.Id] = e
			} else {
				delete(d.executors, e.Id)
				d.exits[e.Id] = e.Exit
				d.update.Released = slices.DeleteFunc(d.update.Released, func(id string) bool { return id == e.Id })
			}
		case *wire.ApplicationEvent_Waiting:
			d.waiting = append(d.waiting, event.Waiting)
		case *wire.ApplicationEvent_Failed:
			d.failed = event.Failed
		}
	}
	if len(events) > 0 {
		d.send(proto.CloneOf(d.update))
	}
	return len(events) > 0
}

func (d *fakeDriver) tell() {
	d.send(proto.CloneOf(d.update))
	d.s.settle()
}

func (d *fakeDriver) finish(failure string) {
	d.update.Finish = &wire.Finish{Error: failure}
	d.tell()
}

// wantExecutors takes a list such as "a:2 b:4", with the worker and the cores of each executor.
func (d *fakeDriver) wantExecutors(want string) {
	d.s.t.Helper()
	var held []string
	for _, e := range d.executors {
		held = append(held, fmt.Sprintf("%s:%d", e.Worker, e.Cores))
	}
	slices.Sort(held)
	if got := strings.Join(held, " "); got != want {
		d.s.t.Fatalf("%s has the executors %q, want %q", d.spec.Id, got, want)
	}
}

func (w *fakeWorker) wantRunning(paths ...string) {
	w.s.t.Helper()
	slices.Sort(paths)
	if got := w.running(); !slices.Equal(got, paths) {
		w.s.t.Fatalf("%s runs %v, want %v", w.info.Id, got, paths)
	}
}

// wantState also checks that the status's reason contains the given one.
func (s *simulation) wantState(id, state, reason string) {
	s.t.Helper()
	if got := s.status(id); got.State.Word() != state || !strings.Contains(got.Reason, reason) {
		s.t.Fatalf("%s is %s (%s), want %s (%s)", id, got.State.Word(), got.Reason, state, reason)
	}
}

func (s *simulation) wantWorkers(want string) {
	s.t.Helper()
	var states []string
	for _, w := range s.m.Snapshot().Workers {
		states = append(states, w.ID+":"+w.State)
	}
	if got := strings.Join(states, " "); got != want {
		s.t.Fatalf("the workers are %q, want %q", got, want)
	}
}

func (s *simulation) wantError(err error, text string) {
	s.t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		s.t.Fatalf("got the error %v, want one with %q", err, text)
	}
}

func (s *simulation) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *simulation) wantLogServer(owner, name, want string) {
	s.t.Helper()
	if got, err := s.m.logServer(owner, name); err != nil || got != want {
		s.t.Errorf("the logs of %s/%s are at %q, %v; want %s", owner, name, got, err, want)
	}
}
