package progress

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hinshun/vt10x"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/event/eventtest"
	"github.com/hibana-go/hibana/internal/task"
)

// screen is an emulated terminal that standard output and standard error share.
type screen struct {
	mu sync.Mutex
	vt10x.Terminal
}

func (s *screen) ShowsResults() bool { return true }

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Terminal.Write(p)
}

func (s *screen) print(text string) { _, _ = s.Write([]byte(strings.ReplaceAll(text, "\n", "\r\n"))) }

func (s *screen) expect(t *testing.T, want ...string) {
	t.Helper()
	synctest.Wait()
	var rows []string
	for row := range strings.Lines(s.String()) {
		rows = append(rows, strings.TrimRight(row, " \n"))
	}
	if got := strings.TrimRight(strings.Join(rows, "\n"), "\n"); got != strings.Join(want, "\n") {
		t.Errorf("the screen shows\n%s\nwant\n%s", got, strings.Join(want, "\n"))
	}
}

type run struct {
	*screen
	*eventtest.Script
	bars *Bars
}

func (r run) sleep(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
	r.Now = time.Now()
}

func play(t *testing.T, columns, rows int, test func(*testing.T, run)) {
	synctest.Test(t, func(t *testing.T) {
		s := &screen{Terminal: vt10x.New(vt10x.WithSize(columns, rows))}
		bars := New(s)
		r := run{s, eventtest.Start(bars), bars}
		r.sleep(0)
		test(t, r)
		r.Emit(&event.ApplicationEnd{})
	})
}

func (r run) begin(action string, id task.StageID) task.JobID {
	job := r.StartJob(action)
	r.Submit(eventtest.Chain(id, 0, 4, event.RDD{ID: 1}))
	return job
}

func TestBarsComeLateAndLeaveNothing(t *testing.T) {
	play(t, 100, 3, func(t *testing.T, r run) {
		r.print("one\ntwo\ncount: ") // the cursor is in the middle of the last row
		r.begin("Count", 1)
		r.sleep(499 * time.Millisecond)
		r.expect(t, "one", "two", "count:")

		r.Task(1, 0, task.Metrics{Input: task.Volume{Bytes: 4 << 20}})
		r.sleep(1501 * time.Millisecond)
		r.expect(t, "two", "count:", "Stage 1 Count at main.go:99              ████░░░░░░░░░░░░░ 1/4 tasks  2.0 MiB/s  6s left")

		r.EndJob()
		r.print("42\n")
		r.sleep(time.Minute)
		r.expect(t, "two", "count: 42")
	})
}

func TestOneJobsResultIsKeptWhileAnotherRuns(t *testing.T) {
	play(t, 40, 10, func(t *testing.T, r run) {
		r.begin("Count", 1)
		r.begin("Count", 2)
		r.sleep(time.Second)
		r.expect(t, "", "Stage 1 0/4 tasks  1s so far", "Stage 2 0/4 tasks  1s so far")

		r.Emit(&event.StageEnd{Stage: 2})
		r.EndJob()
		r.print("a\nb\n")
		r.sleep(time.Second)
		r.expect(t, "a", "b", "", "Stage 1 0/4 tasks  2s so far")

		r.bars.Hide()
		r.print("warning\nmore\n")
		r.expect(t, "a", "b", "warning", "more")
	})
}

func TestNoBarsWhileRecordsMayBePrinted(t *testing.T) {
	play(t, 80, 10, func(t *testing.T, r run) {
		r.begin("Foreach", 1)
		r.sleep(time.Minute)
		r.expect(t)
	})
}

func TestManyStagesFitASmallScreen(t *testing.T) {
	play(t, 20, 4, func(t *testing.T, r run) {
		for id := range task.StageID(10) {
			r.begin("Count", id+1)
		}
		r.sleep(time.Second)
		r.expect(t, "", "Stage 1 0/4 tasks …", "Stage 2 0/4 tasks …", "and 8 more stages")
	})
}

func TestNamesCannotControlTheTerminal(t *testing.T) {
	s := stage{id: 1, name: "Map at \x1b[2J\n.go:1", tasks: 1}
	if line := s.line(time.Time{}, 120); !strings.Contains(line, `Map at \x1b[2J\n.go:1`) {
		t.Errorf("got %q", line)
	}
}
