package yarn

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/hadoop/yarnrpc"
)

func TestAsks(t *testing.T) {
	racks := map[string]string{"a": "/1", "b": "/1", "c": "/2"}
	for _, c := range []struct {
		name   string
		pool   pool
		insist bool
		want   string
	}{
		{"no preference", pool{wanted: 3, perHost: map[string]int{"a": 1}}, true, "2:*=2"},
		{"demand met", pool{wanted: 1, perHost: map[string]int{"a": 2}, tasks: map[string]int64{"b": 9}}, true, ""},
		{"in proportion", pool{wanted: 4, tasks: map[string]int64{"a": 30, "c": 10}}, true, "1:*=4! 1:/1=3! 1:/2=1! 1:a=3 1:c=1"},
		{"counting those there", pool{wanted: 3, perHost: map[string]int{"a": 2}, tasks: map[string]int64{"a": 20, "b": 10}}, false, "1:*=1 1:/1=1 1:b=1"},
		{"no more than its tasks fill", pool{wanted: 5, tasks: map[string]int64{"a": 3}}, true, "1:*=2! 1:/1=2! 1:a=2 2:*=3"},
		{"a host without a NodeManager", pool{wanted: 1, tasks: map[string]int64{"storage": 3}}, true, "2:*=1"},
	} {
		c.pool.number, c.pool.size.VirtualCores = 1, 2
		var got []string
		for _, ask := range c.pool.asks(racks, c.insist) {
			strict := map[bool]string{false: "!"}[ask.RelaxLocality]
			got = append(got, fmt.Sprintf("%d:%s=%d%s", ask.Priority.Priority, ask.ResourceName, ask.NumContainers, strict))
		}
		if slices.Sort(got); strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestContainerSizes(t *testing.T) {
	t.Setenv(hadoop.ConfDirEnv, t.TempDir())
	t.Setenv("YARN_CONF_DIR", "")
	for _, c := range []struct {
		settings map[string]string
		want     [3]int64 // executor, driver and ApplicationMaster
	}{
		{nil, [3]int64{1707, 2682, 1021}},
		{map[string]string{"spark.executor.memory": "256m", "spark.driver.memory": "10g"}, [3]int64{1159, 11264, 1021}},
		{map[string]string{"spark.executor.memory": "256m", "spark.hadoop.yarn.nodemanager.vmem-check-enabled": "false"}, [3]int64{640, 1408, 256}},
		{map[string]string{"spark.hadoop.yarn.nodemanager.vmem-pmem-ratio": "4"}, [3]int64{1408, 1408, 536}},
		{map[string]string{"spark.executor.memoryOverhead": "16", "spark.driver.memoryOverhead": "1g", "spark.yarn.am.memory": "64m"}, [3]int64{1040, 2048, 64}},
	} {
		settings := clustertest.Must(conf.Parse(c.settings))
		s := sizer{clustertest.Must(hadoop.Load(settings)), settings}
		if got := [3]int64{s.executor(conf.ExecutorMemory.Get(settings), 0).Memory, s.driver().Memory, s.appMaster().Memory}; got != c.want {
			t.Errorf("%v: got %d, want %d", c.settings, got, c.want)
		}
	}
}

func TestOnlyTheClusterIsBlameless(t *testing.T) {
	for status := int32(-110); status <= 255; status++ {
		want := slices.Contains([]int32{-100, -101, -102, -105, -106, -107, -108}, status)
		if reason, blameless := executorRole.explainExit(status, "why"); blameless != want || reason == "" {
			t.Errorf("status %d: got %q, %v", status, reason, blameless)
		}
	}
}

func TestOutcomeTrustsOnlyTheAppMastersOwnWords(t *testing.T) {
	report := yarnrpc.ApplicationReport{
		YarnApplicationState: yarnrpc.Finished, FinalApplicationStatus: yarnrpc.Failed,
		Diagnostics: "the driver exited with status 3 (a task said: exited with exitCode: -104)",
	}
	if status, err := driverRole.outcome(report); status != 3 || err != nil {
		t.Errorf("got %d, %v", status, err)
	}
	report.Diagnostics = "Attempt recovered after RM restart" + report.Diagnostics
	if status, err := driverRole.outcome(report); status != 3 || err != nil {
		t.Errorf("after a restart of the ResourceManager: got %d, %v", status, err)
	}
	report.Diagnostics = "a task said: the driver exited with status 0"
	if _, err := driverRole.outcome(report); err == nil {
		t.Error("a failure was taken for a success")
	}
}

func TestTrackingURLIsNeverAnotherMachinesLoopback(t *testing.T) {
	for _, c := range []struct{ driver, ui, want string }{
		{"127.0.0.1:1", "http://127.0.0.1:4040/", "http://127.0.0.1:4040/"},
		{"edge.example:1", "http://127.0.0.1:4040/", ""},
		{"edge.example:1", "http://edge.example:4040/t/x/", "http://edge.example:4040/t/x/"},
	} {
		if got := trackingURL(cluster.Application{Driver: c.driver, UIURL: c.ui}); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
