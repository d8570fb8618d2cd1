//go:build hadoop

package yarn

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop/hadooptest"
	"github.com/hibana-go/hibana/internal/hadoop/yarnrpc"
	"github.com/hibana-go/hibana/internal/rpc"
)

const awkwardFile = `a "$(file)" b:c.txt`

// playDriver runs in the ApplicationMaster's container.
func playDriver(part string, args []string) {
	switch part {
	case "echo":
		input, _ := io.ReadAll(os.Stdin)
		fmt.Printf("%q %s %s %q\n", args, clustertest.Must(os.ReadFile(awkwardFile)), os.Getenv("ODD"), input)
		fmt.Fprint(os.Stderr, strings.Repeat("e", 1<<20))
		os.Exit(7)
	case "contexts":
		settings := clustertest.Must(conf.Parse(clustertest.Must(conf.FromEnv())))
		for _, outcome := range []error{errors.New("handled"), nil} {
			m := clustertest.Must(Open(context.Background(), cluster.Application{
				Binary: os.Args[0], Args: []string{playsRole, "wait"}, Driver: "127.0.0.1:1", Key: rpc.NewKey(), Settings: settings, Log: slog.Default(),
			}))
			_ = m.Request(context.Background(), cluster.Demand{Executors: 1})
			fmt.Println((<-m.Events()).(cluster.Started).Executor, m.Close(outcome))
		}
		os.Exit(0)
	default:
		fmt.Println("waiting")
		time.Sleep(time.Hour)
	}
}

type submission struct {
	cluster.Submitter
	id yarnrpc.ApplicationID
}

func submitDriver(t *testing.T, settings map[string]string, args ...string) submission {
	file := filepath.Join(t.TempDir(), "local")
	if err := os.WriteFile(file, []byte("content"), 0o600); err != nil {
		t.Fatal(err)
	}
	values := clustertest.Must(conf.Parse(onYARN(t, settings)))
	s := clustertest.Must(NewSubmitter(values, slog.Default()))
	t.Cleanup(func() { s.Close() })
	id := clustertest.Must(s.Submit(t.Context(), cluster.Submission{
		Binary: clustertest.Must(os.Executable()), Args: append([]string{playsRole}, args...),
		Settings: values, Files: map[string]string{awkwardFile: file},
	}))
	return submission{s, clustertest.Must(yarnrpc.ParseApplicationID(id))}
}

func (s submission) follow(t *testing.T) (status int, stdout, stderr string, err error) {
	var out, errOut bytes.Buffer
	status, err = s.Follow(t.Context(), s.id.String(), &out, &errOut)
	return status, out.String(), errOut.String(), err
}

func (s submission) wantField(t *testing.T, label, value string) {
	t.Helper()
	if fields := clustertest.Must(s.Status(t.Context(), s.id.String())); !slices.Contains(fields, cluster.Field{Label: label, Value: value}) {
		t.Errorf("got %v, want %s %s", fields, label, value)
	}
}

// onWrite calls itself for each piece of output.
type onWrite func()

func (f onWrite) Write(b []byte) (int, error) {
	if len(b) > 0 {
		f()
	}
	return len(b), nil
}

func TestClusterModeGivesTheDriversOutputAndStatus(t *testing.T) {
	t.Parallel()
	s := submitDriver(t, map[string]string{"spark.yarn.appMasterEnv.ODD": awkward[2]}, append([]string{"echo"}, awkward...)...)
	status, stdout, stderr, err := s.follow(t)
	if want := fmt.Sprintf("%q content %s \"\"\n", awkward, awkward[2]); status != 7 || err != nil || stdout != want || stderr != strings.Repeat("e", 1<<20) {
		t.Errorf("got status %d, %v, %d bytes of stderr and\n%swant\n%s", status, err, len(stderr), stdout, want)
	}
	wantEnd(t, s.id, yarnrpc.Failed, "status 7")
	s.wantField(t, "attempt", "1")
	if status, _, stderr, err = s.follow(t); status != 7 || err != nil || !strings.Contains(stderr, "yarn logs") {
		t.Errorf("once it has ended: got %d, %q, %v", status, stderr, err)
	}
}

func TestADriverMayOpenSeveralContexts(t *testing.T) {
	t.Parallel()
	s := submitDriver(t, nil, "contexts")
	if status, stdout, stderr, err := s.follow(t); status != 0 || err != nil || stdout != "1 <nil>\n2 <nil>\n" {
		t.Errorf("got %d, %q, %q, %v", status, stdout, stderr, err)
	}
	wantEnd(t, s.id, yarnrpc.Succeeded, "")
}

func TestALostDriverRunsAgainUntilItIsKilled(t *testing.T) {
	t.Parallel()
	s := submitDriver(t, nil, "wait")
	runs := 0
	var stderr bytes.Buffer
	_, err := s.Follow(t.Context(), s.id.String(), onWrite(func() {
		s.wantField(t, "state", "RUNNING")
		if runs++; runs == 1 {
			clustertest.Check(t, syscall.Kill(hadooptest.ContainerPID(t, s.id.String(), "01_000001"), syscall.SIGKILL))
		} else if err := s.Kill(t.Context(), s.id.String()); err != nil {
			t.Error(err)
		}
	}), &stderr)
	wantMessage(t, err, s.id.String(), "was killed")
	if runs != 2 || !strings.Contains(stderr.String(), "again") {
		t.Errorf("got %d runs and %q", runs, stderr.String())
	}
	s.wantField(t, "final status", "KILLED")
	wantEnd(t, s.id, yarnrpc.Killed, "")
}

func TestADriverKilledForMemory(t *testing.T) {
	t.Parallel()
	s := submitDriver(t, map[string]string{"spark.driver.memory": "64m", "spark.driver.memoryOverhead": "64m", "spark.yarn.maxAppAttempts": "1"}, "wait")
	_, _, _, err := s.follow(t)
	wantMessage(t, err, "the driver", "memory limit", "spark.driver.memory + spark.driver.memoryOverhead")
	wantEnd(t, s.id, yarnrpc.Failed, "memory")
}

func TestTheNextSubmissionRemovesLeftovers(t *testing.T) {
	t.Parallel()
	settings := map[string]string{conf.StagingDir.Name: hadooptest.Folder(t)}
	first := submitDriver(t, settings, "wait")
	if err := observer(t).rm.Kill(t.Context(), first.id, ""); err != nil { // as `yarn application -kill` does
		t.Fatal(err)
	}
	root := first.Submitter.(submitter).root
	if err := root.fs.Mkdir(t.Context(), root.of(first.id).dir); err != nil { // whether or not it was removed in time
		t.Fatal(err)
	}
	second := submitDriver(t, settings, "wait")
	defer func() { clustertest.Check(t, second.Kill(t.Context(), second.id.String())) }()
	if left := clustertest.Must(root.fs.List(t.Context(), root.dir)); len(left) != 1 || left[0].Name != second.id.String() {
		t.Errorf("got %v", left)
	}
}

func TestSubmitterRefusals(t *testing.T) {
	t.Parallel()
	s := clustertest.Must(NewSubmitter(clustertest.Must(conf.Parse(onYARN(t, nil))), slog.Default()))
	defer s.Close()
	_, err := s.Status(t.Context(), "application_1_0001")
	wantMessage(t, err, "application_1_0001", "no such application")
	wantMessage(t, s.Kill(t.Context(), "driver-1"), `"driver-1" is not the id of a YARN application`)
	_, err = s.Submit(t.Context(), cluster.Submission{Binary: "/bin/sh"})
	wantMessage(t, err, "does not import package rdd")
}
