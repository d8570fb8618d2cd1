package local

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/cluster"
	ct "github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/conf"
)

func TestMain(m *testing.M) {
	ct.ServeIfExecutor()
	os.Exit(m.Run())
}

func open(t *testing.T, url string, d *ct.Driver, executors int) cluster.Manager {
	m := ct.Must(Open(ct.Must(cluster.ParseMaster(url)), d.Application))
	t.Cleanup(func() { m.Close(nil) })
	request(t, m, executors)
	return m
}

func request(t *testing.T, m cluster.Manager, executors int) {
	if err := m.Request(t.Context(), cluster.Demand{Executors: executors}); err != nil {
		t.Fatal(err)
	}
}

func TestExecutorsStartAndCloseLeavesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	d := ct.NewDriver(t, map[string]string{"spark.local.dir": dir, "spark.executorEnv.COLOUR": "red"}, "a b", "$HOME")
	m := open(t, "local-cluster[2,3,64]", d, cluster.Unlimited)
	executors := []ct.Executor{ct.Receive(t, d.Executors), ct.Receive(t, d.Executors)}
	for _, e := range executors {
		if started := ct.Next[cluster.Started](t, m); started.Cores != 3 || e.Cores != 3 {
			t.Errorf("started %+v as %+v", started, e.Launch)
		}
		if !slices.Equal(e.Args, d.Args) || !slices.Contains(e.Env, "COLOUR=red") {
			t.Errorf("arguments %q, or COLOUR is not set", e.Args)
		}
		if strings.Contains(strings.Join(e.Env, ""), string(d.Key)) {
			t.Error("the key is in the environment")
		}
	}
	if err := m.Close(nil); err != nil {
		t.Fatal(err)
	}
	if left := ct.Must(os.ReadDir(dir)); len(left) > 0 || ct.Running(executors[0].PID) || ct.Running(executors[1].PID) {
		t.Errorf("a process or %v is left", left)
	}
}

func TestDeadExecutorIsReplacedEvenAfterARebuild(t *testing.T) {
	t.Parallel()
	d := ct.NewDriver(t, nil)
	link := filepath.Join(t.TempDir(), "job")
	if err := os.Symlink(d.Binary, link); err != nil {
		t.Fatal(err)
	}
	d.Binary = link
	m := open(t, "local-cluster[1,1,64]", d, 5)
	ct.Next[cluster.Started](t, m)
	first := ct.Receive(t, d.Executors)
	if os.Remove(link) != nil || os.WriteFile(link, []byte("another program"), 0o700) != nil || syscall.Kill(first.PID, syscall.SIGKILL) != nil {
		t.Fatal("set-up failed")
	}

	if got, want := ct.Next[cluster.Exited](t, m), (cluster.Exited{Executor: first.ID, Reason: "signal: killed"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if _, err := os.Stat(first.Scratch); err == nil {
		t.Error("its scratch folder is left")
	}
	if second := ct.Next[cluster.Started](t, m); second.Executor == first.ID || ct.Receive(t, d.Executors).ID != second.Executor {
		t.Errorf("replaced by %+v", second)
	}
}

func TestReleasedExecutorIsReplacedOnlyOnDemand(t *testing.T) {
	t.Parallel()
	d := ct.NewDriver(t, nil, ct.Deaf)
	m := open(t, "local-cluster[2,1,64]", d, 1)
	ct.Next[cluster.Started](t, m)
	first := ct.Receive(t, d.Executors)
	request(t, m, 0)
	if err := m.Release(t.Context(), first.ID); err != nil {
		t.Fatal(err)
	}
	if exited := ct.Next[cluster.Exited](t, m); !exited.Blameless || ct.Running(first.PID) {
		t.Errorf("got %+v", exited)
	}
	select {
	case e := <-m.Events():
		t.Errorf("got %+v with no demand", e)
	case <-time.After(100 * time.Millisecond):
	}
}

func TestProgramThatCannotRunFailsTheApplication(t *testing.T) {
	d := ct.NewDriver(t, nil)
	d.Binary = "local.go"
	if failed := ct.Next[cluster.Failed](t, open(t, "local-cluster[1,1,64]", d, 1)); !strings.Contains(failed.Err.Error(), "permission denied") {
		t.Error(failed.Err)
	}
}

func TestNoExecutorOutlivesAKilledDriver(t *testing.T) {
	const roleEnv = "HIBANA_TEST_DRIVER_DIR"
	if dir := os.Getenv(roleEnv); dir != "" {
		d := ct.NewDriver(t, map[string]string{"spark.local.dir": dir}, ct.Deaf)
		open(t, "local-cluster[1,1,64]", d, 1)
		fmt.Println(ct.Receive(t, d.Executors).PID)
		time.Sleep(ct.Patience)
	}
	t.Parallel()
	driver := exec.Command(ct.Must(os.Executable()), "-test.run=^"+t.Name()+"$")
	driver.Env = append(os.Environ(), roleEnv+"="+t.TempDir())
	output := ct.Must(driver.StdoutPipe())
	if err := driver.Start(); err != nil {
		t.Fatal(err)
	}
	var pid int
	_, err := fmt.Fscan(bufio.NewReader(output), &pid)
	running := ct.Running(pid)
	_, _ = driver.Process.Kill(), driver.Wait()
	if err != nil || !running {
		t.Fatalf("no executor started: %v", err)
	}
	ct.Eventually(t, "the executor is gone", func() bool { return !ct.Running(pid) })
}

func TestShape(t *testing.T) {
	master := ct.Must(cluster.ParseMaster("local-cluster[3,4,1024]"))
	for want, settings := range map[string]map[string]string{
		"4 3 <nil>":                       nil,
		"2 6 <nil>":                       {"spark.executor.cores": "2", "spark.executor.memory": "256m"},
		"1 3 <nil>":                       {"spark.executor.cores": "1"},
		"4 2 <nil>":                       {"spark.cores.max": "9"},
		"4 cores and 2048 MiB":            {"spark.executor.memory": "2g"},
		"5 cores and 1024 MiB":            {"spark.executor.cores": "5"},
		"spark.cores.max is 3, less than": {"spark.cores.max": "3"},
	} {
		if got := fmt.Sprint(Shape(master, ct.Must(conf.Parse(settings)))); !strings.Contains(got, want) {
			t.Errorf("%v: got %s, want %s", settings, got, want)
		}
	}
}
