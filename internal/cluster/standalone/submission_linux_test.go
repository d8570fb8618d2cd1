package standalone_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/cluster"
	ct "github.com/hibana-go/hibana/internal/cluster/clustertest"
)

// untilFile is a script's wait for the file that its first argument names.
const untilFile = `until [ -e "$1" ]; do sleep 0.02; done;`

func TestDriverGetsItsInputAndGivesItsOutput(t *testing.T) {
	c := startCluster(t)
	c.addWorker(hostA, 2, 256)
	s := c.script("app.name=report", `cat; printf '<%s>' "$@" "$(cat data)"; echo "$HIBANA_CONF" >&2; exit 3`, "a b", `$HOME "'`, "\xff")
	s.Files = map[string]string{"data": filepath.Join(t.TempDir(), "local")}
	write(t, s.Files["data"], "content")
	id := c.submit(s)
	got := ct.Receive(t, c.follow(id))
	if got.stdout != "<a b><$HOME \"'><\xff><content>" || !strings.Contains(got.stderr, `"spark.app.name":"report"`) || got.status != 3 || got.err != nil {
		t.Errorf("got %+v", got)
	}
	if status := fmt.Sprint(ct.Must(c.submitter().Status(t.Context(), id))); !strings.Contains(status, "{state FAILED} {reason exit status 3}") {
		t.Errorf("status %s", status)
	}
}

func TestSupervisedDriverRunsUntilItSucceeds(t *testing.T) {
	c := startCluster(t)
	first := c.addWorker(hostA, 3, 256)
	marks := t.TempDir()
	id := c.submit(c.script("driver.supervise=true", `n=$(ls "$1" | wc -l); echo run $n; touch "$1/$n"; case $n in 0) exit 1;; 1) exec sleep 600;; esac`, marks))
	ct.Eventually(t, "the second attempt runs", func() bool { return len(ct.Must(os.ReadDir(marks))) == 2 })
	c.addWorker(hostB, 2, 256)
	first.stop()
	if last := c.awaitSubmission(id, "FINISHED", 3).Attempts[2]; last.Host != hostB {
		t.Errorf("the last attempt is %+v", last)
	}
	c.awaitWorker(hostA, "STOPPED")
	if got := ct.Receive(t, c.follow(id)); got.stdout != "run 2\n" || !strings.Contains(got.stderr, "may be missing") || got.status != 0 || got.err != nil {
		t.Errorf("without the first worker: %+v", got)
	}
	c.runWorker(first.Config)
	if got := ct.Receive(t, c.follow(id)); got.stdout != "run 0\nrun 1\nrun 2\n" {
		t.Errorf("with it: %+v", got)
	}
	if got := ct.Receive(t, c.follow(id+"/2")); got.stdout != "run 1\n" {
		t.Errorf("one attempt: %+v", got)
	}
	wantError(t, ct.Receive(t, c.follow(id+"/4")).err, "lists what there is")
}

func TestDriverLostWithItsWorkerFails(t *testing.T) {
	c := startCluster(t)
	w := c.addWorker(hostA, 2, 256)
	ready := filepath.Join(t.TempDir(), "ready")
	id := c.submit(c.script("", `trap 'exit 0' TERM; touch "$1"; while :; do sleep 0.02; done`, ready))
	ct.Eventually(t, "it runs", func() bool { _, err := os.Stat(ready); return err == nil })
	w.stop()
	wantError(t, ct.Receive(t, c.follow(id)).err, "failed: its worker shut down")
}

func TestSubmissionsSurviveARestartOfTheMaster(t *testing.T) {
	c := startCluster(t)
	c.addWorker(hostA, 2, 256)
	dir := t.TempDir()
	goOn, done := filepath.Join(dir, "go on"), filepath.Join(dir, "done")
	running := c.submit(c.script("", `echo before; touch "$1 ready";`+untilFile+`echo after; touch "$2"; exit 4`, goOn, done))
	queued := c.submit(c.script("", `echo queued`)) // it would take the core that the first needs for an executor
	following := c.follow(running)
	c.awaitSubmission(queued, "WAITING", 0)
	ct.Eventually(t, "it runs", func() bool { _, err := os.Stat(goOn + " ready"); return err == nil })

	c.Close()
	write(t, goOn, "")
	ct.Eventually(t, "it ends", func() bool { _, err := os.Stat(done); return err == nil })
	c.startMaster()
	if got := ct.Receive(t, following); got.stdout != "before\nafter\n" || got.status != 4 || got.err != nil {
		t.Errorf("the running one: %+v", got)
	}
	if got := ct.Receive(t, c.follow(queued)); got.stdout != "queued\n" || got.err != nil {
		t.Errorf("the queued one: %+v", got)
	}
}

func TestKillSubmissions(t *testing.T) {
	c := startCluster(t)
	c.addWorker(hostA, 2, 256)
	running, queued := c.submit(c.script("driver.supervise=true", `exec sleep 600`)), c.submit(c.script("", `echo never`))
	for _, id := range []string{queued, running} {
		if err := c.submitter().Kill(t.Context(), id); err != nil {
			t.Fatal(err)
		}
		wantError(t, ct.Receive(t, c.follow(id)).err, "was killed")
	}
	c.awaitSubmission(queued, "KILLED", 0)
	c.awaitSubmission(running, "KILLED", 1)
}

func TestBadSubmissionsAreRefusedAtOnce(t *testing.T) {
	c := startCluster(t)
	c.addWorker(hostA, 2, 256)
	foreign, escaping := c.script("", ""), c.script("", "")
	foreign.Platform = "linux/riscv64"
	escaping.Files = map[string]string{"../up": escaping.Binary}
	for want, s := range map[string]cluster.Submission{
		"lower --driver-cores or --driver-memory":     c.script("driver.memory=1g", ""),
		"lower --executor-cores or --executor-memory": c.script("executor.cores=3", ""),
		"less than the 2 cores of one executor":       c.script("executor.cores=2 cores.max=1", ""),
		"no room for both":                            c.script("driver.cores=2", ""),
		"built for linux/riscv64":                     foreign,
		`"../up" is not a file name`:                  escaping,
	} {
		_, err := c.submitter().Submit(t.Context(), s)
		wantError(t, err, want)
	}
}

func TestOldFilesExpire(t *testing.T) {
	c := startCluster(t)
	w := c.addWorker(hostA, 3, 256)
	ended := c.submit(c.script("", `true`))
	c.awaitSubmission(ended, "FINISHED", 1)
	w.stop()
	c.awaitWorker(hostA, "STOPPED")
	w.Retain = time.Second
	c.runWorker(w.Config)
	for _, dir := range []string{"hibana-apps", "hibana-downloads"} {
		ct.Eventually(t, dir+" is empty", func() bool { return len(ct.Must(os.ReadDir(filepath.Join(w.Dir, dir)))) == 0 })
	}
}
