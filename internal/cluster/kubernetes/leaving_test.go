//go:build kubernetes

package kubernetes_test

import (
	"strings"
	"testing"
)

func TestEvictedExecutorsHandOverTheirWork(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	g := s.newGate()
	p := s.submit(clusterMode, "spark.kubernetes.executor.terminationGracePeriodSeconds=120", "hibana.decommission.peerTimeout=2min", job, "sum="+g.url)
	// All the executors go, so the map output must reach pods that do not exist yet.
	for _, pod := range g.await(p, "/reduce", 2) {
		s.evict(pod)
	}
	p.warns(`(?s)is leaving.*is leaving`)
	g.await(p, "/reduce", 3)
	g.open()
	p.prints(localSum())
	if maps, reduces := len(g.visitors("/map")), len(g.visitors("/reduce")); maps != 8 || reduces != 8 || strings.Contains(p.stderr.String(), "left before") {
		t.Errorf("%d map tasks and %d reduce tasks ran; want 8 of each, and no loss", maps, reduces)
	}
}
