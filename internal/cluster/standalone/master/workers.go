package master

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
)

type worker struct {
	*wire.Worker
	link *link[wire.WorkerOrder]
	// expected is set from a restart of the master until the worker returns or is given up.
	expected bool
	leaving  bool
	// done is set once it is leaving and has seen all its processes end. The end of its stream is then no loss.
	done   bool
	joined time.Time
	// lostUnixMs is when it was lost, if it is, and lostHow is how.
	lostUnixMs int64
	lostHow    string
	// processes, by path, hold their resources from the order to start until the report of their exit.
	processes map[string]*process
}

type process struct {
	id       *wire.ProcessID
	size     size
	driver   bool
	stopping bool
}

// size is an amount of resources.
type size struct {
	cores  int32
	memory int64
}

func sizeOf(r *wire.Resources) size { return size{r.GetCores(), r.GetMemory()} }

func (s size) minus(o size) size { return size{s.cores - o.cores, s.memory - o.memory} }
func (s size) holds(o size) bool { return s.cores >= o.cores && s.memory >= o.memory }

func (s size) resources() *wire.Resources { return &wire.Resources{Cores: s.cores, Memory: s.memory} }
func (s size) String() string             { return s.resources().Describe() }

func (w *worker) lost() bool   { return w.link == nil && !w.expected }
func (w *worker) usable() bool { return w.link != nil && !w.leaving }

func (w *worker) free() size {
	free := sizeOf(w.Capacity)
	for _, p := range w.processes {
		free = free.minus(p.size)
	}
	return free
}

// besideDrivers is what executors can count on, once those of other applications are done.
func (w *worker) besideDrivers() size {
	room := sizeOf(w.Capacity)
	for _, p := range w.processes {
		if p.driver {
			room = room.minus(p.size)
		}
	}
	return room
}

func (w *worker) start(order *wire.Start) {
	w.processes[order.Id.Path()] = &process{id: order.Id, size: sizeOf(order.Resources), driver: order.GetDriver() != nil}
	w.link.send(&wire.WorkerOrder{Order: &wire.WorkerOrder_Start{Start: order}})
}

func (w *worker) stop(p *process) {
	if !p.stopping {
		p.stopping = true
		w.link.send(&wire.WorkerOrder{Order: &wire.WorkerOrder_Stop{Stop: p.id}})
	}
}

func (m *Master) worker(id string) *worker {
	return find(m.workers, func(w *worker) bool { return w.Id == id })
}

func (m *Master) joinWorker(report *wire.WorkerReport, l *link[wire.WorkerOrder]) (peer[wire.WorkerReport], error) {
	info := report.GetWorker()
	if !wire.ValidID(info.GetId()) || info.GetCapacity().Check() != nil {
		return peer[wire.WorkerReport]{}, refuse(errors.New("a worker needs an id, cores and memory"))
	}
	w := m.worker(info.Id)
	if w == nil {
		w = new(worker)
		m.workers = append(m.workers, w)
	}
	w.link.close() // a stream whose end has not been noticed yet
	*w = worker{Worker: info, link: l, joined: time.Now(), processes: map[string]*process{}}
	for _, p := range report.Processes {
		w.processes[p.GetId().Path()] = &process{id: p.GetId(), size: sizeOf(p.Resources), driver: p.Driver}
	}
	m.unsaved = true
	m.log.Info("worker joined", "worker", w.Id, "host", w.Host, "offers", w.Capacity.Describe(), "processes", len(w.processes))
	m.hearWorker(w, report)

	return peer[wire.WorkerReport]{
		idle: func(r *wire.WorkerReport) bool {
			return r.Leaving == w.leaving && !slices.ContainsFunc(r.Processes, func(p *wire.ProcessReport) bool { return p.Exit != nil })
		},
		heard: func(r *wire.WorkerReport) { m.hearWorker(w, r) },
		gone:  func() { m.loseWorker(w, "disconnected") },
	}, nil
}

func (m *Master) hearWorker(w *worker, report *wire.WorkerReport) {
	w.leaving = report.Leaving
	for _, p := range report.Processes {
		known := w.processes[p.GetId().Path()]
		if p.Exit == nil || known == nil { // running, or already forgotten
			continue
		}
		delete(w.processes, p.GetId().Path())
		w.link.send(&wire.WorkerOrder{Order: &wire.WorkerOrder_Forget{Forget: p.Id}})
		if s := m.submissionOf(p.Id); s != nil {
			m.endAttempt(s, p.Exit)
		} else if a, e := m.executorOf(p.Id); e != nil {
			e.runsOn(w, known)
			m.endExecutor(a, e, p.Exit)
		}
	}
	if w.leaving && !slices.ContainsFunc(report.Processes, func(p *wire.ProcessReport) bool { return p.Exit == nil }) {
		w.done = true
		w.link.send(&wire.WorkerOrder{Order: &wire.WorkerOrder_Farewell{Farewell: &wire.Farewell{}}})
	}
}

func (m *Master) loseWorker(w *worker, how string) {
	if w.done {
		m.log.Info("worker left", "worker", w.Id, "host", w.Host)
	} else {
		m.log.Warn("lost a worker: it "+how, "worker", w.Id, "host", w.Host)
	}
	w.link.close()
	w.link, w.expected, w.processes = nil, false, nil
	w.lostUnixMs, w.lostHow = time.Now().UnixMilli(), how
	m.unsaved = true
}

// awaits reports whether a worker has yet to return after a restart of the master.
func (m *Master) awaits(worker string) bool {
	w := m.worker(worker)
	return w != nil && w.expected
}

// unheardExit is for a process of which nobody could tell the master how it ended.
func unheardExit() *wire.Exit {
	return &wire.Exit{Status: wire.NoStatus, Reason: "it ended while the master was out of reach", Blameless: true}
}

func lostWith(worker string) *wire.Exit {
	return &wire.Exit{Status: wire.NoStatus, Reason: fmt.Sprintf("%s was lost", worker), Blameless: true}
}
