package master

import (
	"testing"

	"github.com/hibana-go/hibana/internal/cluster"
)

func TestExecutorsOfALostWorkerAreReplaced(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		a, b := s.addWorker("a", 4, 8), s.addWorker("b", 2, 8)
		d := s.addDriver("app", resources(2, 1), 1)
		a.disconnect()
		s.settle()
		s.wantWorkers("a:DEAD b:ALIVE")
		b.wantRunning("app/2")
		if exit := d.exits["1"]; exit.GetReason() != "a was lost" || !exit.Blameless {
			t.Errorf("the executor ended with %v", exit)
		}
		_, err := s.m.logServer("app", "1")
		s.wantError(err, "is gone")

		a.connect() // it was only cut off, and still runs the old executor
		s.wantWorkers("a:ALIVE b:ALIVE")
		a.wantRunning()
		d.wantExecutors("b:2")
		s.wantLogServer("app", "1", "address-a")
	})
}

func TestSilentPeersAreLostAfterTheTimeout(t *testing.T) {
	simulate(t, func(_ *testing.T, s *simulation) {
		a, b := s.addWorker("a", 2, 8), s.addWorker("b", 2, 8)
		quiet := s.addDriver("quiet", resources(1, 1), 2)
		s.addDriver("lively", resources(1, 1), 2)
		a.silent, quiet.silent = true, true
		s.pass(timeout)
		s.wantWorkers("a:ALIVE b:ALIVE")
		s.wantState("quiet", "RUNNING", "")

		s.pass(timeout / pings)
		s.wantWorkers("a:DEAD b:ALIVE")
		s.wantState("quiet", "FAILED", "the driver was silent for 1m0s")
		b.wantRunning("lively/2", "lively/3")
	})
}

func TestLeavingWorkerGetsNothingNew(t *testing.T) {
	simulate(t, func(_ *testing.T, s *simulation) {
		a := s.addWorker("a", 4, 8)
		s.addWorker("b", 1, 8)
		a.leaving = true
		a.send(a.report())
		s.wantWorkers("a:LEAVING b:ALIVE")
		s.addDriver("app", resources(0, 1), cluster.Unlimited).wantExecutors("b:1")
	})
}

func TestOnlyAWorkerThatSawItsProcessesEndHasStopped(t *testing.T) {
	simulate(t, func(_ *testing.T, s *simulation) {
		a, b := s.addWorker("a", 1, 8), s.addWorker("b", 1, 8)
		s.addDriver("app", resources(1, 1), 2)
		a.leaving, b.leaving = true, true
		b.send(b.report())
		a.exit("app/1", 0)
		a.disconnect()
		b.disconnect()
		s.wantWorkers("a:STOPPED b:DEAD")
	})
}

func TestWorkerOnANewStreamKeepsItsProcesses(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		w := s.addWorker("a", 2, 8)
		d := s.addDriver("app", resources(1, 1), 2)
		old := w.stream
		w.connect()
		old.disconnect() // the master notices the end of the old stream only now
		s.settle()
		s.wantWorkers("a:ALIVE")
		w.wantRunning("app/1", "app/2")

		clear(w.processes) // it has restarted
		w.connect()
		w.wantRunning("app/3", "app/4")
		if len(d.exits) != 2 {
			t.Errorf("the driver heard of the exits %v, want two", d.exits)
		}
	})
}

func TestExecutorsEndWithTheirDriver(t *testing.T) {
	simulate(t, func(_ *testing.T, s *simulation) {
		w := s.addWorker("a", 2, 8)
		s.addDriver("app", resources(1, 1), 2).disconnect()
		s.settle()
		s.wantState("app", "FAILED", "the driver disconnected")
		w.wantRunning()
	})
}

func TestDriverOnANewStreamLearnsWhatItMissed(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		w := s.addWorker("a", 2, 8)
		d := s.addDriver("app", resources(1, 1), 2)
		w.exit("app/1", 0)
		s.pass(timeout)
		d.silent = true
		w.exit("app/2", 2)
		w.wantRunning("app/3", "app/4")

		// The driver never heard of executor 4, so that one makes way for one with a new id.
		s.must(d.connect())
		w.wantRunning("app/3", "app/1.1")
		d.wantExecutors("a:1 a:1")
		if exit := d.exits["2"]; exit.GetReason() != "exit status 2" || exit.Blameless {
			t.Errorf("the driver was told %v of an executor that crashed", exit)
		}
		for _, id := range []string{"1", "2", "3", "1.1"} {
			s.wantLogServer("app", id, "address-a")
		}
	})
}

func TestKilledApplicationCannotReturn(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		w := s.addWorker("a", 2, 8)
		d := s.addDriver("app", resources(1, 1), 2)
		s.must(s.kill("app"))
		if d.failed != "was killed" {
			t.Errorf("the driver was told %q", d.failed)
		}
		d.disconnect()
		s.wantError(d.connect(), "was killed")
		s.wantState("app", "KILLED", "")
		w.wantRunning()
	})
}
