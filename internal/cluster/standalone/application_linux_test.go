package standalone_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/cluster"
	ct "github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/cluster/standalone"
	"github.com/hibana-go/hibana/internal/cluster/standalone/master"
)

const hostA, hostB = "127.0.0.1", "127.0.0.2"

var all = cluster.Demand{Executors: cluster.Unlimited}

func TestApplicationRunsAndLeavesOnlyItsLogs(t *testing.T) {
	c := startCluster(t)
	w := c.addWorker(hostA, 3, 256)
	c.addWorker(hostB, 1, 256)
	app := c.openApp("executorEnv.COLOUR=red", "a b", "$HOME", "\xff")
	app.want(all)
	e := app.started(hostA+"×3", hostB+"×1")[hostA]
	if !slices.Equal(e.Args[:2], app.Args[:2]) || len(e.Args) != 3 || !slices.Contains(e.Env, "COLOUR=red") {
		t.Errorf("arguments %q, or COLOUR is not set", e.Args)
	}
	if all := strings.Join(e.Env, ""); strings.Contains(all, string(app.Key)) || strings.Contains(all, string(c.config.Key)) {
		t.Error("a key is in the environment")
	}
	if got := app.await("RUNNING").Cores; got != 4 {
		t.Errorf("the snapshot has %d cores", got)
	}

	app.Close(errors.New("no luck"))
	if got := app.await("FAILED"); got.Reason != "no luck" || got.Cores != 0 || ct.Running(e.PID) {
		t.Errorf("after Close: %+v", got)
	}
	for _, path := range []string{e.Scratch, e.KeyFile} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s is left", path)
		}
	}
	if _, err := os.Stat(filepath.Join(w.Dir, "hibana-apps", app.ID, string(e.ID), "stderr")); err != nil {
		t.Error(err)
	}
}

func TestApplicationsShareInOrderOfArrival(t *testing.T) {
	c := startCluster(t, func(c *master.Config) { c.DefaultCores = 2 })
	w := c.addWorker(hostA, 3, 256)
	c.addWorker(hostB, 2, 256)
	first, second, third := c.openApp(""), c.openApp("executor.cores=1 cores.max=9"), c.openApp("executor.cores=1 cores.max=1")
	first.want(all)
	first.started(hostA+"×1", hostB+"×1")
	second.want(all)
	second.started(hostA+"×1", hostA+"×1", hostB+"×1")
	third.want(all)
	if reason := third.await("WAITING").Reason; !strings.Contains(reason, "other applications hold them") {
		t.Errorf("it waits because %s", reason)
	}
	second.Close(nil)
	second.await("FINISHED")
	ct.Next[cluster.Started](t, third)
	if cached := ct.Must(os.ReadDir(filepath.Join(w.Dir, "hibana-downloads"))); len(cached) != 1 {
		t.Errorf("the worker has %v for one program", cached)
	}
}

func TestDemandGrowsTowardTheDataAndShrinks(t *testing.T) {
	c := startCluster(t)
	c.addWorker(hostA, 4, 256)
	c.addWorker(hostB, 1, 256)
	app := c.openApp("executor.cores=1")
	app.want(cluster.Demand{Executors: 1, Hosts: map[string]int{hostB: 5}})
	first := anyOf(app.started(hostB + "×1"))
	app.want(cluster.Demand{Executors: 2})
	app.started(hostA + "×1")

	app.want(cluster.Demand{Executors: 1})
	if err := app.Release(t.Context(), first.ID); err != nil {
		t.Fatal(err)
	}
	if got := ct.Next[cluster.Exited](t, app); got != (cluster.Exited{Executor: first.ID, Reason: "released", Blameless: true}) || ct.Running(first.PID) {
		t.Errorf("got %+v", got)
	}
	if got := app.await("RUNNING"); got.Cores != 1 {
		t.Errorf("after the release: %+v", got)
	}
}

func TestLostExecutorsAreReplaced(t *testing.T) {
	c := startCluster(t)
	c.addWorker(hostA, 2, 256)
	w := c.addWorker(hostB, 1, 256)
	app := c.openApp("executor.cores=1")
	app.want(cluster.Demand{Executors: 1})
	if err := syscall.Kill(anyOf(app.started(hostA+"×1")).PID, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if got := ct.Next[cluster.Exited](t, app); got.Reason != "signal: killed" || got.Blameless {
		t.Errorf("killed: %+v", got)
	}
	second := anyOf(app.started(hostB + "×1"))
	w.stop()
	if got := ct.Next[cluster.Exited](t, app); !got.Blameless || ct.Running(second.PID) {
		t.Errorf("with its worker: %+v", got)
	}
	app.started(hostA + "×1")
	c.awaitWorker(hostB, "STOPPED")
}

func TestBrokenWorkerIsPassedOver(t *testing.T) {
	c := startCluster(t)
	broken := c.addWorker(hostA, 4, 256)
	c.addWorker(hostB, 1, 256)
	if err := os.Remove(filepath.Join(broken.Dir, "hibana-downloads")); err != nil {
		t.Fatal(err)
	}
	app := c.openApp("executor.cores=1")
	app.want(cluster.Demand{Executors: 1})
	ct.Next[cluster.Started](t, app)
	if got := ct.Next[cluster.Exited](t, app).Reason; !strings.Contains(got, "could not start it") {
		t.Errorf("the reason is %q", got)
	}
	app.started(hostB + "×1")
}

func TestCrashIsExplainedAndLogged(t *testing.T) {
	c := startCluster(t)
	w := c.addWorker(hostA, 1, 256)
	app := c.openApp("", ct.Crash)
	app.want(all)
	ct.Next[cluster.Started](t, app)
	if got := ct.Next[cluster.Exited](t, app).Reason; !strings.HasPrefix(got, "exit status 2: panic: told to crash, in ") || !strings.Contains(got, "TestMain (") {
		t.Errorf("the reason is %q", got)
	}
	app.Close(nil)
	w.stop()
	c.awaitWorker(hostA, "STOPPED")
	c.runWorker(w.Config) // logs outlast their worker
	if got := ct.Receive(t, c.follow(app.ID+"/1")); got.err != nil || !strings.Contains(got.stderr, "clustertest.ServeIfExecutor") {
		t.Errorf("the log is %+v", got)
	}
	wantError(t, ct.Receive(t, c.follow(app.ID)).err, "APPLICATION/EXECUTOR")
}

func TestRestartedMasterPicksUpExecutors(t *testing.T) {
	c := startCluster(t)
	c.addWorker(hostA, 1, 256)
	c.addWorker(hostB, 1, 256)
	app := c.openApp("")
	app.want(all)
	executors := app.started(hostA+"×1", hostB+"×1")

	c.Close()
	if err := syscall.Kill(executors[hostB].PID, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	c.startMaster()
	if got := ct.Next[cluster.Exited](t, app); got.Executor != executors[hostB].ID {
		t.Errorf("got %+v", got)
	}
	if replacement := anyOf(app.started(hostB + "×1")); replacement.ID == executors[hostA].ID || replacement.ID == executors[hostB].ID {
		t.Errorf("the id %s is used again", replacement.ID)
	}
	if got := app.await("RUNNING"); got.Cores != 2 || !ct.Running(executors[hostA].PID) {
		t.Errorf("after the restart: %+v", got)
	}
}

func TestRestartedMasterGivesUpThoseThatDoNotReturn(t *testing.T) {
	c := startCluster(t)
	c.addWorker(hostA, 1, 256)
	gone := c.addWorker(hostB, 1, 256)
	app := c.openApp("cores.max=1")
	app.want(all)
	orphan := anyOf(app.started(hostA + "×1"))

	c.Close()
	app.Close(nil)
	gone.stop()
	timeout(time.Second)(&c.config)
	c.startMaster()
	c.awaitWorker(hostB, "DEAD")
	ct.Eventually(t, "the orphan is stopped", func() bool { return !ct.Running(orphan.PID) })
}

func TestKillApplication(t *testing.T) {
	c := startCluster(t)
	app, s := c.openApp(""), c.submitter()
	app.want(all)
	if reason := app.await("WAITING").Reason; !strings.Contains(reason, "no workers") {
		t.Errorf("it waits because %s", reason)
	}
	c.addWorker(hostA, 1, 256)
	e := anyOf(app.started(hostA + "×1"))
	if err := s.Kill(t.Context(), app.ID); err != nil {
		t.Fatal(err)
	}
	failure := ct.Next[cluster.Failed](t, app).Err
	wantError(t, failure, "was killed")
	if !cluster.WasKilled(failure) {
		t.Errorf("%v does not count as a kill", failure)
	}
	ct.Next[cluster.Exited](t, app)
	if status := fmt.Sprint(ct.Must(s.Status(t.Context(), app.ID))); !strings.Contains(status, "{state KILLED}") || ct.Running(e.PID) {
		t.Errorf("status %s", status)
	}
	wantError(t, s.Kill(t.Context(), app.ID), "already ended")
	wantError(t, s.Kill(t.Context(), "nobody"), `knows no submission or application "nobody"`)
}

func TestImpossibleRequestsAreRefusedAtOnce(t *testing.T) {
	c := startCluster(t)
	c.addWorker(hostA, 2, 256)
	open := func(d *ct.Driver) error {
		_, err := standalone.Open(t.Context(), c.url, d.Application)
		return err
	}
	for settings, want := range map[string]string{
		"executor.memory=1g":           "no worker can run an executor of 1 core and 1GiB: the largest has 2 cores and 256MiB",
		"executor.cores=3":             "lower --executor-cores",
		"executor.cores=2 cores.max=1": "less than the 2 cores of one executor",
	} {
		wantError(t, open(ct.NewDriver(t, c.settings(settings))), want)
	}
	wantError(t, open(ct.NewDriver(t, c.settings(""), strings.Repeat("x", 5<<20))), "the limit is 4194304")
	wantError(t, open(ct.NewDriver(t, c.settings(""), strings.Repeat("x", 9<<20))), "exceeds")
	escaping := ct.NewDriver(t, c.settings(""))
	escaping.ID = "../up"
	wantError(t, open(escaping), "cannot be an application's id")
	wantError(t, open(c.openApp("").Driver), "already an application")
}
