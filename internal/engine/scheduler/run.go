package scheduler

import (
	"fmt"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/ui/human"
)

// runBytesPerExecutor is how much a run reads for each executor that may hold a part of it.
// It makes a request of a few MiB even after compression.
const runBytesPerExecutor = 16 << 20

// run is some tasks for neighbouring partitions, which one core works through. Its executor fetches their input as one
// range, with a few large requests in place of many small ones.
//
// Each is still launched by itself. So small partitions that are costly to process never leave a core idle:
// a core that finds no other work takes over the second half of a run.
type run struct {
	next, end int // indexes of the tasks that have not been launched
}

// runs shares out the tasks of a stage's queue in runs.
type runs struct {
	// maxBytes and maxTasks bound a run. They are zero in a stage that has none.
	maxBytes int64
	maxTasks int

	unclaimed int                  // the first task that no run has had
	paused    map[*executor][]*run // those whose last task has ended
	open      []*run               // those that may have tasks to spare, the longest unsplit first
}

// planRuns decides whether a stage that is starting has runs, which it does if two of its tasks would fit in one.
func (s *Scheduler) planRuns(st *stage) {
	if st.sizes == nil || st.located || len(s.executors) < 2 {
		return
	}
	cores := 0
	for _, e := range s.executors {
		cores += e.cores
	}
	maxBytes, maxTasks := int64(len(s.executors))*runBytesPerExecutor, (st.remaining+cores-1)/cores
	if s.cfg.ForceChoices {
		maxTasks = max(maxTasks, 3)
	}
	sizes := st.describeSizes()
	if maxTasks < 2 || sizes.Largest == 0 || 2*sizes.Median > maxBytes {
		return
	}
	st.queue.runs = runs{maxBytes: maxBytes, maxTasks: maxTasks, paused: map[*executor][]*run{}}
	s.chose(st, event.Choice{
		What: fmt.Sprintf("Neighbouring partitions run one after another on a core and share their requests, up to %s or %s together.",
			human.Plural(maxTasks, "partition"), human.Bytes(maxBytes)),
		Why: fmt.Sprintf("The median partition has %s, spread over %s.", human.Bytes(sizes.Median), human.Plural(len(s.executors), "executor")),
	})
}

// dequeueInRun takes a task for e from a run that it has paused, or else from a new one, or else from half of another's.
// It returns nil if no run has one. A task that must be tried again belongs to no run.
func (s *Scheduler) dequeueInRun(st *stage, e *executor) (index int, _ *run) {
	rs := &st.queue.runs
	if rs.maxTasks == 0 || st.throttle > 0 {
		return 0, nil
	}
	for {
		r := rs.resume(e)
		if r == nil {
			r = rs.claim(st)
		}
		if r == nil {
			r = rs.split()
		}
		if r == nil {
			return 0, nil
		}
		for r.next < r.end {
			index = r.next
			r.next++
			if st.tasks[index].queued && !s.excludesTask(st, index, e) {
				st.tasks[index].queued = false
				st.queue.waiting--
				return index, r
			}
		}
	}
}

func (rs *runs) pause(r *run, e *executor) {
	if r != nil && r.next < r.end && rs.maxTasks > 0 {
		rs.paused[e] = append(rs.paused[e], r)
	}
}

func (rs *runs) resume(e *executor) *run {
	paused := rs.paused[e]
	if len(paused) == 0 {
		return nil
	}
	r := pop(&paused)
	rs.paused[e] = paused
	return r
}

func (rs *runs) claim(st *stage) *run {
	for rs.unclaimed < st.Tasks && !st.tasks[rs.unclaimed].queued {
		rs.unclaimed++
	}
	if rs.unclaimed == st.Tasks {
		return nil
	}
	r, bytes := &run{rs.unclaimed, rs.unclaimed + 1}, st.sizes[rs.unclaimed]
	for ; r.end < min(st.Tasks, r.next+rs.maxTasks); r.end++ {
		bytes += st.sizes[r.end]
		if bytes > rs.maxBytes || !st.tasks[r.end].queued || st.partition(r.end) != st.partition(r.end-1)+1 {
			break
		}
	}
	rs.unclaimed, rs.open = r.end, append(rs.open, r)
	return r
}

func (rs *runs) split() *run {
	for len(rs.open) > 0 {
		first := rs.open[0]
		if rs.open = rs.open[1:]; first.next < first.end {
			second := &run{(first.next + first.end) / 2, first.end}
			first.end = second.next
			rs.open = append(rs.open, first, second)
			return second
		}
	}
	return nil
}
