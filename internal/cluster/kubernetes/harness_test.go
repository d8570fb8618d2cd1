//go:build kubernetes

package kubernetes_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/cluster/clustertest"
)

// These tests run inside the network of scripts/kubernetes/cluster.sh, which has no route to any other.

// apiHost is the address of the API server, and of this process as pods see it.
const (
	apiHost = "10.96.0.1"
	master  = "k8s://https://" + apiHost + ":443"
)

var (
	clusterDir = os.Getenv("HIBANA_TEST_KUBERNETES")
	job        = filepath.Join(clusterDir, "bin", "job")
)

func TestMain(m *testing.M) {
	if clusterDir == "" {
		fmt.Println("these tests need their cluster: run make test-kubernetes")
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// localSum is what the step "sum" prints in local mode.
var localSum = sync.OnceValue(func() string {
	return string(clustertest.Must(exec.Command("hibana", "submit", "--master", "local", job, "sum").Output()))
})

// space is a test's own namespace, which enforces the restricted level and has the roles of deploy/kubernetes.
type space struct {
	*testing.T
	name string
	// kubeconfig is what hibana runs with. At first it is that of a user who has only the role hibana-submitter.
	kubeconfig string
}

func newSpace(t *testing.T) *space {
	s := &space{T: t, name: "test-" + strings.ToLower(rand.Text()[:8]), kubeconfig: filepath.Join(clusterDir, "submitter.kubeconfig")}
	s.apply(fmt.Sprintf(`{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": %q, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}`, s.name))
	s.kubectl("apply", "--validate=false", "-f", deployed("rbac.yaml"))
	s.await("the default account exists", "get", "serviceaccounts", "--field-selector=metadata.name=default")
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(s.kubectl("get", "pods,events", "-o", "wide"))
		}
		s.kubectl("delete", "namespace", s.name, "--wait=false")
	})
	return s
}

func deployed(file string) string { return filepath.Join("../../../deploy/kubernetes", file) }

// kubectl runs as the administrator.
func (s *space) kubectl(args ...string) string {
	s.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("kubectl", append([]string{"--namespace", s.name}, args...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(out)
}

func (s *space) file(content string) string {
	path := filepath.Join(s.TempDir(), "file")
	clustertest.Check(s, os.WriteFile(path, []byte(content), 0o700))
	return path
}

func (s *space) apply(manifest string) {
	s.Helper()
	s.kubectl("apply", "--validate=false", "-f", s.file(manifest))
}

// eventually polls slowly, since each try starts a process.
func (s *space) eventually(what string, done func() bool) {
	s.Helper()
	clustertest.Eventually(s, what, func() bool {
		if done() {
			return true
		}
		time.Sleep(500 * time.Millisecond)
		return false
	})
}

// await waits until kubectl prints something.
func (s *space) await(what string, args ...string) {
	s.Helper()
	s.eventually(what, func() bool { return s.kubectl(args...) != "" })
}

func (s *space) executors() []string {
	return strings.Fields(s.kubectl("get", "pods", "-l", "spark-role=executor", "-o", "jsonpath={.items[*].metadata.name}"))
}

func (s *space) awaitNothingLeft() {
	s.Helper()
	s.eventually("nothing is left", func() bool {
		return s.kubectl("get", "pods,secrets,services", "-l", "app.kubernetes.io/part-of=hibana", "-o", "name") == ""
	})
}

// output is safe to read while a process writes it.
type output struct {
	mu   sync.Mutex
	text []byte
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text = append(o.text, p...)
	return len(p), nil
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return string(o.text)
}

// process is a running command.
type process struct {
	*testing.T
	cmd            *exec.Cmd
	stdout, stderr output
	done           chan struct{}
}

// start runs a command with settings that name the namespace and let many pods share a small machine.
func (s *space) start(input string, command ...string) *process {
	p := &process{T: s.T, cmd: exec.Command(command[0], command[1:]...), done: make(chan struct{})}
	p.cmd.Env = append(os.Environ(), "KUBECONFIG="+s.kubeconfig, "HIBANA_CONF_DIR="+s.TempDir(), "HIBANA_MASTER="+master, fmt.Sprintf(`HIBANA_CONF={
		"spark.kubernetes.namespace": %q, "spark.ui.enabled": "false", "spark.driver.memory": "256m", "spark.executor.memory": "256m",
		"spark.kubernetes.driver.request.cores": "100m", "spark.kubernetes.executor.request.cores": "100m"}`, s.name))
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = strings.NewReader(input), &p.stdout, &p.stderr
	clustertest.Check(s, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // ProcessState says it all
		close(p.done)
	}()
	s.Cleanup(func() {
		_ = p.cmd.Process.Kill() // it has usually exited
		<-p.done
		if s.Failed() {
			s.Logf("%s\n%s%s", p.cmd, &p.stdout, &p.stderr)
		}
	})
	return p
}

// submit runs "hibana submit". An argument that starts with a setting's name gets --conf before it.
func (s *space) submit(args ...string) *process {
	command := []string{"hibana", "submit"}
	for _, arg := range args {
		if strings.HasPrefix(arg, "spark.") || strings.HasPrefix(arg, "hibana.") {
			command = append(command, "--conf")
		}
		command = append(command, arg)
	}
	return s.start("", command...)
}

const (
	clusterMode = "--deploy-mode=cluster"
	oneExecutor = "--num-executors=1"
)

// exits waits for the end, and checks the status and that standard error matches the patterns.
func (p *process) exits(status int, patterns ...string) (stdout string) {
	p.Helper()
	clustertest.Receive(p, p.done)
	if got := p.cmd.ProcessState.ExitCode(); got != status {
		p.Fatalf("the exit status is %d, want %d", got, status)
	}
	matches(p.T, p.stderr.String(), patterns...)
	return p.stdout.String()
}

// prints waits for success, and checks the whole of standard output.
func (p *process) prints(want string, patterns ...string) {
	p.Helper()
	if got := p.exits(0, patterns...); got != want {
		p.Errorf("standard output is %q, want %q", got, want)
	}
}

// warns waits until standard error matches.
func (p *process) warns(pattern string) {
	p.Helper()
	p.awaitWhileRunning("standard error has "+pattern, func() bool { return regexp.MustCompile(pattern).MatchString(p.stderr.String()) })
}

func (p *process) awaitWhileRunning(what string, done func() bool) {
	p.Helper()
	clustertest.Eventually(p, what, func() bool {
		select {
		case <-p.done:
			if !done() {
				p.Fatalf("it ended before %s", what)
			}
		case <-time.After(50 * time.Millisecond):
		}
		return done()
	})
}

func matches(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("nothing matches %q in:\n%s", pattern, text)
		}
	}
}

// gate is a server that the job visits from its pods. It holds all but the map tasks until it is opened.
type gate struct {
	url  string
	open func()

	mu sync.Mutex
	// visits lists the visitors' pods by path.
	visits map[string][]string
}

func (s *space) newGate() *gate {
	opened := make(chan struct{})
	listener := clustertest.Must(net.Listen("tcp", apiHost+":0"))
	g := &gate{url: "http://" + listener.Addr().String(), open: sync.OnceFunc(func() { close(opened) }), visits: map[string][]string{}}
	server := &http.Server{Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		g.visits[r.URL.Path] = append(g.visits[r.URL.Path], r.FormValue("pod"))
		g.mu.Unlock()
		if r.URL.Path != "/map" {
			select {
			case <-opened:
			case <-r.Context().Done():
			}
		}
	})}
	go server.Serve(listener) //nolint:errcheck // it ends at Close
	s.Cleanup(func() { server.Close() })
	return g
}

func (g *gate) visitors(path string) []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.visits[path])
}

// await returns the pods that have visited a path, in the order of their names, once there are n.
func (g *gate) await(p *process, path string, n int) (pods []string) {
	p.Helper()
	p.awaitWhileRunning(fmt.Sprint(n, " pods visit ", path), func() bool {
		pods = slices.Compact(slices.Sorted(slices.Values(g.visitors(path))))
		return len(pods) >= n
	})
	return pods
}
