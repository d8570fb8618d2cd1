//go:build hadoop

package yarn

import (
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/hadoop/hadooptest"
	"github.com/hibana-go/hibana/internal/hadoop/yarnrpc"
)

func TestUsersShareAStagingFolder(t *testing.T) {
	shared := hadooptest.Folder(t)
	hadooptest.Control(t, "dfs", "-mkdir", "-p", shared)
	hadooptest.Control(t, "dfs", "-chmod", "1777", shared)
	settings := clustertest.Must(conf.Parse(map[string]string{conf.StagingDir.Name: shared}))
	for i, user := range []string{"ada", "grace"} {
		t.Setenv(hadoop.UserEnv, user)
		c := clustertest.Must(newClient(settings, slog.Default()))
		defer c.Close()
		folder := clustertest.Must(c.stagingOf(t.Context(), yarnrpc.ApplicationID{ID: int32(i)}))
		if err := folder.fs.MkdirPrivate(t.Context(), folder.dir); err != nil || !strings.HasPrefix(folder.dir, shared+"/"+user+"/") {
			t.Errorf("%s stages in %s: %v", user, folder.dir, err)
		}
	}
}

func TestExecutorsUseEveryDisk(t *testing.T) {
	t.Parallel()
	s := open(t, nil)
	s.want(1, nil)
	e := s.arrivals(1)[0]
	disks, folders := strings.Split(variable(e.Env, "LOCAL_DIRS"), ","), append([]string{e.Scratch}, e.MoreScratch...)
	if len(disks) != 2 || !slices.EqualFunc(folders, disks, strings.HasPrefix) {
		t.Fatalf("the scratch folders are %q, on the disks %q", folders, disks)
	}
	s.want(0, nil)
	if err := s.Release(t.Context(), e.ID); err != nil {
		t.Fatal(err)
	}
	for _, folder := range folders { // while the application goes on
		hadooptest.Await(t, folder+" is gone", func() bool { return clustertest.Must(filepath.Glob(folder)) == nil })
	}
}

// This test is not parallel, since a labelled node runs nobody else's containers.
func TestNodeLabels(t *testing.T) {
	fast := hadooptest.Hosts[2]
	hadooptest.Control(t, "label", fast, "fast")
	defer hadooptest.Control(t, "unlabel", fast)
	for _, setting := range []string{"spark.yarn.am.nodeLabelExpression", "spark.yarn.executor.nodeLabelExpression"} {
		s := open(t, map[string]string{setting: "fast"})
		s.want(1, map[string]int{hadooptest.Hosts[0]: 1})
		appMaster, executor, forAppMaster := s.report().Host, s.arrivals(1)[0].Host, strings.Contains(setting, ".am.")
		if (appMaster == fast) != forAppMaster || (executor == fast) == forAppMaster {
			t.Errorf("with %s, the ApplicationMaster is on %s and the executor on %s", setting, appMaster, executor)
		}
		s.Close(nil)
	}
}

func TestUnknownNodeLabelsAreNamed(t *testing.T) {
	t.Parallel()
	const forAppMaster, forExecutors = "spark.yarn.am.nodeLabelExpression", "spark.yarn.executor.nodeLabelExpression"
	_, err := Open(t.Context(), clustertest.NewDriver(t, onYARN(t, map[string]string{forAppMaster: "nope"})).Application)
	wantMessage(t, err, "nope", forAppMaster)

	s := open(t, map[string]string{forExecutors: "nope"})
	s.want(1, nil)
	wantMessage(t, clustertest.Next[cluster.Failed](t, s).Err, "nope", forExecutors)
}
