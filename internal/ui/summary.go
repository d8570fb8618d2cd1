package ui

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/human"
)

// A summary adds up an application's events, for the line that ends `hibana submit`.
type summary struct {
	start, end       time.Time
	failed, killed   bool
	jobs, failedJobs int
	read, written    task.Volume
	retries          int
	warnings         atomic.Int64

	running map[task.ID]*event.TaskStart
	// lost has the work whose last attempt failed, or ended with its executor.
	lost map[stagePartition]bool
}

type stagePartition struct {
	stage     task.StageID
	partition int
}

func newSummary() *summary {
	return &summary{running: map[task.ID]*event.TaskStart{}, lost: map[stagePartition]bool{}}
}

// Handle implements [event.Listener].
func (s *summary) Handle(at time.Time, e event.Event) {
	switch e := e.(type) {
	case *event.ApplicationStart:
		s.start = at
	case *event.ApplicationEnd:
		s.end, s.failed, s.killed = at, e.Failure != nil, e.Killed
	case *event.JobEnd:
		s.jobs++
		if e.Outcome == event.Failed {
			s.failedJobs++
		}
	case *event.TaskStart:
		s.running[e.Task] = e
		if work := (stagePartition{e.Stage, e.Partition}); s.lost[work] {
			delete(s.lost, work)
			s.retries++
		}
	case *event.TaskEnd:
		s.endTask(e.Task, e.Outcome)
		if e.Outcome == event.Succeeded {
			s.read, s.written = addVolumes(s.read, e.Metrics.Input), addVolumes(s.written, e.Metrics.Output)
		}
	case *event.ExecutorRemoved:
		for id, started := range s.running {
			if started.Executor == e.Executor {
				s.endTask(id, event.Failed)
			}
		}
	}
}

func (s *summary) endTask(id task.ID, outcome event.Outcome) {
	if started := s.running[id]; started != nil && outcome == event.Failed {
		s.lost[stagePartition{started.Stage, started.Partition}] = true
	}
	delete(s.running, id)
}

func addVolumes(a, b task.Volume) task.Volume {
	return task.Volume{Bytes: a.Bytes + b.Bytes, Records: a.Records + b.Records}
}

func (s *summary) String() string {
	outcome, jobs := "finished in", human.Plural(s.jobs, "job")
	if s.killed {
		outcome = "killed after"
	} else if s.failed {
		outcome = "failed after"
	}
	if s.failedJobs > 0 {
		jobs += fmt.Sprintf(" (%s failed)", human.Count(s.failedJobs))
	}
	return fmt.Sprintf("%s %s: %s, %s, %s, %s retried, %s", outcome, human.Duration(s.end.Sub(s.start)), jobs,
		describeVolume(s.read, "read"), describeVolume(s.written, "written"),
		human.Plural(s.retries, "failed task"), human.Plural(s.warnings.Load(), "warning"))
}

func describeVolume(v task.Volume, verb string) string {
	text := human.Plural(v.Records, "record") + " " + verb
	if v.Bytes > 0 {
		text += " (" + human.Bytes(v.Bytes) + ")"
	}
	return text
}

// counting returns a logger that counts its warnings and errors, and passes everything on to log.
func (s *summary) counting(log *slog.Logger) *slog.Logger {
	return slog.New(warningCounter{log.Handler(), &s.warnings})
}

type warningCounter struct {
	slog.Handler
	count *atomic.Int64
}

func (h warningCounter) Handle(ctx context.Context, r slog.Record) error {
	if r.Level >= slog.LevelWarn {
		h.count.Add(1)
	}
	return h.Handler.Handle(ctx, r)
}

func (h warningCounter) WithAttrs(attrs []slog.Attr) slog.Handler {
	return warningCounter{h.Handler.WithAttrs(attrs), h.count}
}

func (h warningCounter) WithGroup(name string) slog.Handler {
	return warningCounter{h.Handler.WithGroup(name), h.count}
}
