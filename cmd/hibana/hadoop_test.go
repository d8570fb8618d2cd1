//go:build hadoop && linux

package main

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	ct "github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/event/eventlog"
	"github.com/hibana-go/hibana/internal/hadoop/hadooptest"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/uitest"
)

// awkward would not survive a shell, nor a NodeManager's own expansions.
const awkward = "two \"words\" 'and' $HOME `true` <LOG_DIR> {{PWD}} \\\n"

const uiToken = "0123456789abcdef"

// TestHadoop runs the command and real jobs on Hadoop's own daemons.
func TestHadoop(t *testing.T) {
	hadooptest.Dir(t)
	job := buildHadoopJob(t)
	user := func(t *testing.T) *hadoopUser {
		return newHadoopUser(&testCluster{machine: newMachine(t), port: "0", job: job})
	}

	t.Run("failing daemons", func(t *testing.T) { testFailingDaemons(user(t)) }) // alone, as the others would notice
	t.Run("leaving containers", func(t *testing.T) { testLeavingContainers(user(t)) })
	for name, test := range map[string]func(*hadoopUser){
		"sort in client mode":  func(u *hadoopUser) { testSort(u, "client") },
		"sort in cluster mode": func(u *hadoopUser) { testSort(u, "cluster") },
		"logs":                 testLogsOnYARN,
		"shell":                testShellOnYARN,
		"saves":                testSaves,
		"node-local tasks":     testNodeLocalTasks,
		"dynamic allocation":   testExecutorsFollowTheData,
		"replacement":          testReplacementsGoNearTheData,
		"memory":               testKilledForMemory,
		"kill":                 testKill,
		"no waiting":           testNoWaiting,
		"object stores":        testStorePropertiesReachTheDriver,
		"refusals":             testRefusals,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(user(t))
		})
	}
}

func testSort(u *hadoopUser, mode string) {
	shuffled, sorted := records(30_000)
	hadooptest.Put(u.t, u.dir+"/in", shuffled)
	hadooptest.Put(u.t, u.dir+"/far", []byte("from HDFS"))
	u.write("near", "from the client")
	gate := u.gate("gate")
	driver := u.submit("--deploy-mode", mode, "--queue", "reports", "--num-executors", "2", "--executor-cores", "2",
		"--files", "near,hdfs://"+u.dir+"/far", "--conf", "hibana.ui.token="+uiToken,
		u.job, "say=from a task", "sort=in,hdfs://hibana"+u.dir+"/out,"+gate.dir(), "file=near", "file=far", "echo="+awkward)
	id := driver.says(applicationID)
	executors := gate.await(2)

	status := u.submit("--status", id).exits(0)
	status.says(`^state +RUNNING`)
	status.says(`^queue +(root\.)?reports`)
	proxy := status.says(`^tracking URL +(\S+)`)
	pages := uitest.Crawl(u.t, through(proxy))
	uitest.Expect(u.t, pages, "", "SaveAsTextFile")
	uitest.Expect(u.t, pages, "executors", variable(executors[0], "NM_HOST"))
	u.wantInspections(proxy+"t/"+uiToken+"/", "from a task", "1", "2")

	hadooptest.Control(u.t, "preempt", variable(executors[0], "CONTAINER_ID"))
	u.check(syscall.Kill(executors[1], syscall.SIGKILL))
	executors = gate.await(4)
	gate.open()
	driver.exits(0).prints("from the client", "from HDFS", fmt.Sprintf("%q", awkward), fmt.Sprintf("%q", "echo="+awkward))

	u.wantOutput("out", 4, sorted)
	u.wantRemovals("preempted by YARN", "exit status 137")
	u.wantEnd(id, "SUCCEEDED")
	u.awaitGone(executors...)
	for _, e := range events[*event.ExecutorAdded](u) {
		if e.Cores != 2 || !slices.Contains(hadooptest.Hosts, e.Host) {
			u.t.Errorf("got %+v", e)
		}
	}
	if left := u.list(""); !slices.Equal(left, []string{".hibanaStaging", "events", "far", "in", "out"}) {
		u.t.Errorf("the home folder holds %v", left)
	}
}

// through returns the site at an address.
func through(address string) http.Handler {
	target := ct.Must(url.Parse(address))
	return &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
}

func testFailingDaemons(u *hadoopUser) {
	shuffled, sorted := records(30_000)
	hadooptest.Put(u.t, u.dir+"/in", shuffled)
	first, second := u.gate("first"), u.gate("second")
	driver := u.submit("--deploy-mode", "cluster", "--num-executors", "2", u.job, "sort=in,one,"+first.dir(), "sort=in,two,"+second.dir())
	id := driver.says(applicationID)
	executors := first.await(2)

	// Twice, because a NodeManager still accepts the key before the current one.
	for killed := range 2 {
		hadooptest.Control(u.t, "roll-keys")
		u.check(syscall.Kill(executors[killed], syscall.SIGKILL))
		first.await(3 + killed) // the replacement has taken a heartbeat, which brought the new token
		hadooptest.Control(u.t, "activate-keys")
	}
	hadooptest.Control(u.t, "restart-resourcemanager")
	hadooptest.Control(u.t, "fail-over-namenode")
	first.open()

	executors = second.await(2)
	hadooptest.Control(u.t, "fail-over-resourcemanager")
	u.check(syscall.Kill(executors[0], syscall.SIGKILL))
	second.await(3)
	hadooptest.StopDataNode(u.t, hadooptest.Hosts[1])
	u.check(syscall.Kill(executors[1], syscall.SIGKILL)) // so that the input is read again
	second.open()

	driver.exits(0)
	u.wantOutput("one", 4, sorted)
	u.wantOutput("two", 4, sorted)
	u.wantEnd(id, "SUCCEEDED")
	u.awaitStatus(id, `^attempt +1$`)
	u.wantRemovals("137", "137", "137", "137") // the other executors outlived the daemons
	if ends := events[*event.ApplicationEnd](u); len(ends) != 1 {
		u.t.Error("the event log was cut short")
	}
}

func testLogsOnYARN(u *hadoopUser) {
	const shared = "../../../shared/data/"
	if _, err := os.Stat(shared); err != nil {
		u.t.Skip(err)
	}
	for name, scheme := range map[string]string{"nasa-jul95": "", "elastic-apache": "hdfs://hibana"} {
		hadooptest.Put(u.t, u.dir+"/"+name, ct.Must(os.ReadFile(shared+name+".log")))
		logs := u.start("logs", "--master", "yarn", "--json", "--conf", "spark.hadoop.dfs.blocksize=128m", scheme+u.dir+"/"+name).exits(0)
		var got, want map[string]any
		u.check(json.Unmarshal([]byte(logs.printed()), &got))
		u.check(json.Unmarshal(ct.Must(os.ReadFile(shared+name+".expected.json")), &want))
		for figure := range want {
			if !reflect.DeepEqual(got[figure], want[figure]) {
				u.t.Errorf("%s: %s is %v, want %v", name, figure, got[figure], want[figure])
			}
		}
		u.awaitStatus(logs.says(applicationID), `^final status +SUCCEEDED`)
	}
}

func testShellOnYARN(u *hadoopUser) {
	hadooptest.Put(u.t, u.dir+"/in", []byte("a\nbb\nccc\n"))
	u.input = `least := 2
		sc.TextFile("in").Filter(func(s string) bool { return len(s) >= least && os.Getenv("CONTAINER_ID") != "" }).Collect(ctx)`
	u.start("shell", "--master", "yarn", "--num-executors", "1", "--executor-memory", "256m", "--conf", "spark.ui.port=0",
		"--conf", "spark.hadoop.dfs.blocksize=128m", "--conf", "spark.hadoop.dfs.replication=1").built(0).prints("[bb ccc]")
}

func testSaves(u *hadoopUser) {
	content, _ := records(40_000)
	hadooptest.Put(u.t, u.dir+"/in", content)
	straggler, end := u.gate("straggler"), u.gate("end")
	driver := u.submit("--executor-cores", "2", "--conf", "spark.speculation=true", "--conf", "spark.speculation.quantile=0.5",
		u.job, "rivals=in,out,"+straggler.dir(), "formats=.,"+end.dir())
	straggler.await(1)
	hadooptest.Await(u.t, "the save is committed", func() bool { return slices.Contains(u.list("out"), "_SUCCESS") })
	// The NameNode gives a growing file no new size, so history must notice by other means that the log has grown.
	history := u.start("history", "--port", "0", "hdfs://"+u.dir+"/events").says(`History: (\S+)`)
	application := "history/" + strings.TrimSuffix(u.list("events")[0], eventlog.Extension) + "/"
	awaitHistory := func(path, text string) {
		ct.Eventually(u.t, "the history shows "+text, func() bool {
			_, page := uitest.Get(u.t, history+path)
			return strings.Contains(page, text)
		})
	}
	awaitHistory(application, "SaveAsTextFile")
	awaitHistory("", "log ends")
	straggler.open()

	end.await(1)
	checkpoints := u.list("checkpoints")
	isLease := func(name string) bool { return name == "open" || name == "heartbeat" }
	if len(checkpoints) != 1 || len(slices.DeleteFunc(u.list("checkpoints/"+checkpoints[0]), isLease)) != 1 {
		u.t.Errorf("the checkpoints are %v", checkpoints)
	}
	awaitHistory(application, "SaveAsParquet")
	end.open()
	driver.exits(0).prints("1000 500500", "1000 500500", "1000 500500", "1000 500500", "2 files")
	awaitHistory("", "finished 1")
	uitest.Expect(u.t, uitest.Crawl(u.t, through(history)), application+"jobs", "finished", "SaveAsParquet")

	u.wantOutput("out", 4, content)
	if left := append(u.list(""), u.list("checkpoints")...); !slices.Equal(left, []string{".hibanaStaging", "checkpoints", "csv", "events", "in", "json", "out", "parquet"}) {
		u.t.Errorf("the home folder holds %v", left)
	}
	starts := events[*event.TaskStart](u)
	retried := slices.ContainsFunc(starts, func(e *event.TaskStart) bool { return e.Partition == 0 && e.Attempt > 0 })
	speculated := slices.ContainsFunc(starts, func(e *event.TaskStart) bool { return e.Partition == 1 && e.Speculative })
	if !retried || !speculated {
		u.t.Errorf("retried: %v, speculated: %v", retried, speculated)
	}
}

// A standalone cluster can be made to have one executor beside each DataNode.
func testNodeLocalTasks(u *hadoopUser) {
	content, _ := records(90_000)
	hadooptest.Put(u.t, u.dir+"/in", content, "-Ddfs.replication=1")
	u.startMaster()
	for n := range hadooptest.Hosts {
		u.startWorker(n+2, 1)
	}
	start, open := u.gate("start"), u.gate("open")
	open.open()
	driver := u.submit("--conf", "spark.locality.wait=1h", u.job, "wait="+start.dir(), "where=hdfs://"+u.dir+"/in,"+open.dir())
	ct.Eventually(u.t, "the executors have joined", func() bool { return len(events[*event.ExecutorAdded](u)) == 3 })
	start.open()
	driver.exits(0).prints("map[:90000]")

	hosts := map[task.ExecutorID]string{}
	for _, e := range events[*event.ExecutorAdded](u) {
		hosts[e.Executor] = e.Host
	}
	blocks, starts := ct.Must(u.fs.Blocks(u.t.Context(), u.dir+"/in")), events[*event.TaskStart](u)
	if len(blocks) != 9 || len(starts) != 9 {
		u.t.Fatalf("%d blocks and %d tasks, want 9", len(blocks), len(starts))
	}
	for _, e := range starts {
		if stored := blocks[e.Partition].Hosts[0]; hosts[e.Executor] != stored || e.Locality != event.NodeLocal {
			u.t.Errorf("the block on %s was read on %s, as %s", stored, hosts[e.Executor], e.Locality)
		}
	}
}

func testExecutorsFollowTheData(u *hadoopUser) {
	content, _ := records(1000)
	hosts := hadooptest.Hosts
	u.putOn(hosts[0], "a", content)
	u.putOn(hosts[2], "b", content)
	a, idle, b := u.gate("a"), u.gate("idle"), u.gate("b")
	u.write("dynamic.properties", `
		spark.dynamicAllocation.enabled                  true
		spark.dynamicAllocation.maxExecutors             3
		spark.dynamicAllocation.schedulerBacklogTimeout  100ms
		spark.dynamicAllocation.executorIdleTimeout      300ms
		spark.locality.wait                              1h
	`)
	driver := u.submit("--properties-file", "dynamic.properties", "--load-spark-defaults",
		u.job, "where=a,"+a.dir(), "wait="+idle.dir(), "where=b,"+b.dir())
	executors := a.await(3)
	a.open()
	u.awaitGone(executors...)
	idle.open()
	b.await(3)
	b.open()
	driver.exits(0).prints("map["+hosts[0]+":1000]", "map["+hosts[2]+":1000]")
	for _, e := range events[*event.TaskStart](u) {
		if e.Locality != event.NodeLocal {
			u.t.Errorf("got %+v", e)
		}
	}
}

func testReplacementsGoNearTheData(u *hadoopUser) {
	content, _ := records(1000)
	u.putOn(hadooptest.Hosts[1], "in", content)
	gate := u.gate("gate")
	driver := u.submit("--num-executors", "1", "--conf", "spark.locality.wait.node=0", "--conf", "spark.locality.wait=1h", u.job, "where=in,"+gate.dir())
	u.check(syscall.Kill(gate.await(1)[0], syscall.SIGKILL))
	gate.await(2)
	gate.open()
	driver.exits(0).prints("map[" + hadooptest.Hosts[1] + ":1000]")
}

func testKilledForMemory(u *hadoopUser) {
	driver := u.submit("--deploy-mode", "cluster", "--num-executors", "1", "--conf", "spark.task.maxFailures=1", u.job, "hog").exits(1)
	const cause = `killed by YARN for exceeding its memory limit .*raise spark\.executor\.memory \+ spark\.executor\.memoryOverhead, or turn off`
	driver.says(`^\S+: .*` + cause)
	u.wantEnd(driver.says(applicationID), "FAILED")
	u.awaitStatus(driver.says(applicationID), `^diagnostics .*`+cause)
}

func testKill(u *hadoopUser) {
	content, _ := records(30_000)
	hadooptest.Put(u.t, u.dir+"/in", content)
	gate := u.gate("gate")
	id := u.submit("--deploy-mode", "cluster", "--detach", "--num-executors", "1", u.job, "sort=in,out,"+gate.dir()).exits(0).says(`\A(` + applicationID + `)\n`)
	follower, executors := u.submit("--logs", id), gate.await(1)
	u.submit("--kill", id).exits(0)
	follower.exits(1).says(id + " was killed")
	u.wantEnd(id, "KILLED")
	u.awaitGone(executors...)
	if left := u.list("out"); left != nil {
		u.t.Errorf("a killed save left %v", left)
	}
}

func testNoWaiting(u *hadoopUser) {
	gate := u.gate("gate")
	id := u.submit("--deploy-mode", "cluster", "-c", "spark.yarn.submit.waitAppCompletion=false", "-c", "spark.yarn.tags=nightly, etl",
		"--num-executors", "1", u.job, "wait="+gate.dir()).exits(0).says(applicationID)
	driver := gate.await(1)[0]
	u.submit("--status", id).exits(0).says(`^tags +etl,nightly$`)
	for disk := range strings.SplitSeq(variable(driver, "LOCAL_DIRS"), ",") {
		if ct.Must(filepath.Glob(filepath.Join(disk, variable(driver, "CONTAINER_ID"), "scratch", "hibana-scratch-*"))) == nil {
			u.t.Errorf("the driver has no scratch folder on %s", disk)
		}
	}
	gate.open()
	u.wantEnd(id, "SUCCEEDED")
}

func testStorePropertiesReachTheDriver(u *hadoopUser) {
	site := u.write("hadoop/core-site.xml", `<configuration>
		<property name="fs.s3a.endpoint" value="our-minio"/>
		<property name="fs.azure.account.key" value="our-key"/>
	</configuration>`)
	u.env = append(u.env, "YARN_CONF_DIR="+filepath.Dir(site))
	gate := u.gate("gate")
	driver := u.submit("--deploy-mode", "cluster", "--num-executors", "1", u.job, "wait="+gate.dir())
	staged := string(ct.Must(os.ReadFile(filepath.Join(variable(gate.await(1)[0], "HADOOP_CONF_DIR"), "core-site.xml"))))
	if !strings.Contains(staged, "our-minio") || !strings.Contains(staged, "our-key") {
		u.t.Errorf("the driver's core-site.xml is %s", staged)
	}
	gate.open()
	driver.exits(0)
}

func testRefusals(u *hadoopUser) {
	closed := ct.Must(net.Listen("tcp", "127.0.0.1:0"))
	closed.Close()
	for want, flags := range map[string][]string{
		`unknown queue: nope.*--queue`: {"--queue", "nope"},
		`112640 MiB \(spark.executor.memory .* 8192 MiB \(yarn.scheduler.maximum-allocation-mb`: {"--executor-memory", "100g"},
		`does not use Kerberos`: {"-c", "spark.hadoop.hadoop.security.authentication=kerberos"},
		`99 cores \(spark.executor.cores.*maximum-allocation-vcores`: {"--executor-cores", "99"},
		`through HDFS.*spark.yarn.stagingDir`:                        {"-c", "spark.yarn.stagingDir=file:///tmp"},
		`cannot reach the ResourceManager.*yarn.resourcemanager.address`: {
			"-c", "spark.hadoop.yarn.resourcemanager.ha.enabled=false", "-c", "hibana.hadoop.connectTimeout=100ms",
			"-c", "spark.hadoop.yarn.resourcemanager.address=" + closed.Addr().String(),
		},
	} {
		for _, mode := range []string{"client", "cluster"} {
			u.t.Log(u.submit(append(flags, "--deploy-mode", mode, u.job)...).exits(1).says(`^.*` + want + `.*`))
		}
	}
	if left := u.list(".hibanaStaging"); left != nil {
		u.t.Errorf("refused applications left %v", left)
	}
	u.env = append(u.env, "HADOOP_CONF_DIR=", "YARN_CONF_DIR=", "HADOOP_HOME=")
	u.submit("-c", "spark.eventLog.enabled=false", u.job).exits(1).says(`no ResourceManager is configured: set HADOOP_CONF_DIR`)
}
