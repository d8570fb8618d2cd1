//go:build hadoop

package yarn

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop/hadooptest"
	"github.com/hibana-go/hibana/internal/hadoop/yarnrpc"
)

// Arguments that make the test binary play a part in a container.
const (
	hog       = "hog"      // an executor that fills 2.1 GiB
	recurses  = "recurses" // an executor whose stack overflows, with a report far longer than YARN keeps
	playsRole = "driver"   // a driver; see playDriver
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == hog {
		memory := make([]byte, 2150<<20)
		for i := 0; i < len(memory); i += 4096 {
			memory[i] = 1
		}
		time.Sleep(time.Hour)
		fmt.Println(slices.Max(memory))
	}
	if len(os.Args) > 1 && os.Args[1] == recurses {
		debug.SetMaxStack(1 << 20)
		fmt.Println(recurse(0))
	}
	clustertest.ServeIfExecutor()
	if len(os.Args) > 1 && os.Args[1] == playsRole {
		playDriver(os.Args[2], os.Args[3:])
	}
	os.Exit(m.Run())
}

func recurse(depth int) int { return recurse(depth+1) + 1 } //nolint:staticcheck // It is meant to be endless.

// awkward would not survive a shell.
var awkward = []string{"two words", `"quoted" 'twice'`, "$HOME ${USER} $(true) `true`", "", "a\nb\\", "<LOG_DIR> {{PWD}}", "\xff*"}

func onYARN(t *testing.T, settings map[string]string) map[string]string {
	hadooptest.Dir(t)
	all := map[string]string{conf.Master.Name: "yarn", conf.AppName.Name: t.Name()}
	maps.Copy(all, settings)
	return all
}

func observer(t *testing.T) *client {
	c := clustertest.Must(newClient(conf.Values{}, slog.Default()))
	t.Cleanup(func() { c.Close() })
	return c
}

// wantEnd waits until an application has ended and its staging folder is gone.
func wantEnd(t *testing.T, id yarnrpc.ApplicationID, status yarnrpc.FinalStatus, diagnostics string) {
	t.Helper()
	c := observer(t)
	var report yarnrpc.ApplicationReport
	hadooptest.Await(t, "the application has ended", func() bool {
		report = clustertest.Must(c.rm.Report(t.Context(), id))
		return report.YarnApplicationState.Ended()
	})
	if report.FinalApplicationStatus != status || !strings.Contains(report.Diagnostics, diagnostics) {
		t.Errorf("ended as %s with %q, want %s with %q", report.FinalApplicationStatus, report.Diagnostics, status, diagnostics)
	}
	folder := clustertest.Must(c.stagingOf(t.Context(), id))
	hadooptest.Await(t, "the staging folder is gone", func() bool {
		_, err := folder.fs.Stat(t.Context(), folder.dir)
		return errors.Is(err, fs.ErrNotExist)
	})
}

// wantMessage checks that a message is one line with all the parts.
func wantMessage(t *testing.T, message any, parts ...string) {
	t.Helper()
	text := fmt.Sprint(message)
	t.Log(text)
	if strings.Contains(text, "\n") || slices.ContainsFunc(parts, func(p string) bool { return !strings.Contains(text, p) }) {
		t.Errorf("want one line with %q", parts)
	}
}
