//go:build (cluster || hadoop || shell) && linux

package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	ct "github.com/hibana-go/hibana/internal/cluster/clustertest"
)

// machine is a user's account, far from the checkout: commands run in its home folder.
type machine struct {
	t    *testing.T
	home string
	env  []string
	// input is each command's standard input.
	input string
}

func newMachine(t *testing.T, env ...string) *machine {
	m := &machine{t: t, home: t.TempDir()}
	m.env = slices.Concat(os.Environ(), []string{"XDG_CONFIG_HOME=" + m.path("config"), "TMPDIR=" + m.mkdir("tmp")}, env)
	// In a new account the go command would start a process that outlives it and writes in this folder.
	m.write("config/go/telemetry/mode", "off")
	return m
}

func (m *machine) path(name string) string { return filepath.Join(m.home, name) }

func (m *machine) mkdir(name string) string {
	m.check(os.MkdirAll(m.path(name), 0o700))
	return m.path(name)
}

func (m *machine) write(name, content string) string {
	m.mkdir(filepath.Dir(name))
	m.check(os.WriteFile(m.path(name), []byte(content), 0o600))
	return m.path(name)
}

func (m *machine) check(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

// command is a process of the hibana command.
type command struct {
	m              *machine
	cmd            *exec.Cmd
	stdout, stderr *os.File
	done           chan struct{}
}

func (m *machine) start(args ...string) *command {
	outputs := m.mkdir("outputs")
	c := &command{m, exec.Command("hibana", args...), ct.Must(os.CreateTemp(outputs, "")), ct.Must(os.CreateTemp(outputs, "")), make(chan struct{})}
	c.cmd.Dir, c.cmd.Env, c.cmd.Stdout, c.cmd.Stderr = m.home, m.env, c.stdout, c.stderr
	if m.input != "" {
		c.cmd.Stdin = strings.NewReader(m.input)
	}
	m.check(c.cmd.Start())
	go func() {
		_ = c.cmd.Wait() // exits looks at the status
		close(c.done)
	}()
	m.t.Cleanup(func() {
		c.signal(syscall.SIGKILL)
		<-c.done
		if m.t.Failed() && !slices.Contains(args, "--status") {
			m.t.Logf("%q: %v\n%s", args, c.cmd.ProcessState, c.output())
		}
		c.stdout.Close()
		c.stderr.Close()
	})
	return c
}

func (c *command) signal(s os.Signal) { _ = c.cmd.Process.Signal(s) } // it may have ended

func (c *command) printed() string { return string(ct.Must(os.ReadFile(c.stdout.Name()))) }
func (c *command) output() string  { return c.printed() + string(ct.Must(os.ReadFile(c.stderr.Name()))) }

// says waits for a pattern in either output, and returns its last group.
func (c *command) says(pattern string) string {
	c.m.t.Helper()
	var match []string
	expression := regexp.MustCompile("(?m)" + pattern)
	ct.Eventually(c.m.t, "it says "+pattern, func() (ended bool) {
		select {
		case <-c.done:
			ended = true
		default:
		}
		match = expression.FindStringSubmatch(c.output())
		return match != nil || ended
	})
	if match == nil {
		c.m.t.Fatalf("%q ended and did not say %s", c.cmd.Args, pattern)
	}
	return match[len(match)-1]
}

// exits waits for the end. A status of -1 stands for a signal.
func (c *command) exits(status int) *command {
	c.m.t.Helper()
	ct.Receive(c.m.t, c.done)
	if c.cmd.ProcessState.ExitCode() != status {
		c.m.t.Fatalf("%q: %v, want %d", c.cmd.Args, c.cmd.ProcessState, status)
	}
	return c
}

// built is exits for a command that first compiles, which may take minutes on a cold cache.
func (c *command) built(status int) *command {
	c.m.t.Helper()
	<-c.done
	return c.exits(status)
}

func (c *command) prints(lines ...string) {
	c.m.t.Helper()
	if got, want := c.printed(), strings.Join(lines, "\n")+"\n"; got != want {
		c.m.t.Errorf("%q printed\n%swant\n%s", c.cmd.Args, got, want)
	}
}

// testCluster is a master and its workers on one machine.
type testCluster struct {
	*machine
	master    *command
	url, port string
	// job is the executable of testdata/clusterjob.
	job string
}

func (c *testCluster) startMaster(flags ...string) {
	c.master = c.start(append([]string{"master", "--port", c.port, "--work-dir", "master"}, flags...)...)
	c.url = c.master.says(`url=(\S+)`)
	c.port = c.url[strings.LastIndex(c.url, ":")+1:]
}

// startWorker puts worker N at 127.0.0.N.
func (c *testCluster) startWorker(n, cores int, flags ...string) *command {
	number := strconv.Itoa(n)
	w := c.start(append([]string{"worker", c.url, "--host", "127.0.0." + number, "--cores", strconv.Itoa(cores), "--memory", "2g", "--work-dir", "worker" + number}, flags...)...)
	w.says("joined the master")
	return w
}

func (c *testCluster) submit(args ...string) *command {
	return c.start(append([]string{"submit", "--master", c.url, "--executor-memory", "128m", "--conf", "spark.ui.port=0"}, args...)...)
}

func (c *testCluster) firstApplication() string { return c.master.says(`application=(\S+)`) }

// awaitStatus waits until --status says something.
func (c *testCluster) awaitStatus(id, pattern string) {
	c.t.Helper()
	var status string
	defer func() {
		if c.t.Failed() {
			c.t.Log(status)
		}
	}()
	ct.Eventually(c.t, "the status has "+pattern, func() bool {
		asking := c.submit("--status", id)
		<-asking.done
		status = asking.output()
		return regexp.MustCompile("(?m)" + pattern).MatchString(status)
	})
}

// gate holds the reduce tasks of the job's step "sum".
type gate struct {
	m          *machine
	name, step string
}

func (m *machine) gate(name string) gate { return gate{m, name, "sum=" + m.mkdir(name)} }

func (g gate) open() { g.m.write(g.name+"/open", "") }

// await returns the ids of the n processes that have come to the gate.
func (g gate) await(n int) (pids []int) {
	g.m.t.Helper()
	ct.Eventually(g.m.t, strconv.Itoa(n)+" executors run tasks", func() bool {
		pids = nil
		for _, entry := range ct.Must(os.ReadDir(g.m.path(g.name))) {
			pids = append(pids, ct.Must(strconv.Atoi(entry.Name())))
		}
		return len(pids) == n
	})
	return pids
}

func (m *machine) awaitGone(pids ...int) {
	m.t.Helper()
	ct.Eventually(m.t, "the processes are gone", func() bool { return !slices.ContainsFunc(pids, ct.Running) })
}

// awaitNoScratchFiles waits until no scratch folder holds more than its lock.
func (m *machine) awaitNoScratchFiles() {
	m.t.Helper()
	ct.Eventually(m.t, "no scratch file is left", func() bool {
		return filepath.WalkDir(m.home, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && strings.Contains(path, "hibana-scratch-") && entry.Name() != ".lock" {
				return fs.ErrExist
			}
			return err
		}) == nil
	})
}
