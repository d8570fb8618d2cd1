package cluster

import (
	"context"
	"errors"
	"log/slog"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
)

// Manager starts the executors of one application.
type Manager interface {
	// Request sets how many executors the application wants in all. The manager replaces those
	// that exit, and stops none when the number falls.
	Request(ctx context.Context, d Demand) error
	// Release stops an executor. It is replaced only if the demand is then unmet.
	Release(ctx context.Context, id task.ExecutorID) error
	// Events is closed by Close.
	Events() <-chan Event
	// Close stops every executor and reports how the application ended: nil for success.
	Close(outcome error) error
}

// ErrKilled is in the error of a [Failed] event if someone had the cluster stop the application.
var ErrKilled = errors.New("was killed")

// WasKilled reports whether an application's outcome says that it was told to stop, by a signal or through its cluster.
func WasKilled(outcome error) bool {
	return errors.Is(outcome, context.Canceled) || errors.Is(outcome, ErrKilled)
}

// Demand is what an application wants.
type Demand struct {
	// Executors is the number wanted, or [Unlimited].
	Executors int
	// Hosts counts the waiting tasks that prefer each host.
	Hosts map[string]int
}

// OutputKeeper is a [Manager] whose executors print to it, and so have no log files of their own.
type OutputKeeper interface {
	// Output returns the end of what an executor has printed, even if it has ended.
	Output(ctx context.Context, id task.ExecutorID) ([]byte, error)
}

// Replacer is a [Manager] that can start an executor's successor while the executor still runs, so that even
// an application's only executor has a peer to hand its data to.
type Replacer interface {
	// Replace stops counting an executor that is leaving toward the demand. Release follows once it is done.
	Replace(ctx context.Context, id task.ExecutorID) error
}

// Unlimited asks for as many executors as the cluster and the application's settings allow.
const Unlimited = -1

// Application is what a manager needs to start executors.
type Application struct {
	ID, Name string
	// Binary is the driver's own executable, and Args its arguments: executors run the same.
	Binary string
	Args   []string
	// Driver is the host:port that executors register at.
	Driver string
	// Key authenticates the application's processes to each other. It reaches an executor as a private file.
	Key []byte
	// Cores and Memory are for each executor. Zero cores leaves the choice to the manager.
	Cores    int
	Memory   int64
	UIURL    string
	Settings conf.Values
	Log      *slog.Logger
	// EndedJobs counts the jobs that have ended so far.
	EndedJobs func() event.JobCounts
}

// Event is one of [Started], [Leaving], [Exited] and [Failed].
type Event interface{ event() }

// Started reports a process that will now register with the driver.
type Started struct {
	Executor task.ExecutorID
	Host     string
	Cores    int
}

// Leaving gives notice that a process will be taken away. One that gets SIGTERM tells the driver itself.
type Leaving struct{ Executor task.ExecutorID }

// Exited reports a process that is gone.
type Exited struct {
	Executor task.ExecutorID
	Reason   string
	// Blameless is set when the application did not cause the exit: a release, preemption or a lost machine.
	Blameless bool
}

// Failed reports that no more executors will come.
type Failed struct{ Err error }

func (Started) event() {}
func (Leaving) event() {}
func (Exited) event()  {}
func (Failed) event()  {}
