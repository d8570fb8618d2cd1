package master

import (
	"bytes"
	"encoding/base64"
	"os"
	"reflect"
	"testing"

	"google.golang.org/protobuf/proto"
)

func TestExecutorsSurviveARestartWhoeverReturnsFirst(t *testing.T) {
	for _, order := range []string{"abd", "adb", "dab"} {
		t.Run(order, func(t *testing.T) {
			simulate(t, func(t *testing.T, s *simulation) {
				a, b := s.addWorker("a", 4, 8), s.addWorker("b", 4, 8)
				d := s.newDriver("app", resources(2, 1))
				d.spec.MaxCores = 4
				s.must(d.connect())
				s.restart()
				s.wantWorkers("a:UNKNOWN b:UNKNOWN")
				for _, peer := range order {
					map[rune]func(){'a': a.connect, 'b': b.connect, 'd': func() { s.must(d.connect()) }}[peer]()
					s.pass(timeout / pings)
				}
				s.pass(2 * timeout)
				a.wantRunning("app/1")
				b.wantRunning("app/2")
				if app := s.m.Snapshot().Applications[0]; len(d.exits) > 0 || app.Cores != 4 {
					t.Errorf("the driver heard of the exits %v, and the master counts %d cores", d.exits, app.Cores)
				}
			})
		})
	}
}

func TestThoseThatDoNotReturnAreGivenUp(t *testing.T) {
	simulate(t, func(_ *testing.T, s *simulation) {
		a, b := s.addWorker("a", 8, 8), s.addWorker("b", 4, 8)
		id := s.submit(true)
		d := s.addDriver("app", resources(1, 1), 2)
		s.addDriver("gone", resources(1, 1), 2)
		a.wantRunning(id+"/1", "app/1", "gone/1")
		s.restart()
		b.connect()
		s.must(d.connect())
		s.pass(timeout - timeout/pings)
		b.wantRunning("app/2", "gone/2")
		_, err := s.m.logServer(id, "1")
		s.wantError(err, "a has not returned yet")

		s.pass(timeout / pings)
		s.wantWorkers("a:DEAD b:ALIVE")
		b.wantRunning(id+"/2", "app/2", "app/1.1")
		s.restart()
		s.wantWorkers("b:UNKNOWN")
	})
}

func TestExitsWhileTheMasterWasAwayAreHeard(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		w := s.addWorker("a", 4, 8)
		id := s.submit(true)
		d := s.addDriver("app", resources(1, 1), 1)
		s.restart()
		w.exit(id+"/1", 0)
		w.exit("app/1", 2)
		s.must(d.connect())
		w.connect()
		s.wantState(id, "FINISHED", "")
		w.wantRunning("app/1.1")
		if exit := d.exits["1"]; exit.GetReason() != "exit status 2" {
			t.Errorf("the executor ended with %v", exit)
		}
		s.wantLogServer("app", "1", "address-a")
	})
}

func TestApplicationsKeepTheirPlaceInTheQueue(t *testing.T) {
	simulate(t, func(_ *testing.T, s *simulation) {
		w := s.addWorker("a", 1, 8)
		holder := s.addDriver("z-holder", resources(1, 1), 1)
		first, gone, last := s.addDriver("y-first", resources(1, 1), 1), s.addDriver("x-gone", resources(1, 1), 1), s.addDriver("w-last", resources(1, 1), 1)
		s.restart()
		w.connect()
		s.must(last.connect())
		s.must(holder.connect())
		holder.finish("")
		w.wantRunning()
		s.must(first.connect())
		first.wantExecutors("a:1")

		first.finish("")
		s.pass(placeKept)
		last.wantExecutors("a:1")
		s.pass(timeout)
		s.wantState(gone.spec.Id, "UNKNOWN", "did not return")
	})
}

func TestApplicationsAndTheirExecutorsAreRemembered(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		w := s.addWorker("a", 4, 8)
		s.addDriver("failed", resources(1, 1), 1).finish("no input")
		killed, running := s.addDriver("killed", resources(1, 1), 1), s.addDriver("running", resources(1, 1), 1)
		s.must(s.kill("killed"))
		w.exit("running/1", 2)
		s.pass(saveInterval)
		before := s.m.Snapshot().Applications
		s.must(os.WriteFile(s.m.applicationFile("damaged"), []byte(`{"version": 1, "sta`), 0o600))

		s.restart()
		s.must(running.connect())
		w.connect()
		if after := s.m.Snapshot().Applications; !reflect.DeepEqual(after, before) {
			t.Errorf("the applications\n%+v\nbecame\n%+v", before, after)
		}
		for _, id := range []string{"failed", "killed", "running"} {
			s.wantLogServer(id, "1", "address-a")
		}
		s.wantError(killed.connect(), "was killed")
	})
}

func TestRecordKeepsSubmissionsWhole(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		w := s.addWorker("a", 2, 8)
		failed := s.submit(false)
		w.exit(failed+"/1", 3)
		before := s.status(failed)
		killed := s.submit(true)
		spec := s.submission()
		spec.Program.Args, spec.Settings, spec.Files = [][]byte{{0xff}}, map[string]string{"name": "value"}, map[string]string{"data": s.program}
		waiting, err := s.trySubmit(proto.CloneOf(spec))
		s.must(err)
		w.silent = true // so that the order to stop is lost
		s.must(s.kill(killed))

		s.restart()
		w.connect()
		if after := s.status(failed); !proto.Equal(after, before) {
			t.Errorf("the status %v became %v", before, after)
		}
		s.wantState(killed, "KILLED", "")
		w.wantRunning(waiting + "/1")
		if got := w.lastStart.GetDriver(); !proto.Equal(got, spec) {
			t.Errorf("the submission %v became %v", spec, got)
		}
	})
}

func TestRecordHoldsNoApplicationKey(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		s.addWorker("a", 4, 8)
		key := s.addDriver("app", resources(1, 1), 1).spec.Key
		id := s.submit(false)
		content, err := os.ReadFile(s.m.recordFile())
		s.must(err)
		ofApplication, err := os.ReadFile(s.m.applicationFile("app"))
		s.must(err)
		content = append(content, ofApplication...)
		if !bytes.Contains(content, []byte(id)) || bytes.Contains(content, key) || bytes.Contains(content, base64.StdEncoding.AppendEncode(nil, key)) {
			t.Errorf("the record is %s", content)
		}
	})
}

func TestDamagedRecordIsRefusedAndKept(t *testing.T) {
	const program = `"submission": {"program": {"name": "job"}}`
	for record, want := range map[string]string{
		``:                            "remove it to start without",
		`{"version": 1, "workers": [`: "remove it to start without",
		`{"version": 2}`:              "format version 2",
		`{"version": 1, "workers": [{"id": "a"}]}`:                                                 `worker "a"`,
		`{"version": 1, "submissions": [{` + program + `}]}`:                                       "is incomplete",
		`{"version": 1, "submissions": [{"status": {"state": "STATE_WAITING"}}]}`:                  "is incomplete",
		`{"version": 1, "submissions": [{"status": {"state": "STATE_RUNNING"}, ` + program + `}]}`: "is incomplete",
	} {
		t.Run(want, func(t *testing.T) {
			simulate(t, func(t *testing.T, s *simulation) {
				s.stop()
				s.must(os.WriteFile(s.m.recordFile(), []byte(record), 0o600))
				err := s.start()
				s.wantError(err, want)
				s.wantError(err, s.m.recordFile())
				if kept, err := os.ReadFile(s.m.recordFile()); err != nil || string(kept) != record {
					t.Errorf("the record %s became %s, %v", record, kept, err)
				}
			})
		})
	}
}

func TestUnknownFieldsAndAHalfWrittenRecordAreIgnored(t *testing.T) {
	simulate(t, func(_ *testing.T, s *simulation) {
		s.must(os.WriteFile(s.m.recordFile(), []byte(`{"version": 1, "later": 1, "submissions": [{"status": {"id": "driver-1", "state": "STATE_FINISHED"}}]}`), 0o600))
		s.must(os.WriteFile(s.m.recordFile()+".new", bytes.Repeat([]byte("{"), 10_000), 0o600))
		s.restart()
		id := s.submit(false)
		s.restart()
		s.wantState("driver-1", "FINISHED", "")
		s.wantState(id, "WAITING", "")
	})
}
