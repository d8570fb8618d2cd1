//go:build cluster && linux

package main

import (
	"slices"
	"strconv"
	"syscall"

	ct "github.com/hibana-go/hibana/internal/cluster/clustertest"
)

// startLocalHolding runs the step on local-cluster.
func startLocalHolding(c *testCluster, name string, executors int, flags ...string) holding {
	c.url = "local-cluster[" + strconv.Itoa(executors) + ",1,128]"
	return startHolding(c.machine, name, executors, func(step string) *command { return c.submit(append(flags, c.job, step)...) })
}

func (h holding) terminate(pid int) { h.m.check(syscall.Kill(pid, syscall.SIGTERM)) }

func testLeavingExecutors(c *testCluster) {
	// The reducer was told where its input is before that moved. A second signal changes nothing.
	h := startLocalHolding(c, "idle", 2)
	h.terminate(h.idle)
	_ = syscall.Kill(h.idle, syscall.SIGTERM) // it may have left
	c.awaitGone(h.idle)
	h.finishesWithNothingRepeated()

	// An executor's task goes on, and all the data ends up on executors that were not there when it was made.
	h = startLocalHolding(c, "all", 2)
	h.terminate(h.idle)
	h.terminate(h.busy)
	h.driver.says(`(?s)is leaving.*is leaving`)
	c.awaitGone(h.idle)
	h.finishesWithNothingRepeated()

	// A task that outlasts the timeout runs again, which does not count as its failure.
	h = startLocalHolding(c, "slow", 1, "--conf", "spark.executor.decommission.forceKillTimeout=5s", "--conf", "spark.task.maxFailures=1")
	h.terminate(h.busy)
	c.awaitGone(h.busy)
	h.driver.says(`left before it could hand everything over.*forceKillTimeout.* tasks=1`)
	if got := h.finish(); got["reduce"] != 2 {
		c.t.Errorf("computed %v", got)
	}
	c.awaitNoScratchFiles()
}

func testLeavingSwitchedOff(c *testCluster) {
	for setting, repeated := range map[string][]string{
		"spark.decommission.enabled":                       {"cache", "map"},
		"spark.storage.decommission.shuffleBlocks.enabled": {"map"},
		"spark.storage.decommission.rddBlocks.enabled":     {"cache"},
	} {
		h := startLocalHolding(c, setting, 2, "--conf", setting+"=false")
		h.terminate(h.idle)
		c.awaitGone(h.idle)
		got := h.finish()
		for _, kind := range []string{"cache", "map"} {
			if (got[kind] > holdingPartitions) != slices.Contains(repeated, kind) {
				c.t.Errorf("without %s, computed %v; want only %v again", setting, got, repeated)
			}
		}
	}
}

func testLeavingWorkers(c *testCluster) {
	c.startMaster()
	workers := map[int]*command{}
	started := []*command{c.startWorker(1, 1), c.startWorker(2, 1)}
	h := startHolding(c.machine, "gate", 2, func(step string) *command {
		return c.submit("--num-executors", "2", "--conf", "hibana.decommission.peerTimeout="+ct.Patience.String(), c.job, step)
	})
	for _, w := range started {
		workers[ct.Must(strconv.Atoi(w.says(`pid=(\d+)`)))] = w
	}
	workers[h.idle].signal(syscall.SIGTERM)
	workers[h.idle].exits(0)

	// The last worker waits for its task, and hands everything to one that joins later.
	workers[h.busy].signal(syscall.SIGTERM)
	h.driver.says(`(?s)is leaving.*is leaving`)
	c.startWorker(3, 1).says("process started")
	h.finishesWithNothingRepeated()
	workers[h.busy].exits(0)
	c.submit("--status", c.firstApplication()).exits(0).says(`^executor \d.*: decommissioned$`)
	c.awaitNoScratchFiles()
}

func testLeavingAlone(c *testCluster) {
	c.startMaster()
	worker := c.startWorker(1, 1, "--grace-period", "100ms")
	h := startHolding(c.machine, "gate", 1, func(step string) *command {
		return c.submit("--conf", "spark.task.maxFailures=1", "--conf", "hibana.decommission.peerTimeout=100ms", c.job, step)
	})
	// The worker's grace period ends while the task runs.
	worker.signal(syscall.SIGTERM)
	worker.exits(0)
	c.awaitGone(h.busy)
	h.driver.says("give it a longer grace period")
	c.startWorker(2, 1)
	h.finish()

	// An executor that holds the only core cannot have a successor, so it stops waiting for one.
	alone := c.submit("--conf", "hibana.decommission.peerTimeout=100ms", c.job, "hold="+c.mkdir("second")+",1", "wait="+c.path("end"))
	second := c.gate("second/gate")
	executor := second.await(1)[0]
	c.check(syscall.Kill(executor, syscall.SIGTERM))
	second.open()
	alone.says("no other executor came within")
	c.awaitGone(executor)
	c.write("end", "")
	alone.exits(0).prints(holdingResult)
}
