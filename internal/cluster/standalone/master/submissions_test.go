package master

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"connectrpc.com/connect"

	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
)

func TestSubmissionEndsAsItsDriverDoes(t *testing.T) {
	simulate(t, func(_ *testing.T, s *simulation) {
		good, bad, lost := s.submit(false), s.submit(false), s.submit(false)
		s.wantState(good, "WAITING", "no workers")
		w := s.addWorker("a", 4, 8)
		s.wantState(good, "RUNNING", "")
		w.exit(good+"/1", 0)
		w.exit(bad+"/1", 3)
		s.wantLogServer(bad, "1", "address-a")
		w.disconnect()
		s.wantState(good, "FINISHED", "")
		s.wantState(bad, "FAILED", "exit status 3")
		s.wantState(lost, "FAILED", "a was lost")
	})
}

func TestSupervisedDriverRestartsEverMoreSlowly(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		w := s.addWorker("a", 2, 8)
		id := s.submit(true)
		attempt := 1
		fail := func(wait time.Duration) {
			t.Helper()
			w.exit(fmt.Sprint(id, "/", attempt), 1)
			if wait > 0 {
				s.pass(wait - time.Millisecond)
				s.wantState(id, "WAITING", "start again after: exit status 1")
				s.pass(time.Millisecond)
			}
			attempt++
			w.wantRunning(fmt.Sprint(id, "/", attempt))
		}
		for attempt <= retainedAttempts {
			fail(min(time.Duration(attempt-1)*time.Second, time.Minute))
		}
		s.pass(time.Minute) // a steady run starts the count again
		fail(0)
		w.exit(fmt.Sprint(id, "/", attempt), 0)
		s.wantState(id, "FINISHED", "")
		if kept := s.status(id).Attempts; len(kept) != retainedAttempts || kept[0].Number != 3 {
			t.Errorf("%d attempts are kept, from number %d", len(kept), kept[0].Number)
		}
	})
}

func TestOldAttemptIsStoppedWhenItsWorkerReturns(t *testing.T) {
	simulate(t, func(_ *testing.T, s *simulation) {
		a, b := s.addWorker("a", 4, 8), s.addWorker("b", 2, 8)
		id := s.submit(true)
		a.disconnect()
		a.connect()
		a.wantRunning()
		b.wantRunning(id + "/2")
		s.wantState(id, "RUNNING", "")
	})
}

func TestDriversLeaveRoomForExecutors(t *testing.T) {
	simulate(t, func(_ *testing.T, s *simulation) {
		w := s.addWorker("a", 4, 8)
		large := s.submission()
		large.Executor = resources(2, 1)
		first, err := s.trySubmit(large)
		s.must(err)
		// The third would leave room for an executor of its own, but not for one of the first.
		second, third := s.submit(false), s.submit(false)
		w.wantRunning(first+"/1", second+"/1")
		s.wantState(third, "WAITING", "none would be left for an executor of "+first+" (2 cores and 1GiB)")

		w.exit(first+"/1", 0)
		fourth, fifth := s.submit(false), s.submit(false)
		w.wantRunning(second+"/1", third+"/1", fourth+"/1")
		s.wantState(fifth, "WAITING", "")
	})
}

func TestAWaitingDriverIsToldTheTrueReason(t *testing.T) {
	simulate(t, func(_ *testing.T, s *simulation) {
		s.addWorker("a", 3, 8)
		s.submit(false)
		spec := s.submission()
		spec.Executor = resources(2, 1)
		id, err := s.trySubmit(spec)
		s.must(err)
		s.wantState(id, "WAITING", "a worker has room for the driver, but none would be left for its own executor")
		s.addDriver("app", resources(2, 1), 1)
		s.pass(timeout / pings)
		s.wantState(id, "WAITING", "no worker has 1 core and 1GiB to spare")
	})
}

// addDriverOf connects the application of a submission's running attempt.
func (s *simulation) addDriverOf(submission, id string) *fakeDriver {
	d := s.newDriver(id, resources(1, 1))
	d.spec.Submission, d.update.Wanted = submission, 0
	s.must(d.connect())
	return d
}

func TestAnApplicationEndsAsItsDriverDoes(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		w := s.addWorker("a", 8, 8)
		killed, silent, explained, away := s.submit(false), s.submit(false), s.submit(false), s.submit(false)

		d := s.addDriverOf(killed, "killed")
		w.silent = true
		s.must(s.kill(killed))
		d.finish("") // it takes the signal for a reason to end without an error
		w.silent = false
		s.wantState("killed", "KILLED", "on request")

		s.addDriverOf(silent, "first").finish("")
		d = s.addDriverOf(silent, "last")
		d.update.Jobs = &wire.Jobs{Succeeded: 2, Failed: 1}
		d.finish("")
		w.exit(silent+"/1", 1)

		s.addDriverOf(explained, "explained").finish("no such file\nand a stack")
		w.exit(explained+"/1", 1)

		s.addDriverOf(away, "away")
		s.restart()
		w.exit(away+"/1", 0)
		w.connect()
		s.wantState("away", "FINISHED", "")
		s.wantState("first", "FINISHED", "")
		s.wantState("last", "FAILED", "its driver failed: exit status 1")
		if got := s.status(explained).Reason; got != "exit status 1: no such file" {
			t.Errorf("the submission failed with %q", got)
		}
		if got := s.m.Snapshot().Submissions[1].Jobs; got.Succeeded != 2 || got.Failed != 1 {
			t.Errorf("the submission's jobs are %+v", got)
		}
	})
}

func TestKillSubmission(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		w := s.addWorker("a", 2, 8)
		running, waiting := s.submit(true), s.submit(true)
		s.must(s.kill(waiting))
		s.wantState(waiting, "KILLED", "")

		w.silent = true
		s.must(s.kill(running))
		s.wantState(running, "RUNNING", "") // until its process has ended
		w.silent = false
		s.pass(timeout)
		s.wantState(running, "KILLED", "")
		w.wantRunning()

		s.wantError(s.kill(running), "already ended: KILLED")
		if err := s.kill("driver-0"); connect.CodeOf(err) != connect.CodeNotFound {
			t.Errorf("killing an unknown submission gave %v", err)
		}
	})
}

func TestSubmissionsThatCannotRunAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*wire.Submission){
		"lower --driver-cores":      func(s *wire.Submission) { s.Driver = resources(5, 1) },
		"lower --executor-cores":    func(s *wire.Submission) { s.Executor = resources(1, 9) },
		"no room for both":          func(s *wire.Submission) { s.Driver, s.Executor = resources(2, 1), resources(3, 1) },
		"must be positive":          func(s *wire.Submission) { s.Driver = nil },
		`"" is not a file name`:     func(s *wire.Submission) { s.Program = nil },
		`"../x" is not a file name`: func(s *wire.Submission) { s.Files = map[string]string{"../x": s.Program.Blob} },
		"data was not uploaded":     func(s *wire.Submission) { s.Files = map[string]string{"data": strings.Repeat("0", 64)} },
	} {
		t.Run(want, func(t *testing.T) {
			simulate(t, func(t *testing.T, s *simulation) {
				s.addWorker("a", 4, 8)
				s.addWorker("too-small-to-help", 1, 8)
				spec := s.submission()
				spoil(spec)
				_, err := s.trySubmit(spec)
				s.wantError(err, want)
				if listed := s.m.Snapshot().Submissions; len(listed) > 0 {
					t.Errorf("the master lists %v", listed)
				}
			})
		})
	}
}

func TestDriverTakesTheWorkerThatItsExecutorDoesNotNeed(t *testing.T) {
	simulate(t, func(_ *testing.T, s *simulation) {
		s.addWorker("large", 4, 8)
		small := s.addWorker("small", 1, 8)
		spec := s.submission()
		spec.Executor = resources(4, 1)
		id, err := s.trySubmit(spec)
		s.must(err)
		small.wantRunning(id + "/1")
	})
}

func TestSubmissionThatCannotBeSavedIsRefused(t *testing.T) {
	simulate(t, func(_ *testing.T, s *simulation) {
		w := s.addWorker("a", 4, 8)
		obstacle := s.m.recordFile() + ".new"
		s.must(os.Mkdir(obstacle, 0o700))
		_, err := s.trySubmit(s.submission())
		s.wantError(err, "saving the master's record")
		w.wantRunning()

		s.must(os.Remove(obstacle))
		w.wantRunning(s.submit(false) + "/1")
	})
}

func TestQueueHasALimit(t *testing.T) {
	simulate(t, func(_ *testing.T, s *simulation) {
		s.addToRecord(maxSubmissions-1, wire.State_STATE_WAITING)
		last := s.submit(false)
		_, err := s.trySubmit(s.submission())
		s.wantError(err, "1000 submissions are waiting or running")
		s.must(s.kill(last))
		s.submit(false)
	})
}

// addToRecord adds submissions named driver-0, driver-1 and so on, and saves the record once for all of them.
func (s *simulation) addToRecord(n int, state wire.State) {
	s.m.do(func() {
		for i := range n {
			status := &wire.Status{Id: fmt.Sprint("driver-", i), State: state, EndUnixMs: time.Now().UnixMilli()}
			s.m.submissions = append(s.m.submissions, &submission{SubmissionRecord: &wire.SubmissionRecord{Status: status, Submission: s.submission()}})
		}
		s.m.unsaved = true
	})
}
