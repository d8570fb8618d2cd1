package driver

import (
	"cmp"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hibana-go/hibana/internal/data/block"
	"github.com/hibana-go/hibana/internal/data/shared"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/scheduler"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
)

// ErrClosed fails the jobs of a driver that is closed.
var ErrClosed = errors.New("the Context is closed")

// Config is what a driver is made from.
type Config struct {
	Scheduler scheduler.Config
	Log       *slog.Logger
	// Listener may be nil. ShowAccumulators gives it the sum of what each stage added, which calls users' merge functions.
	Listener         event.Listener
	ShowAccumulators bool
	// MaxResultSize bounds the results of a job that gathers them all. Zero is no limit.
	MaxResultSize int64
	// MaxWaitingResults is how much a job that merges its results lets wait, before it holds back its later tasks.
	MaxWaitingResults int64
}

// Driver runs the jobs of one application. It is safe for concurrent use.
type Driver struct {
	Shared *shared.Registry

	cfg            Config
	backend        Backend
	orders, events *lane
	lastAction     atomic.Int64
	notices        *task.Throttle
	// These belong to the lane of events.
	sums    stageSums
	choices stageChoices

	mu        sync.Mutex
	scheduler *scheduler.Scheduler
	timer     *time.Timer
	due       time.Time
	closed    error // once set, what every job fails with
	silent    bool  // no more events are wanted
	lastJob   task.JobID
	jobs      map[task.JobID]*job
	endedJobs event.JobCounts
	stages    map[task.StageID]Stage
	attempts  map[task.ID]*attempt
	persisted map[task.RDDID]block.Storage
	// executors has when each last ended a task.
	executors map[task.ExecutorID]time.Time
	warned    map[executor.Warning]bool
	suspected map[task.RDDID]*suspicions
}

// New returns a driver with no executors. It runs no job before [Driver.Attach].
func New(cfg Config) *Driver {
	d := &Driver{
		cfg: cfg, orders: newLane(), events: newLane(), sums: stageSums{}, scheduler: scheduler.New(cfg.Scheduler), silent: cfg.Listener == nil,
		jobs: map[task.JobID]*job{}, stages: map[task.StageID]Stage{}, attempts: map[task.ID]*attempt{},
		persisted: map[task.RDDID]block.Storage{}, executors: map[task.ExecutorID]time.Time{}, warned: map[executor.Warning]bool{},
		suspected: map[task.RDDID]*suspicions{}, choices: stageChoices{},
	}
	d.notices = task.NewThrottle(d.logNotice)
	d.Shared = shared.NewRegistry(d.broadcastReleased)
	return d
}

// Attach gives the driver its backend, before that reports an executor.
func (d *Driver) Attach(b Backend) { d.update(func() { d.backend = b }) }

// Abort fails every job, running or to come, with err. It returns once their tasks have been told to stop.
func (d *Driver) Abort(err error) {
	d.update(func() {
		d.closed = cmp.Or(d.closed, err)
		for _, id := range slices.Sorted(maps.Keys(d.jobs)) {
			d.scheduler.Cancel(id, err)
		}
	})
	d.orders.flush()
}

// Err returns the error of the first Abort, or nil.
func (d *Driver) Err() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.closed
}

// EndedJobs counts the jobs that have ended so far.
func (d *Driver) EndedJobs() event.JobCounts {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.endedJobs
}

// maxWaitingEvents is how far the listener may fall behind before those who have news wait for it.
const maxWaitingEvents = 64 << 10

// update calls report under the lock, to tell the scheduler some news, and then carries out all that follows.
func (d *Driver) update(report func()) {
	d.mu.Lock()
	report()
	d.decide()
	d.mu.Unlock()

	// Events go first, so that the progress bars make room before a task can print.
	if d.events.waiting.Len() > maxWaitingEvents {
		d.events.flush()
	}
	d.events.run()
	d.orders.run()
}

// whileOpen is like update, but does nothing after Abort.
func (d *Driver) whileOpen(report func()) {
	d.update(func() {
		if d.closed == nil {
			report()
		}
	})
}
