package master

import (
	"time"

	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/ui/overview"
)

// Snapshot returns the state now.
func (m *Master) Snapshot() overview.Cluster {
	m.mu.Lock()
	defer m.mu.Unlock()
	snapshot := overview.Cluster{URL: m.URL(), Started: m.started}
	for _, w := range m.workers {
		used := sizeOf(w.Capacity).minus(w.free())
		snapshot.Workers = append(snapshot.Workers, overview.Worker{
			ID: w.Id, Host: w.Host, Platform: w.Platform, Address: w.Address, State: w.state(), Loss: w.lostHow, Joined: w.joined, Heard: w.lastHeard(),
			Cores: int(w.Capacity.Cores), CoresUsed: int(used.cores), Memory: w.Capacity.Memory, MemoryUsed: used.memory,
		})
	}
	for _, a := range m.applications {
		app := overview.Application{Status: statusOf(a.status), UIURL: a.spec.UiUrl, Submission: a.spec.Submission, ExecutorMemory: a.least().memory}
		for _, e := range a.status.Executors {
			app.Executors = append(app.Executors, overview.Process{ID: e.Id, Worker: e.Worker, Host: e.Host, Exit: e.Exit.GetReason()})
			if e.Exit == nil {
				app.Cores += int(e.Cores)
			}
		}
		snapshot.Applications = append(snapshot.Applications, app)
	}
	for _, s := range m.submissions {
		driver := overview.Submission{
			Status: statusOf(s.Status), Cores: int(s.Submission.GetDriver().GetCores()), Memory: s.Submission.GetDriver().GetMemory(),
		}
		for _, a := range s.Status.Attempts {
			driver.Attempts = append(driver.Attempts, overview.Process{
				ID: s.processID(a).Name, Worker: a.Worker, Host: a.Host, Exit: a.Exit.GetReason(), LastWords: a.Exit.GetLastWords(),
			})
		}
		driver.Jobs = m.jobsOf(s)
		snapshot.Submissions = append(snapshot.Submissions, driver)
	}
	return snapshot
}

// jobsOf counts the jobs of a submission's latest attempt.
func (m *Master) jobsOf(s *submission) (jobs event.JobCounts) {
	attempts := s.Status.Attempts
	for _, a := range m.applications {
		if len(attempts) > 0 && a.spec.Submission == s.Status.Id && a.attempt == attempts[len(attempts)-1].Number {
			addJobs(&jobs, a.status.Jobs)
		}
	}
	return jobs
}

func addJobs(sum *event.JobCounts, jobs *wire.Jobs) {
	sum.Succeeded += int(jobs.GetSucceeded())
	sum.Failed += int(jobs.GetFailed())
	sum.Killed += int(jobs.GetKilled())
}

// lastHeard returns when the worker last answered, or when it was lost.
func (w *worker) lastHeard() time.Time {
	switch {
	case w.lost():
		return time.UnixMilli(w.lostUnixMs)
	case w.link != nil && !w.link.heard.IsZero():
		return w.link.heard
	}
	return w.joined
}

func (w *worker) state() string {
	switch {
	case w.expected:
		return "UNKNOWN"
	case w.lost() && w.done:
		return "STOPPED"
	case w.lost():
		return "DEAD"
	case w.leaving:
		return "LEAVING"
	}
	return "ALIVE"
}

func statusOf(s *wire.Status) overview.Status {
	status := overview.Status{ID: s.Id, Name: s.Name, User: s.User, State: s.State.Word(), Reason: s.Reason, Started: time.UnixMilli(s.StartUnixMs)}
	addJobs(&status.Jobs, s.Jobs)
	if s.State.Ended() {
		status.Ended = time.UnixMilli(s.EndUnixMs)
	}
	return status
}
