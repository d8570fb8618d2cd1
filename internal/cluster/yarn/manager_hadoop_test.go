//go:build hadoop

package yarn

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/hadoop/hadooptest"
	"github.com/hibana-go/hibana/internal/hadoop/yarnrpc"
)

// session is an application in client mode.
type session struct {
	*manager
	t      *testing.T
	driver *clustertest.Driver
}

func open(t *testing.T, settings map[string]string, args ...string) session {
	if args == nil {
		args = []string{clustertest.Deaf}
	}
	return openFor(t, clustertest.NewDriver(t, onYARN(t, settings), args...))
}

func openFor(t *testing.T, driver *clustertest.Driver) session {
	m := clustertest.Must(Open(t.Context(), driver.Application))
	t.Cleanup(func() { m.Close(nil) })
	return session{m.(*manager), t, driver}
}

func (s session) want(executors int, hosts map[string]int) {
	if err := s.Request(s.t.Context(), cluster.Demand{Executors: executors, Hosts: hosts}); err != nil {
		s.t.Fatal(err)
	}
}

// arrivals waits for n executors to start and to reach the driver.
func (s session) arrivals(n int) []clustertest.Executor {
	s.t.Helper()
	var started []cluster.Started
	var arrived []clustertest.Executor
	for range n {
		started = append(started, clustertest.Next[cluster.Started](s.t, s))
	}
	for range n {
		e := clustertest.Receive(s.t, s.driver.Executors)
		if !slices.Contains(started, cluster.Started{Executor: e.ID, Host: e.Host, Cores: e.Cores}) {
			s.t.Fatalf("%+v came, after %+v", e.Launch, started)
		}
		arrived = append(arrived, e)
	}
	return arrived
}

func (s session) wantExit(e clustertest.Executor, blameless bool, reason ...string) {
	s.t.Helper()
	exited := clustertest.Next[cluster.Exited](s.t, s)
	if exited.Executor != e.ID || exited.Blameless != blameless {
		s.t.Errorf("got %+v, want executor %s, blameless %v", exited, e.ID, blameless)
	}
	wantMessage(s.t, exited.Reason, reason...)
	wantGone(s.t, e)
}

func (s session) report() yarnrpc.ApplicationReport {
	return clustertest.Must(observer(s.t).rm.Report(s.t.Context(), s.id))
}

func wantGone(t *testing.T, executors ...clustertest.Executor) {
	t.Helper()
	for _, e := range executors {
		hadooptest.Await(t, "the executor and its folder are gone", func() bool {
			_, err := os.Stat(e.Scratch)
			return err != nil && !clustertest.Running(e.PID)
		})
	}
}

func variable(env []string, name string) string {
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func TestExecutorsGetWhatTheDriverHas(t *testing.T) {
	t.Parallel()
	args := append([]string{clustertest.Deaf}, awkward[:len(awkward)-1]...) // the executor answers in JSON, which is UTF-8
	s := open(t, map[string]string{"spark.executorEnv.ODD": awkward[2], "spark.executor.cores": "3", "spark.yarn.queue": "reports"}, args...)
	s.want(cluster.Unlimited, nil)
	executors := s.arrivals(2)
	for _, e := range executors {
		if !slices.Equal(e.Args, args) || variable(e.Env, "ODD") != awkward[2] || e.Cores != 3 || !slices.Contains(hadooptest.Hosts, e.Host) {
			t.Errorf("got %+v", e)
		}
		if strings.Contains(strings.Join(e.Env, ""), string(s.driver.Key)) {
			t.Error("the key is in the environment")
		}
	}
	if r := s.report(); !strings.HasSuffix(r.Queue, "reports") || r.Name != t.Name() {
		t.Errorf("got %+v", r)
	}
	if err := s.Close(nil); err != nil || s.report().FinalApplicationStatus != yarnrpc.Succeeded {
		t.Errorf("after Close: %v, %+v", err, s.report())
	}
	wantEnd(t, s.id, yarnrpc.Succeeded, "")
	wantGone(t, executors...)
}

func TestFinalStatus(t *testing.T) {
	t.Parallel()
	s := open(t, nil)
	s.Close(errors.New("stage 3 failed"))
	wantEnd(t, s.id, yarnrpc.Failed, "stage 3 failed")

	s = open(t, nil)
	s.Close(fmt.Errorf("job: %w", context.Canceled))
	wantEnd(t, s.id, yarnrpc.Killed, "interrupted")

	s = open(t, nil)
	s.cancel() // as if the driver had been killed
	wantEnd(t, s.id, yarnrpc.Failed, "the driver was lost")
}

func TestLostExecutorsAreReplacedAndReleasedOnesAreNot(t *testing.T) {
	t.Parallel()
	s := open(t, nil)
	s.want(1, nil)
	e := s.arrivals(1)[0]
	clustertest.Check(t, syscall.Kill(e.PID, syscall.SIGKILL))
	s.wantExit(e, false, "exit status 137", variable(e.Env, "CONTAINER_ID"))

	e = s.arrivals(1)[0]
	hadooptest.Control(t, "preempt", variable(e.Env, "CONTAINER_ID"))
	s.wantExit(e, true, "preempted")

	e = s.arrivals(1)[0]
	s.want(0, nil)
	clustertest.Check(t, s.Release(t.Context(), e.ID))
	s.wantExit(e, true, "released")
	select {
	case event := <-s.Events():
		t.Errorf("got %+v with no demand", event)
	case <-time.After(time.Second):
	}
}

func TestAFullHostIsNotWaitedForForEver(t *testing.T) {
	// Not parallel: it fills the cluster. A node has room for two such containers.
	s := open(t, map[string]string{"spark.locality.wait": "200ms", "spark.executor.memory": "6g"})
	s.want(3, map[string]int{hadooptest.Hosts[1]: 100})
	s.arrivals(3)
}

func TestTheReasonForAnExitNamesItsCause(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		arg, memory string
		want        []string
	}{
		"panic":    {clustertest.Crash, "1g", []string{"exit status 2: panic: told to crash"}},
		"fatal":    {recurses, "1g", []string{"exit status 2: fatal error: stack overflow, in ", "yarn.recurse (", "main_hadoop_test.go:"}},
		"physical": {hog, "2032m", []string{"memory limit", "of 2 GB physical memory", "raise spark.executor.memory + spark.executor.memoryOverhead"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := open(t, map[string]string{"spark.executor.memory": c.memory, "spark.executor.memoryOverhead": "16m"}, c.arg)
			s.want(1, nil)
			clustertest.Next[cluster.Started](t, s)
			s.want(0, nil)
			exited := clustertest.Next[cluster.Exited](t, s)
			if wantMessage(t, exited.Reason, c.want...); exited.Blameless {
				t.Error("the exit is blameless")
			}
		})
	}
}

func TestTheResourceManagerLeadsToTheUI(t *testing.T) {
	t.Parallel()
	ui := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "page ", r.URL.Path) }))
	defer ui.Close()
	driver := clustertest.NewDriver(t, onYARN(t, nil))
	driver.UIURL = ui.URL + "/t/token/"
	if page := clustertest.Page(t, openFor(t, driver).report().TrackingURL+"jobs"); page != "page /t/token/jobs" {
		t.Errorf("the proxy gave %q", page)
	}
}

func TestKilledFromOutside(t *testing.T) {
	t.Parallel()
	s := open(t, nil)
	s.want(1, nil)
	e := s.arrivals(1)[0]
	if err := observer(t).rm.Kill(t.Context(), s.id, "by the operator"); err != nil {
		t.Fatal(err)
	}
	s.wantExit(e, true)
	wantMessage(t, clustertest.Next[cluster.Failed](t, s).Err, "was killed", "by the operator")
	s.Close(errors.New("no executors"))
	wantEnd(t, s.id, yarnrpc.Killed, "by the operator")
}

func TestTheDriverOutlivesItsAppMaster(t *testing.T) {
	t.Parallel()
	s := open(t, nil)
	s.want(1, nil)
	first := s.arrivals(1)[0]
	clustertest.Check(t, syscall.Kill(hadooptest.ContainerPID(t, s.id.String(), "01_000001"), syscall.SIGKILL))
	s.wantExit(first, true, "ApplicationMaster")
	if second := s.arrivals(1)[0]; second.ID == first.ID {
		t.Errorf("the id %s was used again", first.ID)
	}
	s.Close(nil)
	wantEnd(t, s.id, yarnrpc.Succeeded, "")
}

func TestLostNode(t *testing.T) {
	s := open(t, map[string]string{"spark.locality.wait": "5s"})
	appMasterHost := s.report().Host
	host := hadooptest.Hosts[slices.IndexFunc(hadooptest.Hosts, func(h string) bool { return h != appMasterHost })]
	s.want(1, map[string]int{host: 1})
	e := s.arrivals(1)[0]
	if e.Host == appMasterHost {
		t.Fatalf("the executor is on %s, not %s", e.Host, host)
	}
	s.want(1, nil)
	hadooptest.Control(t, "stop-nodemanager", e.Host)
	defer hadooptest.Control(t, "start-nodemanager", e.Host)
	if exited := clustertest.Next[cluster.Exited](t, s); !exited.Blameless {
		t.Errorf("got %+v", exited)
	}
	if replacement := s.arrivals(1)[0]; replacement.Host == e.Host {
		t.Errorf("got %+v", replacement)
	}
}
