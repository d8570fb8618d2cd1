//go:build kubernetes

package kubernetes_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/hibana-go/hibana/internal/cluster/clustertest"
)

// terminate sends SIGTERM to a pod's program and leaves the pod be, as a kubelet does whose machine is shutting down.
func (s *space) terminate(pod string) {
	for _, path := range clustertest.Must(filepath.Glob("/proc/[0-9]*/environ")) { // this /proc has only the cluster's processes
		if env, _ := os.ReadFile(path); slices.Contains(strings.Split(string(env), "\x00"), "HIBANA_POD_NAME="+pod) {
			pid := clustertest.Must(strconv.Atoi(filepath.Base(filepath.Dir(path))))
			clustertest.Check(s, syscall.Kill(pid, syscall.SIGTERM))
			return
		}
	}
	s.Fatalf("the pod %s has no process", pod)
}

func TestExecutorsThatAreTakenAwayHandOverTheirWork(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	g := s.newGate()
	p := s.submit(clusterMode, "spark.kubernetes.executor.terminationGracePeriodSeconds=120", "hibana.decommission.peerTimeout=2min", job, "sum="+g.url)
	// All the executors go, so the map output must reach pods that do not exist yet.
	executors := g.await(p, "/reduce", 2)
	s.evict(executors[0])
	s.terminate(executors[1])
	p.warns(`(?s)is leaving.*is leaving`)
	g.await(p, "/reduce", 4)
	g.open()
	p.prints(localSum())
	if maps, reduces := len(g.visitors("/map")), len(g.visitors("/reduce")); maps != 8 || reduces != 8 || strings.Contains(p.stderr.String(), "left before") {
		t.Errorf("%d map tasks and %d reduce tasks ran; want 8 of each, and no loss", maps, reduces)
	}
}
