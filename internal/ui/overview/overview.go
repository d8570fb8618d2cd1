// Package overview is what a master tells people about its cluster. It is apart from the master so that
// the web UI, which every program links, need not import that.
package overview

import (
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/hibana-go/hibana/internal/event"
)

// Cluster is a copy of the master's state, without keys, arguments or settings. Lists are oldest first,
// memory is in bytes, and an end time is zero until it comes.
type Cluster struct {
	URL          string
	Started      time.Time
	Workers      []Worker
	Applications []Application
	Submissions  []Submission
}

// Worker is a worker in a [Cluster].
type Worker struct {
	ID, Host, Platform string
	// Address is its own host:port, for logs.
	Address string
	// State is ALIVE, LEAVING, STOPPED once it has left in good order, DEAD, or UNKNOWN while a restarted master waits for it.
	State string
	// Loss says what the master saw of a DEAD worker, such as "disconnected".
	Loss               string
	Joined, Heard      time.Time
	Cores, CoresUsed   int
	Memory, MemoryUsed int64
}

// Status is what applications and submissions have in common.
type Status struct {
	ID, Name, User string
	// State is WAITING, RUNNING, FINISHED, FAILED or KILLED, or UNKNOWN for an application that did not return after the
	// master restarted. Reason says why it waits, or did not finish.
	State, Reason  string
	Started, Ended time.Time
	// Jobs are, for a submission, those of its latest attempt.
	Jobs event.JobCounts
}

// Application is an application in a [Cluster].
type Application struct {
	Status
	UIURL string
	// Submission is empty in client mode.
	Submission string
	// Cores is what its executors hold now.
	Cores          int
	ExecutorMemory int64
	Executors      []Process
}

// Submission is a driver in cluster mode.
type Submission struct {
	Status
	// Cores and Memory are its driver's, until it ends.
	Cores    int
	Memory   int64
	Attempts []Process
}

// Process is an executor, or an attempt of a driver. Its ID names its log.
type Process struct {
	ID, Worker, Host string
	// Exit says how it ended, and is empty while it runs.
	Exit string
	// LastWords is what a failed driver printed last. It is only for those who may read logs.
	LastWords string
}

// Log is the output of a process, from some point to its end.
type Log struct {
	io.ReadCloser
	// Offset is that point, in bytes. It is negative if the worker is of the first release, which does not tell it.
	Offset int64
}

// LogError says why a log cannot be read.
type LogError struct {
	// Status is an HTTP status.
	Status  int
	Message string
}

func (e *LogError) Error() string { return e.Message }

// StatusOf returns the HTTP status with which to pass on an error in reading a log.
func StatusOf(err error) int {
	if e, ok := errors.AsType[*LogError](err); ok {
		return e.Status
	}
	return http.StatusBadGateway
}
