// Package clustertest tests cluster managers without the engine: the test binary plays an executor that
// says who it is and then waits.
package clustertest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/rpc"
)

// Patience is how long a test waits for anything.
const Patience = 3 * time.Minute

// Arguments that change what an executor does.
const (
	// Crash makes it panic at once.
	Crash = "crash"
	// Deaf makes it ignore its lifeline.
	Deaf = "deaf"
)

// Executor is what an executor says of itself.
type Executor struct {
	cluster.Launch
	PID       int
	Args, Env []string
}

// ServeIfExecutor belongs at the start of TestMain.
func ServeIfExecutor() {
	launch, err := cluster.LaunchFromEnv()
	if err != nil {
		panic(err)
	}
	if launch == nil {
		return
	}
	mode := ""
	if len(os.Args) > 1 {
		mode = os.Args[1]
	}
	if mode == Crash {
		panic("told to crash")
	}
	if err := introduce(*launch); err != nil {
		panic(err)
	}
	if mode == Deaf {
		time.Sleep(time.Hour)
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}

func introduce(launch cluster.Launch) error {
	key, err := rpc.ReadKeyFile(launch.KeyFile)
	if err != nil {
		return err
	}
	client, err := rpc.NewClient(key)
	if err != nil {
		return err
	}
	self, _ := json.Marshal(Executor{launch, os.Getpid(), os.Args[1:], os.Environ()})
	response, err := client.Bulk(context.Background(), http.MethodPost, launch.Driver, "/", strings.NewReader(string(self)))
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// Driver is the port that executors introduce themselves at.
type Driver struct {
	cluster.Application
	Executors chan Executor
}

// NewDriver returns an application that runs the test binary.
func NewDriver(t testing.TB, settings map[string]string, args ...string) *Driver {
	t.Helper()
	key := rpc.NewKey()
	server := Must(rpc.Listen(key, "", 0, nil))
	t.Cleanup(func() { server.Close() })
	values := Must(conf.Parse(settings))
	d := &Driver{Executors: make(chan Executor, 100), Application: cluster.Application{
		EndedJobs: func() event.JobCounts { return event.JobCounts{} },
		ID:        fmt.Sprintf("app-%d-%d", time.Now().UnixNano(), server.Port()), Name: t.Name(),
		Binary: Must(os.Executable()), Args: args, Driver: server.Address(), Key: key,
		Cores: conf.ExecutorCores.Get(values), Memory: conf.ExecutorMemory.Get(values),
		Settings: values, Log: slog.New(slog.DiscardHandler),
	}}
	server.Serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var e Executor
		if json.NewDecoder(r.Body).Decode(&e) == nil {
			d.Executors <- e
		}
	}))
	return d
}

// Check fails the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Page returns what a GET of url gives.
func Page(t testing.TB, url string) string {
	t.Helper()
	response, err := http.Get(url)
	Check(t, err)
	defer response.Body.Close()
	return string(Must(io.ReadAll(response.Body)))
}

// Must panics on an error in a test's set-up.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Receive waits for a value.
func Receive[T any](t testing.TB, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(Patience):
		t.Fatalf("no %T came", from)
		panic("unreachable")
	}
}

// Next returns a manager's next event, which must be an E.
func Next[E cluster.Event](t testing.TB, m cluster.Manager) E {
	t.Helper()
	event := Receive(t, m.Events())
	e, ok := event.(E)
	if !ok {
		t.Fatalf("got %#v, want a %T", event, e)
	}
	return e
}

// Eventually waits until done reports true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Running reports whether a process exists on Linux and is not a zombie.
func Running(pid int) bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return err == nil && !strings.Contains(string(status), "\nState:\tZ")
}

// ProcessesWith names the processes on Linux that have text in a file of theirs under /proc, such as "cmdline".
func ProcessesWith(file, text string) (found []string) {
	for _, path := range Must(filepath.Glob("/proc/[0-9]*/" + file)) {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), text) {
			found = append(found, "process "+filepath.Base(filepath.Dir(path)))
		}
	}
	return found
}

// Stopped reports whether no thread of a process on Linux can run. On a busy machine, they work on
// for a while after SIGSTOP.
func Stopped(pid int) bool {
	threads := Must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", pid)))
	return !slices.ContainsFunc(threads, func(path string) bool {
		status, err := os.ReadFile(path)
		return err == nil && !haltedState.Match(status)
	})
}

var haltedState = regexp.MustCompile(`\nState:\t[TZ]`)
