package master

import (
	"time"

	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
)

// Snapshot is a copy of the master's state, without keys, arguments or settings. Lists are oldest first,
// memory is in bytes, and an end time is zero until it comes.
type Snapshot struct {
	URL          string
	Started      time.Time
	Workers      []Worker
	Applications []Application
	Submissions  []Submission
}

// Worker is a worker in a [Snapshot].
type Worker struct {
	ID, Host, Platform string
	// Address is its own host:port, for logs.
	Address string
	// State is ALIVE, LEAVING, DEAD, or UNKNOWN while a restarted master waits for it.
	State              string
	Joined             time.Time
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

// Application is an application in a [Snapshot].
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
	Attempts []Process
}

// Process is an executor, or an attempt of a driver. [Master.Log] takes its ID as the name.
type Process struct {
	ID, Worker, Host string
	// Exit says how it ended, and is empty while it runs.
	Exit string
}

// Snapshot returns the state now.
func (m *Master) Snapshot() Snapshot {
	m.mu.Lock()
	defer m.mu.Unlock()
	snapshot := Snapshot{URL: m.URL(), Started: m.started}
	for _, w := range m.workers {
		used := sizeOf(w.Capacity).minus(w.free())
		snapshot.Workers = append(snapshot.Workers, Worker{
			ID: w.Id, Host: w.Host, Platform: w.Platform, Address: w.Address, State: w.state(), Joined: w.joined,
			Cores: int(w.Capacity.Cores), CoresUsed: int(used.cores), Memory: w.Capacity.Memory, MemoryUsed: used.memory,
		})
	}
	for _, a := range m.applications {
		app := Application{Status: statusOf(a.status), UIURL: a.spec.UiUrl, Submission: a.spec.Submission, ExecutorMemory: a.least().memory}
		for _, e := range a.status.Executors {
			app.Executors = append(app.Executors, Process{e.Id, e.Worker, e.Host, e.Exit.GetReason()})
			if e.Exit == nil {
				app.Cores += int(e.Cores)
			}
		}
		snapshot.Applications = append(snapshot.Applications, app)
	}
	for _, s := range m.submissions {
		driver := Submission{Status: statusOf(s.Status)}
		for _, a := range s.Status.Attempts {
			driver.Attempts = append(driver.Attempts, Process{s.processID(a).Name, a.Worker, a.Host, a.Exit.GetReason()})
		}
		snapshot.Submissions = append(snapshot.Submissions, driver)
	}
	return snapshot
}

func (w *worker) state() string {
	switch {
	case w.expected:
		return "UNKNOWN"
	case w.lost():
		return "DEAD"
	case w.leaving:
		return "LEAVING"
	}
	return "ALIVE"
}

func statusOf(s *wire.Status) Status {
	status := Status{ID: s.Id, Name: s.Name, User: s.User, State: s.State.Word(), Reason: s.Reason, Started: time.UnixMilli(s.StartUnixMs)}
	if s.State.Ended() {
		status.Ended = time.UnixMilli(s.EndUnixMs)
	}
	return status
}
