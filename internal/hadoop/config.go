package hadoop

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop/ipc"
	"github.com/hibana-go/hibana/internal/hadoop/kerberos"
	"github.com/hibana-go/hibana/internal/hadoop/sasl"
)

// Environment variables that Hadoop's own clients read too.
const (
	ConfDirEnv   = "HADOOP_CONF_DIR"
	UserEnv      = "HADOOP_USER_NAME"
	proxyUserEnv = "HADOOP_PROXY_USER"
)

// SettingPrefix starts the name of a setting that overrides a Hadoop property.
const SettingPrefix = "spark.hadoop."

// Config is Hadoop's properties, and whom to act as.
type Config struct {
	// User is the name by which Hadoop knows that user.
	User string
	// Login is nil on a cluster without Kerberos.
	Login *kerberos.Login

	realUser      string // who authenticates, if that is not User
	ignoresTokens bool
	protection    sasl.Policy
	properties    map[string]string
	settings      conf.Values
}

// Load reads the site files in the folders that the environment names, then applies the
// spark.hadoop.* settings.
func Load(settings conf.Values) (*Config, error) {
	site := newSite()
	for _, dir := range confDirs() {
		if _, err := os.Stat(dir); err != nil {
			return nil, fmt.Errorf("reading Hadoop's configuration folder (%s): %w", ConfDirEnv, err)
		}
		for _, name := range []string{"core-site.xml", "hdfs-site.xml", "yarn-site.xml"} {
			name = filepath.Join(dir, name)
			if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err := site.read(name, 0); err != nil {
				return nil, fmt.Errorf("reading Hadoop's configuration: %w", err)
			}
		}
	}
	maps.Copy(site.values, settings.WithPrefix(SettingPrefix))
	c := &Config{properties: site.values, settings: settings}
	var err error
	if c.protection, err = c.Policy("hadoop.rpc.protection"); err != nil {
		return nil, err
	}
	if err := c.identify(); err != nil {
		return nil, err
	}
	return c, nil
}

func confDirs() []string {
	var dirs []string
	for _, name := range []string{"YARN_CONF_DIR", ConfDirEnv} {
		if dir := os.Getenv(name); dir != "" {
			dirs = append(dirs, dir)
		}
	}
	if home := os.Getenv("HADOOP_HOME"); dirs == nil && home != "" {
		dir := filepath.Join(home, "etc", "hadoop")
		if _, err := os.Stat(dir); err == nil {
			return []string{dir}
		}
	}
	return dirs
}

// Get returns a property with its ${references} expanded, or "" if it is not set.
func (c *Config) Get(name string) string {
	value := c.properties[name]
	for range maxExpansions {
		at := reference.FindStringSubmatchIndex(value)
		if at == nil {
			break
		}
		replacement, ok := c.resolve(value[at[2]:at[3]])
		if !ok {
			break
		}
		value = value[:at[0]] + replacement + value[at[1]:]
	}
	return strings.TrimSpace(value)
}

const maxExpansions = 20 // Hadoop's limit, which also ends a cycle

var reference = regexp.MustCompile(`\$\{([^${}\s]+)\}`)

func (c *Config) resolve(name string) (string, bool) {
	if name == "user.name" {
		return c.User, true
	}
	if variable, ok := strings.CutPrefix(name, "env."); ok {
		if variable, fallback, ok := strings.Cut(variable, ":-"); ok {
			return cmp.Or(os.Getenv(variable), fallback), true
		}
		variable, fallback, hasFallback := strings.Cut(variable, "-")
		if value, ok := os.LookupEnv(variable); ok {
			return value, true
		}
		return fallback, hasFallback
	}
	value, ok := c.properties[name]
	return value, ok
}

// List returns the items of a property that separates them with commas.
func (c *Config) List(name string) []string {
	return strings.FieldsFunc(c.Get(name), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// IsTrue reports whether a property is "true".
func (c *Config) IsTrue(name string) bool { return strings.EqualFold(c.Get(name), "true") }

// Policy returns the levels of protection that a property lists.
func (c *Config) Policy(name string) (sasl.Policy, error) {
	return sasl.ParsePolicy(name, c.List(name))
}

// DefaultFS returns the URL of the file system that holds paths without a scheme, or "".
func (c *Config) DefaultFS() string {
	return strings.TrimSuffix(cmp.Or(c.Get("fs.defaultFS"), c.Get("fs.default.name")), "/")
}

// Daemon returns what is needed to call a daemon as this user, with the configured patience.
// source says where the addresses come from, for errors.
func (c *Config) Daemon(name, protocol string, addresses []string, source string) ipc.Daemon {
	return ipc.Daemon{
		Name: name, Protocol: protocol, Addresses: addresses, Source: source,
		User: c.User, RealUser: c.realUser, Protection: c.protection,
		ConnectTimeout:  conf.HadoopConnectTimeout.Get(c.settings),
		FailoverTimeout: conf.HadoopFailoverTimeout.Get(c.settings),
	}
}
