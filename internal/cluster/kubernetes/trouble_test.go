//go:build kubernetes

package kubernetes_test

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/hibana-go/hibana/internal/cluster/clustertest"
)

// The first two tests disturb the whole cluster, so they do not run beside the others.

func TestTheAPIServerRestartsInMidJob(t *testing.T) {
	s := newSpace(t)
	g := s.newGate()
	p := s.submit(clusterMode, job, "write=before\n", "sum="+g.url)
	executors := g.await(p, "/reduce", 2)
	pid := strings.TrimSpace(string(clustertest.Must(os.ReadFile(filepath.Join(clusterDir, "apiserver.pid")))))
	clustertest.Check(t, syscall.Kill(clustertest.Must(strconv.Atoi(pid)), syscall.SIGKILL))
	p.warns("still trying")
	s.eventually("the API server is back", func() bool { return exec.Command("kubectl", "get", "--raw", "/readyz").Run() == nil })

	s.kubectl("delete", "pod", executors[0], "--wait=false")
	g.await(p, "/reduce", 3)
	g.open()
	p.prints("before\n" + localSum())
}

func TestANodeIsDrainedInMidJob(t *testing.T) {
	s := newSpace(t)
	g := s.newGate()
	p := s.submit("spark.decommission.enabled=false", job, "sum="+g.url)
	g.await(p, "/reduce", 2)
	node := s.kubectl("get", "pod", g.visitors("/map")[0], "-o", "jsonpath={.spec.nodeName}")
	defer s.kubectl("uncordon", node)
	s.kubectl("drain", node, "--delete-emptydir-data", "--pod-selector", "spark-role=executor")
	g.await(p, "/reduce", 3)
	g.open()
	p.prints(localSum(), "evicted from the node "+node+".*spark.decommission.enabled")
}

func TestPodsAreDeletedAndEvictedInMidJob(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	g := s.newGate()
	// With one try for each task, the job ends if the losses are counted against it.
	p := s.submit(clusterMode, "spark.task.maxFailures=1", "spark.decommission.enabled=false", job, "sum="+g.url)
	executors := g.await(p, "/reduce", 2)
	s.kubectl("delete", "pod", executors[0], "--force", "--grace-period=0")
	s.evict(executors[1])
	g.await(p, "/reduce", 4)
	g.open()
	p.prints(localSum(), executors[0]+" has ended: its pod was deleted", executors[1]+" has ended: evicted")
}

func (s *space) evict(pod string) {
	s.kubectl("create", "--raw", fmt.Sprintf("/api/v1/namespaces/%s/pods/%s/eviction", s.name, pod),
		"-f", s.file(fmt.Sprintf(`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": %q}}`, pod)))
}

func TestAnEvictedDriverSaysSo(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	g := s.newGate()
	p := s.submit(clusterMode, oneExecutor, job, "visit="+g.url+"/driver")
	s.evict(g.await(p, "/driver", 1)[0])
	p.exits(1, "the driver has ended: evicted from the node.*spark.kubernetes.driver.node.selector")
	s.awaitNothingLeft()
}

// troubledProxy passes requests on to the API server, but spoils the first of each kind. It throttles one, loses the
// answer to the next if that creates something, and ends the first two watches as expired.
func (s *space) troubledProxy() (address string, requests func(kind string) int) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(clustertest.Must(os.ReadFile(filepath.Join(clusterDir, "server.crt"))))
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: apiHost})
	proxy.Transport, proxy.ErrorLog = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}, log.New(io.Discard, "", 0)
	token := s.kubectl("--kubeconfig", s.kubeconfig, "config", "view", "--raw", "-o", "jsonpath={.users[0].user.token}")

	var mu sync.Mutex
	counts := map[string]int{}
	count := func(kind string, more int) int {
		mu.Lock()
		defer mu.Unlock()
		counts[kind] += more
		return counts[kind]
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", "Bearer "+token)
		kind := r.Method + " " + path.Base(r.URL.Path)
		if r.URL.Query().Has("watch") {
			kind = "watch"
		}
		switch n := count(kind, 1); {
		case n == 1:
			w.Header().Set("Retry-After", "1")
			http.Error(w, "Too many requests, please try again later.", http.StatusTooManyRequests)
		case n == 2 && r.Method == http.MethodPost:
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		case n <= 3 && kind == "watch":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintln(w, `{"type": "ERROR", "object": {"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Expired", "code": 410}}`)
		default:
			proxy.ServeHTTP(w, r)
		}
	}))
	s.Cleanup(server.Close)
	return server.URL, func(kind string) int { return count(kind, 0) }
}

func TestThrottlingLostAnswersAndExpiredWatches(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"client", "cluster"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			s := newSpace(t)
			g := s.newGate()
			proxy, requests := s.troubledProxy()
			p := s.submit("--master", "k8s://"+proxy, "--deploy-mode", mode, "spark.driver.host="+apiHost, job, "sum="+g.url)
			g.await(p, "/reduce", 2)
			p.awaitWhileRunning("a watch outlasts the expired ones", func() bool { return requests("watch") > 3 })
			if executors := s.executors(); len(executors) != 2 {
				t.Errorf("the executors are %v", executors)
			}
			g.open()
			p.prints(localSum(), "throttling")
			if mode == "client" {
				s.awaitNothingLeft()
			}
		})
	}
}

func TestOutputThatTheKubeletDropsIsReported(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	g := s.newGate()
	id := strings.TrimSpace(s.submit(clusterMode, oneExecutor, "--detach", job, "flood", "visit="+g.url+"/driver", "write=end").exits(0))
	s.eventually("the log is rotated", func() bool {
		return len(clustertest.Must(filepath.Glob(filepath.Join(clusterDir, "node-*", "log", "pods", s.name+"_*", "driver", "0.log.*")))) > 0
	})
	g.open()
	matches(t, s.submit("--logs", id).exits(0, `the output is incomplete: .* of its 12000003 bytes`), "end$")
}

func TestASubmitterThatMayNotSendTheProgramLeavesNothing(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.apply(strings.Replace(string(clustertest.Must(os.ReadFile(deployed("rbac.yaml")))), "pods/exec", "pods/status", 1))
	s.submit(clusterMode, job, "sum").exits(1, `hibana: cannot send the program.*"pods/exec".*Role hibana-submitter`)
	s.awaitNothingLeft()
}

func TestAQuotaIsWaitedOut(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	allow := func(pods int) {
		s.apply(fmt.Sprintf(`{"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "few"}, "spec": {"hard": {"pods": %d}}}`, pods))
	}
	allow(0)
	s.await("the quota is in force", "get", "resourcequota", "few", "-o", "jsonpath={.status.hard}")
	g := s.newGate()
	p := s.submit(clusterMode, "hibana.kubernetes.startTimeout=0", job, "sum="+g.url)
	p.warns("driver's pod.*exceeded quota.*ResourceQuota is used up")
	allow(1)
	p.warns("executor's pod.*exceeded quota")
	allow(2)
	g.open()
	p.prints(localSum())
}

func TestAnUnschedulablePodNamesWhatItNeeds(t *testing.T) {
	t.Parallel()
	for mode, role := range map[string]string{"client": "executor", "cluster": "driver"} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			s := newSpace(t)
			p := s.submit("--deploy-mode", mode, "--"+role+"-memory=100t", "hibana.kubernetes.startTimeout=0", job, "sum")
			p.warns("Unschedulable.*Insufficient memory.*spark." + role + ".memory")
			clustertest.Check(t, p.cmd.Process.Signal(os.Interrupt))
			s.awaitNothingLeft()
		})
	}
}

func TestFailuresNameTheCauseAndWhatToChange(t *testing.T) {
	t.Parallel()
	const (
		missingImage = "spark.kubernetes.container.image=localhost/missing:latest"
		impatient    = "hibana.kubernetes.startTimeout=1s"
	)
	for name, c := range map[string]struct {
		user string
		args []string
		want string
	}{
		"executor OOMKilled": {
			args: []string{oneExecutor, "--executor-memory=64m", "spark.executor.memoryOverhead=128m", "spark.task.maxFailures=1", job, "task-eat"},
			want: `job: .*OOMKilled.*192Mi; raise spark.executor.memory`,
		},
		"executor's fatal error": {
			args: []string{oneExecutor, "--executor-memory=64m", "spark.task.maxFailures=1", job, "task-recurse"},
			want: `job: .*fatal error: stack overflow, in main.onExecutor \(`,
		},
		"driver OOMKilled": {
			args: []string{clusterMode, oneExecutor, "--driver-memory=64m", "spark.driver.memoryOverhead=192m", job, "eat"},
			want: `the driver has ended: .*OOMKilled.*256Mi; raise spark.driver.memory`,
		},
		"executor's image": {
			args: []string{oneExecutor, missingImage, impatient, job, "sum"},
			want: `job: .*(ErrImagePull|ImagePullBackOff).*localhost/missing.*spark.kubernetes.container.image`,
		},
		"driver's image": {
			args: []string{clusterMode, missingImage, impatient, job, "sum"},
			want: `hibana: gave up.*(ErrImagePull|ImagePullBackOff).*localhost/missing.*spark.kubernetes.container.image`,
		},
		"missing Secret": {
			args: []string{oneExecutor, "spark.kubernetes.executor.secrets.absent=/absent", impatient, job, "sum"},
			want: `job: .*FailedMount.*absent.* not found.*spark.kubernetes.executor.secrets`,
		},
		"user Forbidden": {
			user: "stranger", args: []string{clusterMode, job, "sum"},
			want: `forbidden: User "stranger" cannot create.*Role hibana-submitter`,
		},
		"driver Forbidden": {
			args: []string{clusterMode, "spark.kubernetes.authenticate.driver.serviceAccountName=default", job, "sum"},
			want: `forbidden: User "system:serviceaccount:.*:default".*hibana-driver`,
		},
		"Pod Security": {
			args: []string{"spark.kubernetes.executor.volumes.hostPath.disk.mount.path=/disk", "spark.kubernetes.executor.volumes.hostPath.disk.options.path=/mnt", job, "sum"},
			want: `job: .*violates PodSecurity.*change the pod template or the volumes`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSpace(t)
			s.kubeconfig = filepath.Join(clusterDir, cmp.Or(c.user, "submitter")+".kubeconfig")
			s.submit(c.args...).exits(1, c.want)
		})
	}
}
