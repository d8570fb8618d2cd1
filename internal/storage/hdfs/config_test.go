package hdfs

import (
	"slices"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/task"
)

// properties turns name=value pairs into the settings that override them.
func properties(t *testing.T, master string, pairs ...string) conf.Values {
	t.Helper()
	layer := map[string]string{conf.Master.Name: master}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		layer[hadoop.SettingPrefix+name] = value
	}
	settings, err := conf.Parse(layer)
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func withoutSiteFiles(t *testing.T) {
	t.Setenv(hadoop.ConfDirEnv, t.TempDir())
	t.Setenv("YARN_CONF_DIR", "")
	t.Setenv(hadoop.UserEnv, "ada")
}

func TestNameNodes(t *testing.T) {
	withoutSiteFiles(t)
	config, err := hadoop.Load(properties(t, "local", "dfs.ha.namenodes.ha=a, b", "dfs.namenode.rpc-address.ha.a=one:1",
		"dfs.namenode.rpc-address.ha.b=two", "dfs.namenode.rpc-address.single=three:3", "dfs.ha.namenodes.broken=a"))
	if err != nil {
		t.Fatal(err)
	}
	for authority, want := range map[string][]string{
		"ha": {"one:1", "two:8020"}, "single": {"three:3"}, "host": {"host:8020"}, "host:9": {"host:9"}, "[::1]": {"[::1]:8020"},
	} {
		if got, err := nameNodes(config, authority); err != nil || !slices.Equal(got.Addresses, want) {
			t.Errorf("%s: got %q, %v; want %q", authority, got.Addresses, err, want)
		}
	}
	if _, err := nameNodes(config, "broken"); err == nil || !strings.Contains(err.Error(), "dfs.namenode.rpc-address.broken.a") {
		t.Errorf("got %v", err)
	}
}

func TestPathsWithoutASchemeAreOnHDFSOnlyUnderYARN(t *testing.T) {
	withoutSiteFiles(t)
	for _, c := range []struct{ master, defaultFS, path, want string }{
		{"yarn", "hdfs://main", "logs/a", "hdfs://main/user/ada/logs/a"},
		{"yarn", "hdfs://main/", "/logs", "hdfs://main/logs"},
		{"yarn", "hdfs://main", "file:///logs", "/logs"},
		{"yarn", "file:///", "/logs", "/logs"},
		{"local", "hdfs://main", "/logs", "/logs"},
	} {
		got, err := storage.New(properties(t, c.master, "fs.defaultFS="+c.defaultFS)).Resolve(c.path)
		if err != nil || got.String() != c.want {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}

func TestBadConfigurationIsNamedAndNotRetried(t *testing.T) {
	withoutSiteFiles(t)
	for pair, want := range map[string]string{
		"fs.defaultFS=file:///":         "no NameNode is named",
		"dfs.blocksize=1000":            "dfs.blocksize",
		"dfs.replication=none":          "dfs.replication",
		"fs.permissions.umask-mode=99":  "fs.permissions.umask-mode",
		"hadoop.rpc.protection=secrecy": "hadoop.rpc.protection",
	} {
		_, err := storage.New(properties(t, "local", pair)).FS(t.Context(), storage.Path{Scheme: Scheme})
		if !task.IsPermanent(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", pair, err)
		}
	}
}

func TestParseUmask(t *testing.T) {
	for text, want := range map[string]int32{"022": 0o022, "77": 0o077, "u=rwx,g=rx,o=": 0o027} {
		if got, err := parseUmask(text); got != want || err != nil {
			t.Errorf("%s: got %o, %v", text, got, err)
		}
	}
}
