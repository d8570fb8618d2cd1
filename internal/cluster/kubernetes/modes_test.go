//go:build kubernetes

package kubernetes_test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/hibana-go/hibana/internal/cluster/clustertest"
)

func TestJobsImportNoKubernetesLibrary(t *testing.T) {
	t.Parallel()
	packages := clustertest.Must(exec.Command("go", "list", "-deps", "./testdata/job", "../../shell/host").Output())
	matches(t, string(packages), `(?m)internal/cluster/kubernetes$`)
	for name := range strings.Lines(string(packages)) {
		if strings.Contains(name, "k8s.io") || strings.Contains(name, "cluster/kubernetes/") && !strings.Contains(name, "testdata") {
			t.Errorf("a job imports %s", name)
		}
	}
}

func TestClusterModeTakesAJobFromSourceToItsResult(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	p := s.submit(clusterMode, "--files", s.file("a table")+"#table", "./testdata/job",
		"sum", "task-file=table", "task-zone=Asia/Tokyo", "log=a diagnostic", "write=$(HOME) \xff\r\nno newline", "exit=7")
	want := localSum() + "a table\nAsia/Tokyo\n$(HOME) \xff\r\nno newline"
	if got := p.exits(7, "submitted "+s.name+`:job-\w+-driver`, "(?m)^a diagnostic$"); got != want {
		t.Errorf("standard output is %q, want %q", got, want)
	}
	if strings.Contains(p.stderr.String(), "WARN") {
		t.Error("a job that met no trouble gave a warning")
	}
	s.eventually("the executors of a driver that did not close are deleted", func() bool { return len(s.executors()) == 0 })
}

func TestDetachStatusLogsAndKill(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	g := s.newGate()
	id := strings.TrimSpace(s.submit(clusterMode, "--detach", "spark.executorEnv.PASSWORD=swordfish", job, "write=begun\n", "sum="+g.url).exits(0))
	logs := s.submit("--logs", id)
	executors := g.await(logs, "/reduce", 2)
	matches(t, s.submit("--status", id).exits(0), `state +Running`, `node +node-\d`, `executor 2 +\w+ `+executors[1])

	driver := strings.TrimPrefix(id, s.name+":")
	owners := s.kubectl("get", "pods,secrets", "-o", "jsonpath={.items[*].metadata.ownerReferences[*].name}")
	if want := strings.Repeat(" "+driver, 4)[1:]; owners != want {
		t.Errorf("the owners of two executors and two Secrets are %q", owners)
	}
	var secrets struct {
		Items []struct{ Data struct{ Plan []byte } }
	}
	clustertest.Check(t, json.Unmarshal([]byte(s.kubectl("get", "secrets", "-o", "json")), &secrets))
	var plan struct{ Key json.RawMessage }
	for _, secret := range secrets.Items {
		if clustertest.Check(t, json.Unmarshal(secret.Data.Plan, &plan)); string(plan.Key) != "null" {
			break
		}
	}
	specs := s.kubectl("get", "pods", "-o", "json")
	if len(plan.Key) < 32 || strings.Contains(specs, string(plan.Key[1:32])) || strings.Contains(specs, "swordfish") {
		t.Errorf("the key %s or a password is in a pod's spec, or in no Secret:\n%s", plan.Key, specs)
	}
	for pod, port := range map[string]int{driver: 7078, executors[0]: 7079} {
		address := fmt.Sprint(s.kubectl("get", "pod", pod, "-o", "jsonpath={.status.podIP}"), ":", port)
		clustertest.Must(net.Dial("tcp", address)).Close()
	}

	s.submit("--kill", id).exits(0)
	if got := logs.exits(1, "its pod was deleted"); got != "begun\n" {
		t.Errorf("--logs printed %q", got)
	}
	s.awaitNothingLeft()
	s.submit("--status", id).exits(1, "not found")
}

func TestKillOnExit(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	g := s.newGate()
	p := s.submit(clusterMode, oneExecutor, "--kill-on-exit", job, "visit="+g.url+"/driver")
	g.await(p, "/driver", 1)
	clustertest.Check(t, p.cmd.Process.Signal(syscall.SIGTERM))
	p.exits(130, "hibana: stopped")
	s.awaitNothingLeft()
}

func TestClientModeWithACredentialPlugin(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	token := s.kubectl("--kubeconfig", s.kubeconfig, "config", "view", "--raw", "-o", "jsonpath={.users[0].user.token}")
	plugin := s.file(fmt.Sprintf(`#!/bin/sh
		echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": %q}}'`, token))
	s.kubeconfig = s.file(fmt.Sprintf(`{"current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
		"clusters": [{"name": "a", "cluster": {"server": "https://%s", "certificate-authority": %q}}],
		"users": [{"name": "a", "user": {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": %q, "interactiveMode": "Never"}}}]}`,
		apiHost, filepath.Join(clusterDir, "server.crt"), plugin))
	p := s.submit("--master", "k8s", job, "sum")
	p.prints(localSum())
	if strings.Contains(p.stderr.String(), "WARN") {
		t.Error("a job that met no trouble gave a warning")
	}
	s.awaitNothingLeft()
}

func TestADriverThatIsKilledLeavesNothing(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	g := s.newGate()
	p := s.start("", job, "sum="+g.url) // without hibana submit
	g.await(p, "/reduce", 2)
	clustertest.Check(t, p.cmd.Process.Kill())
	s.awaitNothingLeft()
}

func TestTheCronJobRunsItsOwnImageInClientMode(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	g := s.newGate()
	s.apply(strings.NewReplacer("localhost/report", "localhost/both", "cpu: 500m", "cpu: 100m", `report, "s3://data/in", "s3://data/out"`,
		fmt.Sprintf(`-c, spark.kubernetes.executor.request.cores=100m, job, "sum=%s", task-list=/var/hibana`, g.url),
	).Replace(string(clustertest.Must(os.ReadFile(deployed("cronjob.yaml"))))))
	s.kubectl("create", "job", "tonight", "--from", "cronjob/report")
	s.eventually("a task runs", func() bool { return len(g.visitors("/reduce")) > 0 })
	matches(t, s.kubectl("get", "pod", g.visitors("/reduce")[0], "-o", "jsonpath={.metadata.ownerReferences[0].name}"), "^tonight-")
	g.open()
	s.kubectl("wait", "--for", "condition=Complete", "--timeout", "3m", "job/tonight")
	if log := s.kubectl("logs", "job/tonight"); !strings.Contains(log, localSum()+"[- key]\n") {
		t.Errorf("want the sum, from executors that fetched nothing; got:\n%s", log)
	}
	s.kubectl("delete", "cronjob", "report")
	s.awaitNothingLeft()
}

func TestAnImageWithOnlyTheJob(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	const image, app = "spark.kubernetes.container.image=localhost/job:latest", "local:///usr/local/bin/job"
	without := s.submit(clusterMode, image, app, "sum")
	s.submit(clusterMode, oneExecutor, image, "hibana.kubernetes.commandImage=localhost/hibana:latest", app, "sum").prints(localSum())
	without.exits(1, "needs the hibana command.*hibana.kubernetes.commandImage")
}

func TestSettingsShapeThePods(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.kubectl("create", "secret", "generic", "database", "--from-literal", "password=swordfish")
	g := s.newGate()
	template := s.file("\uFEFFmetadata:\r\n  labels: {from: template}\r\nspec:\r\n  containers:\r\n  - name: work\r\n    env: [{name: A, value: templated}]\r\n")
	const executor = "spark.kubernetes.executor."
	p := s.submit(clusterMode, oneExecutor, "--executor-memory=512m", "spark.kubernetes.node.selector.kubernetes.io/hostname=node-2",
		executor+"podTemplateFile="+template, executor+"label.team=data", executor+"annotation.example.com/note=a b", executor+"limit.cores=1500m",
		executor+"secrets.database=/etc/database", executor+"secretKeyRef.B=database:password", executor+"terminationGracePeriodSeconds=45",
		executor+"volumes.emptyDir.spark-local-dir-fast.mount.path=/fast", executor+"volumes.emptyDir.spark-local-dir-fast.options.sizeLimit=1Gi",
		"spark.executorEnv.C=$(A)", "spark.kubernetes.driverEnv.D=driver",
		job, "task-env=A", "task-env=B", "task-env=C", "env=D", "task-read=/etc/database/password", "task-list=/fast", "visit="+g.url+"/driver")
	g.await(p, "/driver", 1)
	got := s.kubectl("get", "pod", s.executors()[0], "-o", "jsonpath={.metadata.labels.from} {.metadata.labels.team} {.metadata.annotations.example\\.com/note} "+
		"{.spec['nodeName','serviceAccountName','automountServiceAccountToken','terminationGracePeriodSeconds']} {.spec.containers[0]['name','resources']}")
	if want := `template data a b node-2 hibana false 45 work {"limits":{"cpu":"1500m","memory":"896Mi"},"requests":{"cpu":"100m","memory":"896Mi"}}`; got != want {
		t.Errorf("the executor's pod has\n%s\nwant\n%s", got, want)
	}
	g.open()
	matches(t, p.exits(0), `^templated\nswordfish\n\$\(A\)\ndriver\nswordfish\n\[d hibana-scratch-`)
}

func TestDynamicAllocation(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	tasks, driver := s.newGate(), s.newGate()
	const dynamic = "spark.dynamicAllocation."
	p := s.submit(dynamic+"enabled=true", dynamic+"maxExecutors=3", dynamic+"executorIdleTimeout=1s", dynamic+"shuffleTracking.timeout=1s",
		job, "sum="+tasks.url, "visit="+driver.url+"/idle", "sum")
	tasks.await(p, "/reduce", 3)
	tasks.open()
	driver.await(p, "/idle", 1)
	s.eventually("the idle executors are deleted", func() bool { return len(s.executors()) == 0 })
	driver.open()
	p.prints(localSum() + localSum())
}

func TestLogsCommand(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	log := strings.Repeat(`10.0.0.1 - - [01/Mar/2026:09:30:00 +0000] "GET /a HTTP/1.1" 200 512`+"\n", 100)
	want := s.start(log, "hibana", "logs", "--master", "local", "--json", "-").exits(0)
	matches(t, want, `"/a"`)
	s.start(log, "hibana", "logs", "--json", "-").prints(want)
}

// The shell is linked with this machine's C library, which the image lacks.
func TestShell(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	// Compiling the shell may take longer than a test waits for anything else.
	if out, err := exec.Command("hibana", "shell", "--master", "local").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	script := `import "os"
		host, _ := sc.Range(0, 1).Map(func(int64) string { name, _ := os.Hostname(); return name }).First(ctx)
		host`
	matches(t, s.start(script, "hibana", "shell", oneExecutor).exits(0), `hibana-shell-\w+-exec-1`)
}

func TestTheHistoryServerStarts(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	const token = "0123456789abcdef"
	s.kubectl("create", "secret", "generic", "hibana-history", "--from-literal", "token="+token)
	s.apply(strings.ReplaceAll(string(clustertest.Must(os.ReadFile(deployed("history.yaml")))), "s3://data/events", "/tmp"))
	s.kubectl("rollout", "status", "--timeout", "3m", "deployment/hibana-history")
	address := s.kubectl("get", "pods", "-o", "jsonpath={.items[0].status.podIP}")
	matches(t, clustertest.Page(t, "http://"+address+":18080/t/"+token+"/api/v1/applications"), `^\[\s*\]`)
}
