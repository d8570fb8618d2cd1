package master

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
	"github.com/hibana-go/hibana/internal/ui/overview"
)

// In each of these tests, the first to arrive is the last to end. It must be remembered, for someone
// is probably waiting to hear how it ended.

func TestSubmissionsAreForgottenInOrderOfTheirEnd(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		w := s.addWorker("a", 2, 8)
		long := s.submit(false)
		s.addToRecord(retained, wire.State_STATE_FINISHED)
		s.pass(time.Second)
		w.exit(long+"/1", 3)
		s.restart()
		s.wantState(long, "FAILED", "exit status 3")
		s.wantError(s.kill("driver-0"), "knows no submission")
		if n := len(s.m.Snapshot().Submissions); n != retained {
			t.Errorf("%d are remembered, want %d", n, retained)
		}
	})
}

func TestApplicationsAreForgottenInOrderOfTheirEnd(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		long := s.addDriver("long", resources(1, 1), 0)
		s.addDriver("short-0", resources(1, 1), 0).finish("")
		s.m.do(func() { // without records, which would take long to write
			for i := 1; i < retained; i++ {
				status := &wire.Status{Id: fmt.Sprint("short-", i), State: wire.State_STATE_FINISHED, EndUnixMs: time.Now().UnixMilli()}
				s.m.applications = append(s.m.applications, recall(&wire.ApplicationRecord{Status: status}))
			}
		})
		s.pass(time.Second)
		long.finish("")
		s.wantState("long", "FINISHED", "")
		s.wantError(s.kill("short-0"), "knows no submission or application")
		if _, err := os.Stat(s.m.applicationFile("short-0")); err == nil {
			t.Error("the record of a forgotten application is still there")
		}
		if n := len(s.m.Snapshot().Applications); n != retained {
			t.Errorf("%d are remembered, want %d", n, retained)
		}
	})
}

func TestWorkersAreForgottenInOrderOfTheirLoss(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		long := s.addWorker("long", 1, 1)
		s.m.do(func() { // in one change, to save the record only once
			for i := range retained {
				w := &worker{Worker: s.newWorker(fmt.Sprint("short-", i), 1, 1).info}
				s.m.workers = append(s.m.workers, w)
				s.m.loseWorker(w, "disconnected")
			}
		})
		s.pass(time.Second)
		long.disconnect()
		workers := s.m.Snapshot().Workers
		if len(workers) != retained || workers[0].ID != "long" || workers[1].ID != "short-1" {
			t.Errorf("%d are remembered, starting with %s and %s", len(workers), workers[0].ID, workers[1].ID)
		}
	})
}

func TestExecutorsAreForgottenInOrderOfTheirEnd(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		w := s.addWorker("a", 2, 8)
		d := s.addDriver("app", resources(1, 1), 2)
		for i := range retainedExecutors {
			d.update.Released = []string{fmt.Sprint(i + 2)}
			d.tell()
		}
		w.exit("app/1", 1)
		s.wantLogServer("app", "1", "address-a")
		executors := s.m.Snapshot().Applications[0].Executors
		if len(executors) != retainedExecutors+2 || slices.ContainsFunc(executors, func(e overview.Process) bool { return e.ID == "2" }) {
			t.Errorf("%d are remembered, starting with %v", len(executors), executors[:2])
		}
	})
}

func TestFilesInUseDoNotExpire(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		spec := s.submission()
		spec.Files = map[string]string{"data": s.upload("a file")}
		_, err := s.trySubmit(spec)
		s.must(err)
		d := s.newDriver("app", resources(1, 1))
		d.spec.Program.Blob = s.upload("an application")
		s.must(d.connect())
		unused := s.upload("unused")
		_, err = s.m.blobs.Use(unused) // dates the file by the fake clock
		s.must(err)

		s.pass(s.config.Retain + time.Second)
		s.must(s.m.expireBlobs())
		for hash, want := range map[string]bool{s.program: true, spec.Files["data"]: true, d.spec.Program.Blob: true, unused: false} {
			if _, err := s.m.blobs.Use(hash); (err == nil) != want {
				t.Errorf("file %s: got %v, want kept = %t", hash, err, want)
			}
		}
	})
}
