//go:build hadoop && linux

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"

	ct "github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/hadoop/hadooptest"
)

// testLeavingContainers takes executors away in each of the ways that YARN gives notice of.
func testLeavingContainers(u *hadoopUser) {
	job := filepath.Join(u.t.TempDir(), "job")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", job, "./testdata/clusterjob").CombinedOutput(); err != nil {
		u.t.Fatalf("%v\n%s", err, out)
	}
	start := func(name string, executors int) holding {
		return startHolding(u.machine, name, executors, func(step string) *command {
			return u.submit("--num-executors", fmt.Sprint(executors), "--conf", "hibana.decommission.peerTimeout="+ct.Patience.String(),
				"--conf", "spark.executor.logs.rolling.maxSize=10", job, "count-aloud=100", step)
		})
	}

	h := start("signal", 2)
	ct.Eventually(u.t, "an executor has rotated its output", func() bool {
		rotated := func(pid int) bool {
			return len(ct.Must(filepath.Glob(filepath.Join(variable(pid, "HIBANA_YARN_LOG_DIR"), "stdout.0*")))) > 0
		}
		return rotated(h.idle) || rotated(h.busy)
	})
	u.check(syscall.Kill(h.idle, syscall.SIGTERM))
	u.awaitGone(h.idle)
	h.finishesWithNothingRepeated()

	h = start("preemption", 2)
	hadooptest.Control(u.t, "warn-of-preemption", variable(h.idle, "CONTAINER_ID"))
	u.awaitGone(h.idle)
	h.finishesWithNothingRepeated()

	// The only executor hands its data to a successor on another node.
	h = start("node", 1)
	host := variable(h.busy, "NM_HOST")
	hadooptest.Control(u.t, "decommission", host)
	defer func() { // YARN shuts the NodeManager down soon after its last application
		hadooptest.Control(u.t, "stop-nodemanager", host)
		hadooptest.Control(u.t, "start-nodemanager", host)
	}()
	h.driver.says("is leaving")
	h.finishesWithNothingRepeated()
}
