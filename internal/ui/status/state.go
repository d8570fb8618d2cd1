package status

import (
	"time"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
)

// State is where a job, a stage or a task stands.
type State uint8

// The states.
const (
	Pending State = iota
	Running
	Succeeded
	Failed
	Killed
	Skipped
	// Unfinished is what was running where an event log ends. See [Store.MarkUnfinished].
	Unfinished
)

func (s State) String() string {
	return [...]string{"pending", "running", "succeeded", "failed", "killed", "skipped", "unfinished"}[s]
}

func stateOf(o event.Outcome) State {
	switch o {
	case event.Succeeded:
		return Succeeded
	case event.Killed:
		return Killed
	default:
		return Failed
	}
}

// Counts tallies jobs, stages or tasks by state.
type Counts struct {
	Running, Succeeded, Failed, Killed, Skipped int
	// Unfinished is set if those that Running counts are [Unfinished].
	Unfinished bool
}

// Started is the number that are running or have run.
func (c Counts) Started() int { return c.Running + c.Succeeded + c.Failed + c.Killed }

func (c *Counts) add(s State, n int) {
	switch s {
	case Running:
		c.Running += n
	case Succeeded:
		c.Succeeded += n
	case Failed:
		c.Failed += n
	case Killed:
		c.Killed += n
	case Skipped:
		c.Skipped += n
	}
}

func (c *Counts) end(s State) {
	c.Running--
	c.add(s, 1)
}

// Totals sums a set of tasks.
type Totals struct {
	Tasks Counts
	// Busy is the time from launch to end, and Metrics what was reported, over the tasks that ended.
	Busy    time.Duration
	Metrics task.Metrics
}

func (t *Totals) end(ended *Task) {
	t.Tasks.end(ended.State)
	t.Busy += ended.Duration
	sum, m := &t.Metrics, &ended.Metrics
	sum.RunTime += m.RunTime
	sum.SpilledBytes += m.SpilledBytes
	addVolume(&sum.Input, m.Input)
	addVolume(&sum.Output, m.Output)
	addVolume(&sum.ShuffleRead, m.ShuffleRead)
	addVolume(&sum.ShuffleWrite, m.ShuffleWrite)
}

func addVolume(sum *task.Volume, v task.Volume) {
	sum.Bytes += v.Bytes
	sum.Records += v.Records
}

// Span is when something ran. Start and End are zero until they happen.
type Span struct {
	Start, End time.Time
	// Duration runs up to the snapshot if there is no End yet.
	Duration time.Duration
}

// Ended reports whether the span has an end.
func (s Span) Ended() bool { return !s.End.IsZero() }

func (s *Span) measure(now time.Time) {
	if s.Ended() {
		now = s.End
	}
	if !s.Start.IsZero() {
		s.Duration = max(now.Sub(s.Start), 0)
	}
}
