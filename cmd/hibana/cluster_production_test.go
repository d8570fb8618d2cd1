//go:build cluster && linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	ct "github.com/hibana-go/hibana/internal/cluster/clustertest"
)

func testKillOnExit(c *testCluster) {
	c.startMaster()
	tethered := []string{"--deploy-mode", "cluster", "--supervise", "--kill-on-exit", c.job}

	// A driver that is still waiting for a worker must not start later.
	waiting := c.submit(append(tethered, "sum")...)
	id := waiting.says(`submitted (\S+)`)
	waiting.signal(syscall.SIGINT)
	waiting.exits(exitInterrupted)
	c.submit("--status", id).exits(0).says(`^state +KILLED`)

	c.startWorker(1, 2)
	c.submit(append(tethered, "print=done")...).exits(0).prints("done")
	for signal, status := range map[syscall.Signal]int{syscall.SIGTERM: exitInterrupted, syscall.SIGHUP: exitFailure} {
		follower := c.submit(append(tethered, "pid", "wait=never")...)
		driver := ct.Must(strconv.Atoi(follower.says(`^pid (\d+)`)))
		// The driver cannot end while it is stopped, which leaves time for a scheduler's second signal.
		c.check(syscall.Kill(driver, syscall.SIGSTOP))
		follower.signal(signal)
		follower.says("hibana: stopping driver-")
		follower.signal(syscall.SIGTERM)
		c.check(syscall.Kill(driver, syscall.SIGCONT))
		ct.Receive(c.t, follower.done)
		if got := follower.cmd.ProcessState.ExitCode(); ct.Running(driver) || got != status && got != exitInterrupted {
			c.t.Errorf("after %v: %v, and the driver runs: %v", signal, follower.cmd.ProcessState, ct.Running(driver))
		}
		c.submit("--status", follower.says(`stopped (\S+)`)).exits(0).says(`^state +KILLED`)
	}

	// The reader of the output goes away.
	reader, writer, err := os.Pipe()
	c.check(err)
	defer writer.Close()
	reader.Close()
	var said strings.Builder
	piped := exec.Command("hibana", append(append([]string{"submit", "--master", c.url, "--executor-memory", "128m", "--conf", "spark.ui.port=0"}, tethered...), "pid", "wait=never")...)
	piped.Env, piped.Stdout, piped.Stderr = c.env, writer, &said
	if err := piped.Run(); err == nil || !strings.Contains(said.String(), "hibana: stopped driver-") || !strings.Contains(said.String(), "broken pipe") {
		c.t.Errorf("with its output closed: %v\n%s", err, &said)
	}
}

func testRotatedLogs(c *testCluster) {
	const rolling = "spark.executor.logs.rolling."
	c.startMaster()
	c.start("worker", c.url, "--cores", "1", "--memory", "1g", "--work-dir", "worker", "--log-file", "worker.log",
		"--conf", rolling+"maxSize=300", "--conf", rolling+"maxRetainedFiles=2")
	c.submit("--conf", rolling+"maxSize=1k", "--conf", rolling+"enableCompression=true", c.job, "count-aloud=5000").exits(0)

	follower := c.submit("--logs", c.firstApplication()+"/1").exits(0)
	removed := ct.Must(strconv.Atoi(follower.says(`(\d+) bytes of stdout have been rotated away`)))
	var all strings.Builder
	for n := 1; n <= 5000; n++ {
		all.WriteString(strconv.Itoa(n) + "\n")
	}
	if got := follower.printed(); got != all.String()[removed:] || len(got) < 2000 || len(got) > 3<<10 {
		c.t.Errorf("after %d bytes, the log has %d: %q", removed, len(got), got)
	}
	if files := ct.Must(filepath.Glob(c.path("worker/hibana-apps/*/1/stdout.*.gz"))); len(files) != 2 {
		c.t.Errorf("the executor's rotated files are %q", files)
	}
	if files := ct.Must(filepath.Glob(c.path("worker.log*"))); len(files) < 2 || len(files) > 3 {
		c.t.Errorf("the worker's log is in %q", files)
	}
	c.start("worker", c.url, "--conf", "spark.executor.memory=1g").exits(exitUsage).says("give spark.executor.memory to hibana submit")
}
