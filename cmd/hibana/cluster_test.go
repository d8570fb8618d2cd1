//go:build cluster && linux

package main

import (
	"archive/zip"
	"bytes"
	"debug/elf"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	ct "github.com/hibana-go/hibana/internal/cluster/clustertest"
)

// sums is what the job's step "sum" prints: for the last digit d, 10,000 d + 499,950,000, with 0 as 10.
const sums = "100000 records: map[0:500050000 1:499960000 2:499970000 3:499980000 4:499990000 5:500000000 6:500010000 7:500020000 8:500030000 9:500040000]"

// TestCluster runs the master, workers, drivers and executors as processes.
func TestCluster(t *testing.T) {
	// One cache folder serves every case, and Go's own settings stay, so that the job is compiled once.
	env := []string{"XDG_CACHE_HOME=" + t.TempDir()}
	for _, name := range []string{"GOCACHE", "GOENV", "CGO_ENABLED"} {
		env = append(env, name+"="+strings.TrimSpace(string(ct.Must(exec.Command("go", "env", name).Output()))))
	}
	author := newMachine(t, env...)
	source := author.write("job.go", string(ct.Must(os.ReadFile("testdata/clusterjob/job.go"))))
	job := strings.TrimSpace(author.start("submit", "--conf", "spark.ui.port=0", source, "path").built(0).printed())

	for name, test := range map[string]func(*testCluster){
		"client mode":        testClientMode,
		"cluster mode":       func(c *testCluster) { testClusterMode(c, source) },
		"packages":           testPackages,
		"settings":           testSettings,
		"local cluster":      testLocalCluster,
		"keys":               testKeys,
		"executor's output":  testExecutorOutput,
		"piped command":      testPipedCommand,
		"standard input":     testStandardInput,
		"files":              testFiles,
		"supervise":          testSupervise,
		"sharing":            testSharing,
		"dynamic allocation": testDynamicAllocation,
		"logs":               testLogs,
		"kill on exit":       testKillOnExit,
		"rotated logs":       testRotatedLogs,
		"leaving executors":  testLeavingExecutors,
		"leaving off":        testLeavingSwitchedOff,
		"leaving workers":    testLeavingWorkers,
		"leaving alone":      testLeavingAlone,
		"killed worker":      testKilledWorker,
		"frozen worker":      testFrozenWorker,
		"killed driver":      testKilledDriver,
		"killed master":      testKilledMaster,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(&testCluster{machine: newMachine(t, env...), port: "0", job: job})
		})
	}
}

func testClientMode(c *testCluster) {
	c.startMaster()
	workers, gate := []*command{c.startWorker(1, 1), c.startWorker(2, 1)}, c.gate("gate")
	driver := c.submit("--name", "nightly", c.job, gate.step, `print=a "b" $HOME`)
	executors := gate.await(2)

	response, err := http.Get(driver.says(`http://127\.0\.0\.1:\d+`) + "/api/v1/applications")
	c.check(err)
	defer response.Body.Close()
	if body := string(ct.Must(io.ReadAll(response.Body))); !strings.Contains(body, `"nightly"`) {
		c.t.Errorf("the UI says %s", body)
	}

	gate.open()
	driver.exits(0).prints(sums, `a "b" $HOME`)
	c.awaitStatus(c.firstApplication(), `^state +FINISHED`)
	c.awaitGone(executors...)

	c.submit(c.job, "panic=no luck").exits(1).says(`(?s)no luck.*job\.go:\d+`)
	c.master.says(`state=FAILED reason=.*no luck`)
	c.submit("--executor-memory", "3g", c.job, "sum").exits(1).says("no worker can run an executor of 1 core and 3GiB")
	c.awaitNoScratchFiles()
	for _, daemon := range append(workers, c.master) {
		daemon.signal(syscall.SIGTERM)
		daemon.exits(0)
	}
}

func testClusterMode(c *testCluster, source string) {
	c.startMaster()
	c.startWorker(1, 1)
	c.startWorker(2, 1)
	c.submit("--deploy-mode", "cluster", source, "sum", "exit=3").built(3).prints(sums)

	gate := c.gate("gate")
	follower := c.submit("--deploy-mode", "cluster", c.job, "print=early", gate.step)
	id := follower.says(`submitted (\S+)`)
	follower.says("^early$")
	follower.signal(syscall.SIGINT)
	follower.exits(exitInterrupted).says("goes on; to stop it")
	gate.open()
	c.submit("--logs", id).exits(0).prints("early", sums)

	gate = c.gate("shut")
	id = c.submit("--deploy-mode", "cluster", "--supervise", "--detach", c.job, gate.step).exits(0).says(`^driver-\S+$`)
	executors := gate.await(1)
	c.awaitStatus(id, `^state +RUNNING`)
	c.submit("--kill", id).exits(0)
	c.submit("--logs", id).exits(1).says("was killed")
	c.awaitGone(executors...)
	c.awaitNoScratchFiles()
}

func testPackages(c *testCluster) {
	c.startMaster()
	c.startWorker(1, 2)
	c.env = append(c.env, "CGO_ENABLED=")
	c.write("go.mod", "module shop\ngo 1.27\n")
	c.write("hello/main.go", "package main\nimport (\"os\"; _ \"os/user\")\nfunc main() { os.Stdout.WriteString(os.Args[0] + \"\\n\") }")
	c.write("broken/main.go", "package main\nfunc main() { missing() }")
	c.write("library/library.go", "package library")
	for _, app := range []string{"./hello", "shop/hello"} {
		c.submit("--deploy-mode", "cluster", app).built(0).says(`/worker1/.*/hello$`)
	}
	built := ct.Must(elf.Open(c.submit("--conf", "spark.driver.host=127.0.0.1", "hello/main.go").built(0).says(`^/.*/main$`)))
	defer built.Close()
	if libraries := ct.Must(built.ImportedLibraries()); len(libraries) > 0 {
		c.t.Errorf("a program for other machines needs %v", libraries)
	}
	c.submit("./broken").built(1).says(`main\.go:2:15: undefined: missing`)
	c.submit("helo").built(1).says("helo is no file, folder or command")
	c.submit("./library").built(1).says("library is not a main package")
}

func testSettings(c *testCluster) {
	c.startMaster()
	c.startWorker(1, 4)
	c.write("config/hibana/spark-defaults.conf", "spark.app.name defaults\nspark.task.maxFailures 7\nspark.driver.host 127.0.0.9")
	c.write("job.properties", "spark.app.name file\nspark.driver.memory 100m\nspark.executorEnv.COLOR red")
	for _, mode := range []string{"client", "cluster"} {
		c.submit("--deploy-mode", mode, "--properties-file", "job.properties", "--load-spark-defaults",
			"--conf", "spark.driver.memory=150m", "--driver-memory", "200m", "--conf", "spark.executorEnv.COLOR=sky blue",
			c.job, "setting=spark.app.name", "setting=spark.task.maxFailures", "setting=spark.driver.host", "describe=COLOR",
		).exits(0).prints("file true", "7 true", map[string]string{"client": "127.0.0.9 true", "cluster": "127.0.0.1 true"}[mode],
			`driver 200m "", executor 128m "sky blue"`)
	}

	gate := c.gate("gate")
	c.submit("--deploy-mode", "cluster", "--driver-cores", "2", "--executor-cores", "2", c.job, gate.step)
	gate.await(1)
	c.submit(c.job, "sum").says("other applications hold them")

	for want, flags := range map[string][]string{
		"no worker can run a driver of 5 cores":       {"--driver-cores", "5"},
		"no worker can run an executor of 5 cores":    {"--executor-cores", "5"},
		"no room for both a driver of 1 core and 2Gi": {"--driver-memory", "2g"},
		"less than the 2 cores of one executor":       {"--executor-cores", "2", "--total-executor-cores", "1"},
		"the settings take .* the limit is":           {"--name", strings.Repeat("x", 125<<10)},
	} {
		c.submit(slices.Concat(flags, []string{"--deploy-mode", "cluster", "--supervise", c.job, "sum"})...).exits(1).says(want)
	}
}

func testLocalCluster(c *testCluster) {
	c.url = "local-cluster[2,2,256]"
	gate := c.gate("gate")
	driver := c.submit("--executor-cores", "1", "--num-executors", "3", c.job, gate.step)
	executors := gate.await(3)
	gate.open()
	driver.exits(0).prints(sums)
	c.awaitGone(executors...)

	run := exec.Command("go", "run", "./testdata/clusterjob", "sum")
	run.Env, run.Stderr = append(c.env, "HIBANA_MASTER="+c.url), c.t.Output()
	if printed, err := run.Output(); string(printed) != sums+"\n" {
		c.t.Errorf("go run printed %s: %v", printed, err)
	}
	c.awaitNoScratchFiles()
}

func testFiles(c *testCluster) {
	c.startMaster()
	c.startWorker(1, 2)
	for archive, name := range map[string]string{"model.zip": "deep/weights", "escape.zip": strings.Repeat("../", 20) + c.path("planted")} {
		var packed bytes.Buffer
		w := zip.NewWriter(&packed)
		ct.Must(io.WriteString(ct.Must(w.Create(name)), "unpacked"))
		c.check(w.Close())
		c.write(archive, packed.String())
	}
	c.write("in a folder/stop words.txt", "the")
	c.write("other", "renamed")
	for _, mode := range []string{"client", "cluster"} {
		c.submit("--deploy-mode", mode, "--files", "in a folder/*.txt,other#name", "--archives", "model.zip#model",
			c.job, "read=stop words.txt", "read=name", "read=model/deep/weights").exits(0).prints("the", "renamed", "unpacked")
		c.submit("--deploy-mode", mode, c.job, "sum").exits(0).says(`^hibana: finished in .*: \d+ jobs?, .* 0 failed tasks retried`)
		c.submit("--deploy-mode", mode, "--archives", "escape.zip", c.job, "sum").exits(1).says(`escape\.zip.*planted`)
	}
	if _, err := os.Stat(c.path("planted")); err == nil {
		c.t.Error("an archive left its folder")
	}
	c.awaitNoScratchFiles()
}

func testSupervise(c *testCluster) {
	c.startMaster()
	first, gate := c.startWorker(1, 2), c.gate("gate")
	follower := c.submit("--deploy-mode", "cluster", "--supervise", c.job, "fail-once="+c.path("tried"), "pid", gate.step)
	follower.says("the first try fails")
	pid := follower.says(`^pid (\d+)$`)
	processes := append(gate.await(1), ct.Must(strconv.Atoi(pid)))

	first.signal(syscall.SIGKILL)
	c.awaitGone(processes...)
	gate.open()
	c.startWorker(2, 2)
	follower.exits(0).says(`^100000 records`)
	c.awaitStatus(follower.says(`submitted (\S+)`), `^attempt 3 .*127\.0\.0\.2.*exit status 0`)
}

func testSharing(c *testCluster) {
	c.startMaster()
	c.startWorker(1, 2)
	c.startWorker(2, 1)
	a, b := c.gate("a"), c.gate("b")
	first := c.submit("--total-executor-cores", "1", c.job, a.step)
	a.await(1)
	second := c.submit("--executor-cores", "1", "--num-executors", "2", c.job, b.step)
	b.await(2)
	third := c.submit(c.job, "sum")
	third.says("other applications hold them")

	c.submit("--kill", c.firstApplication()).exits(0)
	first.exits(1).says("was killed")
	third.exits(0).prints(sums)
	b.open()
	second.exits(0).prints(sums)
}

func testDynamicAllocation(c *testCluster) {
	c.startMaster()
	c.startWorker(1, 4)
	c.write("dynamic.properties", `
		spark.dynamicAllocation.enabled                  true
		spark.dynamicAllocation.maxExecutors             3
		spark.dynamicAllocation.schedulerBacklogTimeout  100ms
		spark.dynamicAllocation.executorIdleTimeout      300ms
		spark.executor.cores                             1`)
	gate := c.gate("gate")
	driver := c.submit("--properties-file", "dynamic.properties", c.job, gate.step, "wait="+c.path("again"), "sum")
	executors := gate.await(3)
	gate.open()
	c.awaitGone(executors...)
	c.awaitStatus(c.firstApplication(), `^state +RUNNING(\n.*)+released`)
	c.write("again", "")
	driver.exits(0).prints(sums, sums)
}

func testLogs(c *testCluster) {
	c.startMaster()
	c.startWorker(1, 1)
	c.startWorker(2, 1)
	var log strings.Builder
	for i := range 3000 {
		log.WriteString("10.0.0." + strconv.Itoa(i%7) + ` - - [01/Jul/1995:00:00:01 -0400] "GET /` + strconv.Itoa(i%13) + ` HTTP/1.0" 200 ` + strconv.Itoa(i) + "\n")
	}
	c.write("a.log", log.String())
	c.write("b.log", log.String())
	here := c.start("logs", "a.log", "b.log").exits(0)
	here.says(`6,?000`)
	for _, url := range []string{c.url, "spark://localhost:" + c.port} {
		c.start("logs", "--master", url, "a.log", "b.log").exits(0).prints(strings.TrimSuffix(here.printed(), "\n"))
	}
	c.awaitStatus(c.firstApplication(), `^state +FINISHED(\n.*)+executor 2`)
}

// testStandardInput checks that executors get a stream from the driver, whose disk they may not share.
func testStandardInput(c *testCluster) {
	c.startMaster()
	c.startWorker(1, 1)
	c.input = "one line\nand another\n"
	driver := c.submit(c.job, "lines=-", "wait="+c.path("done"))
	driver.says(`^\[one line and another\]$`)
	copies := ct.Must(filepath.Glob(c.path("worker1/hibana-scratch-*/*/scratch/*/file-*/*")))
	if !slices.ContainsFunc(copies, func(file string) bool { content, _ := os.ReadFile(file); return string(content) == c.input }) {
		c.t.Errorf("the executor has no copy of its own, only %v", copies)
	}
	c.write("done", "")
	driver.exits(0)
	c.awaitNoScratchFiles()
}

func testExecutorOutput(c *testCluster) {
	c.startMaster()
	c.startWorker(1, 1)
	gate := c.gate("gate")
	driver := c.submit(c.job, "say=from a task", "print=from the driver", gate.step)
	ui, executor := driver.says(`url=(http\S+)`), gate.await(1)[0]
	c.wantInspections(ui, "from a task", "1")

	c.check(syscall.Kill(executor, syscall.SIGABRT))
	driver.says("lost an executor")
	if log := c.inspect(ui, "1", "log"); !strings.Contains(log, "SIGABRT") || !strings.Contains(log, "from a task") {
		c.t.Errorf("the log of the crashed executor is %s", log)
	}
	gate.open()
	driver.exits(0).prints("from the driver", sums)
	c.submit("--logs", c.firstApplication()+"/1").exits(0).prints("from a task")
}

func testKilledWorker(c *testCluster) {
	c.startMaster()
	c.startWorker(1, 1)
	doomed, gate := c.startWorker(2, 1), c.gate("gate")
	driver := c.submit(c.job, gate.step)
	gate.await(2)
	executor := ct.Must(strconv.Atoi(doomed.says(`pid=(\d+)`)))
	c.check(syscall.Kill(executor, syscall.SIGSTOP)) // so that it cannot leave by itself
	ct.Eventually(c.t, "the executor has stopped", func() bool { return ct.Stopped(executor) })
	doomed.signal(syscall.SIGKILL)
	doomed.exits(-1)
	c.awaitGone(executor)

	c.startWorker(2, 1)
	gate.await(3)
	gate.open()
	driver.exits(0).prints(sums)
	c.awaitNoScratchFiles()
}

func testPipedCommand(c *testCluster) {
	c.startMaster()
	worker, gate := c.startWorker(1, 1), c.gate("gate")
	c.submit(c.job, "pipe="+c.path("gate"))
	command := gate.await(1)
	worker.signal(syscall.SIGKILL)
	c.awaitGone(command...)
}

func testFrozenWorker(c *testCluster) {
	c.startMaster("--worker-timeout", "3s")
	frozen, gate := c.startWorker(1, 1), c.gate("gate")
	driver := c.submit(c.job, gate.step)
	executors := gate.await(1)
	frozen.signal(syscall.SIGSTOP)
	c.master.says("lost a worker: it was silent")
	frozen.signal(syscall.SIGCONT)
	c.awaitGone(executors...)
	gate.open()
	driver.exits(0).prints(sums)
}

func testKilledDriver(c *testCluster) {
	c.startMaster()
	c.startWorker(1, 1)
	for signal, status := range map[syscall.Signal]int{syscall.SIGKILL: -1, syscall.SIGINT: 1} {
		gate := c.gate(signal.String())
		driver := c.submit(c.job, gate.step)
		executors := gate.await(1)
		driver.signal(signal)
		driver.exits(status)
		c.awaitGone(executors...)
	}
	c.master.says(`state=FAILED reason="the driver disconnected"`)
	c.submit(c.job, "sum").exits(0).prints(sums) // it sweeps what the killed driver left
	c.awaitNoScratchFiles()
}

func testKilledMaster(c *testCluster) {
	c.startMaster()
	c.startWorker(1, 5)
	here, there := c.gate("here"), c.gate("there")
	client := c.submit("--total-executor-cores", "1", c.job, here.step, "wait="+c.path("again"), "sum")
	executors := here.await(1)
	application := c.firstApplication()
	inCluster := func(steps ...string) *command {
		return c.submit(append([]string{"--deploy-mode", "cluster", "--driver-memory", "128m", "--total-executor-cores", "1", c.job}, steps...)...)
	}
	follower := inCluster("print=before", there.step)
	executors = append(executors, there.await(1)...)
	late := inCluster("before-main="+c.path("go"), "sum")
	late.says("^started$")

	c.master.signal(syscall.SIGKILL)
	c.master.exits(-1)
	c.write("go", "")
	log := c.path(filepath.Join("worker1/hibana-apps", late.says(`submitted (\S+)`), "1/stderr"))
	ct.Eventually(c.t, "the late driver waits", func() bool { return bytes.Contains(ct.Must(os.ReadFile(log)), []byte("lost the master")) })
	here.open()
	client.says("^100000 records") // a job needs no master
	c.startMaster()
	c.awaitStatus(application, `^executor 1 +worker.*running`)
	if slices.ContainsFunc(executors, func(pid int) bool { return !ct.Running(pid) }) {
		c.t.Error("an executor did not survive")
	}

	c.check(syscall.Kill(executors[0], syscall.SIGKILL)) // the new master replaces it
	c.write("again", "")
	client.exits(0).prints(sums, sums)
	there.open()
	follower.exits(0).prints("before", sums)
	late.exits(0).prints("started", sums)
}
