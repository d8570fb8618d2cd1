// Package overview is what a master tells people about its cluster. It is apart from the master so that
// the web UI, which every program links, need not import that.
package overview

import "time"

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
	// State is ALIVE, LEAVING, DEAD, or UNKNOWN while a restarted master waits for it.
	State              string
	Joined, Heard      time.Time
	Cores, CoresUsed   int
	Memory, MemoryUsed int64
}

// Status is what applications and submissions have in common.
type Status struct {
	ID, Name, User string
	// State is WAITING, RUNNING, FINISHED, FAILED or KILLED. Reason says why it waits, or failed.
	State, Reason  string
	Started, Ended time.Time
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
}
