// Package progress draws a bar on the terminal for each running stage.
package progress

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/human"
)

const (
	// patience is how long a job runs before it gets bars, and how long they keep away after one ends.
	patience = 500 * time.Millisecond
	interval = 125 * time.Millisecond
)

// Terminal is where bars are drawn.
type Terminal interface {
	io.Writer
	// Size returns the columns and rows, or zeros while the program should not draw.
	Size() (columns, rows int)
	// ShowsResults reports whether standard output is a terminal too.
	ShowsResults() bool
}

// Bars is an [event.Listener] that draws below the cursor and leaves the cursor where it was, so it
// never erases what the program printed. The bars are gone before an action returns.
type Bars struct {
	terminal Terminal

	mu      sync.Mutex
	jobs    map[task.JobID]*job
	stages  map[task.StageID]*stage
	running map[task.ID]*stage
	quiet   time.Time // nothing is drawn before it
	timer   *time.Timer
	drawn   bool
}

type job struct {
	*event.JobStart
	start time.Time
	// printing is set while the job hands records to the user's code, which may well print them.
	printing bool
}

type stage struct {
	id                  task.StageID
	attempt             int
	name                string
	start               time.Time
	tasks, done, failed int
	bytes               int64
}

// New returns bars that draw on t. It starts no goroutine.
func New(t Terminal) *Bars {
	return &Bars{terminal: t, jobs: map[task.JobID]*job{}, stages: map[task.StageID]*stage{}, running: map[task.ID]*stage{}}
}

// Handle implements [event.Listener].
func (b *Bars) Handle(at time.Time, e event.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := e.(type) {
	case *event.TaskStart:
		if s := b.stages[e.Stage]; s != nil && s.attempt == e.StageAttempt {
			b.running[e.Task] = s
		}
	case *event.TaskEnd:
		if s := b.running[e.Task]; s != nil {
			delete(b.running, e.Task)
			s.count(e)
		}
	case *event.StageSubmitted:
		b.submit(at, e)
	case *event.StageEnd:
		if s := b.stages[e.Stage]; s != nil && s.attempt == e.Attempt {
			delete(b.stages, e.Stage)
		}
	case *event.JobStart:
		b.jobs[e.Job] = &job{JobStart: e, start: at}
		if b.timer == nil {
			b.timer = time.AfterFunc(patience, b.tick)
		} else if len(b.jobs) == 1 {
			b.timer.Reset(patience)
		}
	case *event.JobEnd:
		delete(b.jobs, e.Job)
		b.stepAside(at)
	case *event.ApplicationEnd:
		clear(b.jobs)
		b.stepAside(at)
	}
}

func (b *Bars) submit(at time.Time, e *event.StageSubmitted) {
	s := &stage{id: e.Stage.ID, attempt: e.Attempt, start: at, tasks: e.Tasks}
	b.stages[s.id] = s
	if j := b.jobs[e.Job]; j != nil && e.Stage.Writes == 0 {
		s.name = human.Call(j.Action, j.Site)
		if j.printing = slices.Contains([]string{"Foreach", "ForeachPartition", "All"}, j.Action) && b.terminal.ShowsResults(); j.printing {
			b.erase()
		}
	} else if len(e.Stage.RDDs) > 0 {
		s.name = human.Call(e.Stage.RDDs[0].Operation, e.Stage.RDDs[0].Site)
	}
}

func (s *stage) count(e *event.TaskEnd) {
	switch m := &e.Metrics; e.Outcome {
	case event.Succeeded:
		s.done++
		s.bytes += m.Input.Bytes + m.ShuffleRead.Bytes
	case event.Failed:
		s.failed++
	}
}

// stepAside clears the screen for the result of a job, which the program may be about to print.
func (b *Bars) stepAside(at time.Time) {
	b.erase()
	b.quiet = at.Add(patience)
	if len(b.jobs) == 0 && b.timer != nil {
		b.timer.Stop()
		clear(b.stages)
		clear(b.running)
	}
}

// Hide erases the bars for a moment, so that a message can be written.
func (b *Bars) Hide() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.erase()
	b.quiet = time.Now().Add(patience)
}

func (b *Bars) tick() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.jobs) == 0 {
		return
	}
	b.timer.Reset(interval)
	now, due := time.Now(), false
	for _, j := range b.jobs {
		if j.printing {
			return
		}
		due = due || now.Sub(j.start) >= patience
	}
	if due && !now.Before(b.quiet) {
		b.draw(now, slices.SortedFunc(maps.Values(b.stages), func(a, b *stage) int { return cmp.Compare(a.id, b.id) }))
	}
}
