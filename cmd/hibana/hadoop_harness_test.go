//go:build hadoop && linux

package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	ct "github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/event/eventlog"
	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/hadoop/hadooptest"
	"github.com/hibana-go/hibana/internal/storage/hdfs"
)

const applicationID = `application_\d+_\d+`

// hadoopUser has a home folder on HDFS, and submits to YARN.
type hadoopUser struct {
	*testCluster
	// dir is the home folder, which also gets the event logs.
	dir string
	fs  *hdfs.FS
}

// newHadoopUser points c at YARN. Every test's user is the superuser, so each has a prefix of its own.
func newHadoopUser(c *testCluster) *hadoopUser { return newHadoopUserNamed(c, "") }

// newHadoopUserNamed is for commands that run as another user. The test itself remains the superuser.
func newHadoopUserNamed(c *testCluster, name string) *hadoopUser {
	config := ct.Must(hadoop.Load(ct.Must(conf.Parse(map[string]string{"spark.hadoop.dfs.replication": "1"}))))
	prefix := hadooptest.Folder(c.t)
	u := &hadoopUser{c, prefix + "/" + cmp.Or(name, config.User), ct.Must(hdfs.Connect(c.t.Context(), config, ""))}
	c.t.Cleanup(func() { u.fs.Close() })
	c.url = "yarn"
	c.write("config/hibana/spark-defaults.conf", fmt.Sprintf(`
		spark.hadoop.dfs.user.home.dir.prefix  %s
		spark.eventLog.dir                     hdfs://%s/events
	`, prefix, u.dir))
	return u
}

func buildHadoopJob(t *testing.T) string {
	job := filepath.Join(t.TempDir(), "job")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", job, "./testdata/hadoopjob").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return job
}

// records returns lines of 100 bytes whose first 10 differ, in no order and sorted.
func records(n int) (shuffled, sorted []byte) {
	lines := make([][]byte, n)
	for i := range lines {
		lines[i] = fmt.Appendf(nil, "%010d%089d\n", i, n-i)
	}
	sorted = bytes.Join(lines, nil)
	rand.New(rand.NewPCG(1, 2)).Shuffle(n, func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	return bytes.Join(lines, nil), sorted
}

// putOn writes a file of one block whose only copy is on the given host.
func (u *hadoopUser) putOn(host, name string, data []byte) {
	ctx, name := u.t.Context(), u.dir+"/"+name
	hadooptest.Await(u.t, "the NameNode picks "+host, func() bool {
		w := ct.Must(u.fs.Create(ctx, name))
		_, err := w.Write(data)
		u.check(errors.Join(err, w.Close()))
		return slices.Equal(ct.Must(u.fs.Blocks(ctx, name))[0].Hosts, []string{host})
	})
}

func (u *hadoopUser) list(folder string) (names []string) {
	entries, err := u.fs.List(u.t.Context(), u.dir+"/"+folder)
	if !errors.Is(err, fs.ErrNotExist) {
		u.check(err)
	}
	for _, e := range entries {
		names = append(names, e.Name)
	}
	return names
}

// wantOutput reads a saved folder with Hadoop's own client.
func (u *hadoopUser) wantOutput(folder string, parts int, content []byte) {
	u.t.Helper()
	want := []string{"_SUCCESS"}
	for i := range parts {
		want = append(want, fmt.Sprintf("part-%05d", i))
	}
	if got := u.list(folder); !slices.Equal(got, want) {
		u.t.Errorf("%s holds %v, want %v", folder, got, want)
	}
	if got := hadooptest.Get(u.t, u.dir+"/"+folder); !bytes.Equal(got, content) {
		u.t.Errorf("%s has other content: %d bytes, want %d", folder, len(got), len(content))
	}
}

// wantEnd checks YARN's record of an application, and that its staging folder is gone.
func (u *hadoopUser) wantEnd(id, status string) {
	u.t.Helper()
	u.awaitStatus(id, `^final status +`+status)
	ct.Eventually(u.t, "the staging folder is gone", func() bool { return !slices.Contains(u.list(".hibanaStaging"), id) })
}

type collected[E event.Event] []E

func (c *collected[E]) Handle(_ time.Time, e event.Event) {
	if e, ok := e.(E); ok {
		*c = append(*c, e)
	}
}

// events returns those of one kind that have reached the user's event log.
func events[E event.Event](u *hadoopUser) []E {
	var found collected[E]
	for _, name := range u.list("events") {
		log := ct.Must(u.fs.Open(u.t.Context(), u.dir+"/events/"+name))
		u.check(errors.Join(new(eventlog.Replay).Continue(log, &found), log.Close()))
	}
	return found
}

// wantRemovals checks why executors were lost, in any order.
func (u *hadoopUser) wantRemovals(reasons ...string) {
	u.t.Helper()
	var got []string
	for _, e := range events[*event.ExecutorRemoved](u) {
		got = append(got, e.Reason)
	}
	missing := func(reason string) bool { return !regexp.MustCompile(reason).MatchString(strings.Join(got, "\n")) }
	if len(got) != len(reasons) || slices.ContainsFunc(reasons, missing) {
		u.t.Errorf("executors were removed for %q, want %q", got, reasons)
	}
}

// variable returns a variable of a process's environment.
func variable(pid int, name string) string {
	for entry := range strings.SplitSeq(string(ct.Must(os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)))), "\x00") {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func (g gate) dir() string { return g.m.path(g.name) }
