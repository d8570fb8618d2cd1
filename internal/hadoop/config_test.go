package hadoop

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop/kerberos"
)

func load(t *testing.T, files, settings map[string]string) (*Config, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv(ConfDirEnv, dir)
	t.Setenv("YARN_CONF_DIR", "")
	t.Setenv(UserEnv, "ada")
	values, err := conf.Parse(settings)
	if err != nil {
		t.Fatal(err)
	}
	return Load(values)
}

func property(name, value string) string {
	return "<property><name>" + name + "</name><value>" + value + "</value><description>Why.</description></property>"
}

func configuration(body ...string) string {
	return `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">` + strings.Join(body, "\n") + "</configuration>"
}

func TestLoad(t *testing.T) {
	t.Setenv("ZONE", "west")
	c, err := load(t, map[string]string{
		"core-site.xml": "\ufeff<?xml version=\"1.0\"?>\r\n<?xml-stylesheet href=\"x.xsl\"?>\r\n" + configuration(
			property("fs.defaultFS", "\r\n  hdfs://${host}:8020/ "), property("host", "nn.${env.ZONE}"),
			property("home", "/u/${user.name}/${env.UNSET_HERE:-x}"), property("cycle", "${cycle}"), property("unknown", "${nope}"),
			property("later", "core"), property("overridden", "file"), property("list", " a, b,\n c,"),
			"<property><name>fixed</name><value>core</value><final>true</final></property>",
			`<property name="short" value="form"/>`, `<xi:include href="more.xml"/>`,
			`<xi:include href="absent.xml"><xi:fallback>`+property("fallback", "used")+`</xi:fallback></xi:include>`),
		"more.xml":      "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>" + configuration(property("included", "caf\xe9")),
		"yarn-site.xml": configuration(property("later", "yarn"), property("fixed", "yarn")),
	}, map[string]string{"spark.hadoop.overridden": "setting"})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"home": "/u/ada/x", "cycle": "${cycle}", "unknown": "${nope}", "later": "yarn", "overridden": "setting",
		"fixed": "core", "short": "form", "included": "café", "fallback": "used", "absent": "",
	} {
		if got := c.Get(name); got != want {
			t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
	if got := c.DefaultFS(); got != "hdfs://nn.west:8020" {
		t.Errorf("DefaultFS = %q", got)
	}
	if got := c.List("list"); !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("List = %q", got)
	}
}

func TestLoadNamesWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"<configuration><property>":                         "core-site.xml: XML syntax error",
		configuration(`<xi:include href="absent.xml"/>`):    "absent.xml",
		configuration(`<xi:include href="core-site.xml"/>`): "includes itself",
	} {
		if _, err := load(t, map[string]string{"core-site.xml": text}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	t.Setenv(ConfDirEnv, filepath.Join(t.TempDir(), "absent"))
	if _, err := Load(conf.Values{}); err == nil || !strings.Contains(err.Error(), ConfDirEnv) {
		t.Errorf("a missing folder: got %v", err)
	}
}

// A program may read the configuration only for its object stores.
func TestLoadNeedsNoTicket(t *testing.T) {
	t.Setenv(kerberos.CacheEnv, filepath.Join(t.TempDir(), "absent"))
	t.Setenv(kerberos.ConfigEnv, filepath.Join(t.TempDir(), "absent"))
	c, err := load(t, map[string]string{"core-site.xml": configuration(property("hadoop.security.authentication", "KERBEROS"))}, nil)
	if err != nil || c.Login == nil || c.User == "" {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestShortName(t *testing.T) {
	const rules = `
		RULE:[2:$1@$0](nn@.*)s/.*/hdfs/
		RULE:[1:$1@$0](.*@\QCORP.COM\E$)s/@\QCORP.COM\E$///L
		RULE:[2:$1.$2](.*\.admin)s/(.*)\.admin/$1_root/
		RULE:[1:$1](a.a.a)s/\./-/g
		DEFAULT
		RULE:[1:$1]s/^/guest-/`
	for principal, want := range map[string]string{
		"nn/host@HOME": "hdfs", "Ada.Byron@CORP.COM": "ada.byron", "ada/admin@HOME": "ada_root", "a.a.a@HOME": "a-a-a",
		"ada@HOME": "ada", "etl/host@HOME": "etl", "ada@ELSEWHERE": "guest-ada", "etl/host@ELSEWHERE": "etl", "ada": "ada",
	} {
		if got := shortName(principal, "HOME", rules); got != want {
			t.Errorf("%s: got %s, want %s", principal, got, want)
		}
	}
}

func TestSiteFileHoldsTheClusterButNoPasswords(t *testing.T) {
	c, err := load(t, map[string]string{"core-site.xml": configuration(
		property("fs.defaultFS", "hdfs://${host}"), property("host", "a&amp;b"), property("fs.s3a.secret.key", "hush"))}, nil)
	if err != nil {
		t.Fatal(err)
	}
	file, err := c.SiteFile()
	if err != nil || strings.Contains(string(file), "hush") {
		t.Fatalf("got %s, %v", file, err)
	}
	if c, err = load(t, map[string]string{"core-site.xml": string(file)}, nil); err != nil || c.DefaultFS() != "hdfs://a&b" {
		t.Errorf("reloaded as %+v, %v", c, err)
	}
}
