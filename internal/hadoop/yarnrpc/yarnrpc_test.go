package yarnrpc

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop"
)

func TestLocate(t *testing.T) {
	t.Setenv(hadoop.ConfDirEnv, t.TempDir())
	t.Setenv("YARN_CONF_DIR", "")
	for properties, want := range map[string]string{
		"hostname=rm":                           "[rm:8030]",
		"hostname=rm scheduler.address=other:1": "[other:1]",
		"ha.rm-ids=a,b hostname=rm":             "[rm:8030]",
		"ha.enabled=true ha.rm-ids=a,b hostname.a=one scheduler.address.b=two:2": "[one:8030 two:2]",
		"ha.enabled=true ha.rm-ids=a,b hostname.a=one":                           "yarn.resourcemanager.hostname.b or yarn.resourcemanager.scheduler.address.b",
		"": "set HADOOP_CONF_DIR",
	} {
		layer := map[string]string{}
		for pair := range strings.FieldsSeq(properties) {
			name, value, _ := strings.Cut(pair, "=")
			layer[hadoop.SettingPrefix+propertyPrefix+name] = value
		}
		settings, _ := conf.Parse(layer)
		config, err := hadoop.Load(settings)
		if err != nil {
			t.Fatal(err)
		}
		daemon, err := schedulerService.locate(config)
		if got := fmt.Sprint(daemon.Addresses, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", properties, got, want)
		}
	}
}

func TestIDs(t *testing.T) {
	app, err := ParseApplicationID("application_1772357400000_0012")
	if err != nil || app.String() != "application_1772357400000_0012" {
		t.Errorf("got %v, %v", app, err)
	}
	for id, want := range map[int64]string{7: "container_1772357400000_0012_02_000007", 3<<40 | 7: "container_e03_1772357400000_0012_02_000007"} {
		if got := (ContainerID{ApplicationAttemptID{app, 2}, id}).String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for _, bad := range []string{"", "app-1", "application_1_99999999999", "application_1_2/.."} {
		if _, err := ParseApplicationID(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
