//go:build hadoop

package hdfs

import (
	"bytes"
	"crypto/cipher"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/hadoop/hadooptest"
	"github.com/hibana-go/hibana/internal/hadoop/ipc"
	"github.com/hibana-go/hibana/internal/hadoop/kerberos"
	"github.com/hibana-go/hibana/internal/task"
)

// emptyCache points the test at a ticket cache that does not exist yet.
func emptyCache(t *testing.T) string {
	hadooptest.KDCFile(t, "")
	cache := filepath.Join(t.TempDir(), "cache")
	t.Setenv(kerberos.CacheEnv, "FILE:"+cache)
	return cache
}

// configured takes settings as NAME=VALUE.
func configured(pairs ...string) *hadoop.Config {
	layer := map[string]string{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		layer[name] = value
	}
	return must(hadoop.Load(must(conf.Parse(layer))))
}

func withKeytab(file string) string { return conf.Keytab.Name + "=" + file }

func tryConnect(t *testing.T, config *hadoop.Config, authority string) (*FS, error) {
	f, err := Connect(t.Context(), config, authority)
	if err == nil {
		t.Cleanup(func() { f.Close() })
	}
	return f, err
}

// wantUser checks that the NameNode takes a new connection for the user's, who can then write and read data.
func wantUser(t *testing.T, config *hadoop.Config, user string) *FS {
	t.Helper()
	f, err := tryConnect(t, config, "")
	check(t, err)
	dir, data := hadooptest.Folder(t), noise(140_000)
	hadooptest.MakeHome(t, dir, user)
	if err := f.Mkdir(t.Context(), "/forbidden"); !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), "user="+user+",") || config.User != user {
		t.Fatalf("acting as %q, and got %v; want a refusal of %q", config.User, err, user)
	}
	write(t, f, dir+"/file", data)
	if got, err := read(t, f, dir+"/file"); err != nil || !bytes.Equal(got, data) || !bytes.Equal(hadooptest.Get(t, dir+"/file"), data) {
		t.Errorf("the file has other content, or %v", err)
	}
	return f
}

func TestKerberosAtEachLevelLogins(t *testing.T) {
	t.Run("ticket cache", func(t *testing.T) {
		u := hadooptest.NewUser(t, hadooptest.Realm)
		u.Kinit(t, emptyCache(t))
		t.Setenv(hadoop.UserEnv, "ignored")
		wantUser(t, configured(), u.Name)
	})
	t.Run("keytab", func(t *testing.T) {
		emptyCache(t)
		u := hadooptest.NewUser(t, hadooptest.Realm)
		hadooptest.Kadmin(t, hadooptest.Realm, "ktadd", "-k", u.Keytab, u.Principal) // the file now has outdated keys too
		wantUser(t, configured(withKeytab(u.Keytab), conf.Principal.Name+"="+u.Name), u.Name)
	})
	t.Run("another realm", func(t *testing.T) {
		u := hadooptest.NewUser(t, hadooptest.TrustedRealm)
		wantUser(t, configured(withKeytab(u.Keytab)), "corp-"+u.Name)
	})
	t.Run("proxy user", func(t *testing.T) {
		wantUser(t, configured(withKeytab(hadooptest.KDCFile(t, "oozie.keytab")), conf.ProxyUser.Name+"=grace"), "grace")
	})
	t.Run("token file", func(t *testing.T) {
		emptyCache(t)
		u := hadooptest.NewUser(t, hadooptest.Realm)
		issuer := must(NewIssuer(t.Context(), configured(withKeytab(u.Keytab)), ""))
		client := ipc.NewClient(issuer.Daemon)
		defer client.Close()
		file := filepath.Join(t.TempDir(), "tokens")
		check(t, os.WriteFile(file, ipc.EncodeTokens([]ipc.Token{*must(client.NewToken(t.Context(), "", issuer.Service))}), 0o600))
		t.Setenv(hadoop.TokenFileEnv, file)
		wantUser(t, configured(), u.Name)
	})
}

func TestKerberosAtEachLevelTypesOfKey(t *testing.T) {
	for _, kind := range []string{"aes128-cts", "aes128-sha2", "aes256-sha2"} {
		t.Run(kind, func(t *testing.T) {
			u := hadooptest.NewUser(t, hadooptest.Realm)
			check(t, os.Remove(u.Keytab))
			hadooptest.Kadmin(t, hadooptest.Realm, "ktadd", "-k", u.Keytab, "-e", kind+":normal", u.Principal)
			for _, nameNode := range []string{"nn/127.0.0.1", "nn/localhost"} {
				hadooptest.Kadmin(t, hadooptest.Realm, "setstr", nameNode, "session_enctypes", kind)
				defer hadooptest.Kadmin(t, hadooptest.Realm, "delstr", nameNode, "session_enctypes")
			}
			wantUser(t, configured(withKeytab(u.Keytab)), u.Name)
		})
	}
}

func TestKerberosFailoverBetweenPrincipals(t *testing.T) {
	u := hadooptest.NewUser(t, hadooptest.Realm)
	f := wantUser(t, configured(withKeytab(u.Keytab)), u.Name)
	for range 2 {
		hadooptest.Control(t, "fail-over-namenode")
		if _, err := f.Stat(t.Context(), "/test"); err != nil {
			t.Fatal(err)
		}
	}
	// _HOST also stands for the name of an address.
	byIP := strings.Replace(configured().Get("dfs.namenode.rpc-address.hibana.nn1"), "localhost", "127.0.0.1", 1)
	config := configured(withKeytab(u.Keytab), hadoop.SettingPrefix+"dfs.namenode.rpc-address.hibana.nn0="+byIP,
		hadoop.SettingPrefix+"dfs.namenode.rpc-address.hibana.nn1="+configured().Get("dfs.namenode.rpc-address.hibana.nn0"))
	wantUser(t, config, u.Name)
}

func TestKerberosAtEachLevelTransfers(t *testing.T) {
	hadooptest.KDCFile(t, "")
	f, dir := connect(t)
	data := noise(200_000)

	// The length of a file that is being written comes from a DataNode's RPC, which takes the block's token.
	w := must(f.create(t.Context(), dir+"/open", false)).(*writer)
	must(w.Write(data))
	check(t, w.Flush())
	if got, err := read(t, f, dir+"/open"); err != nil || !bytes.Equal(got, data) {
		t.Errorf("read %d bytes, %v", len(got), err)
	}
	level, out := configured().Get(protectionProperty), w.pipeline.conn.out
	_, plain := out.(net.Conn)
	_, aes := out.(cipher.StreamWriter)
	if plain != (level == "authentication") || aes != (level == "privacy") {
		t.Errorf("at %s, the data goes through a %T", level, out)
	}
	check(t, w.Close())

	// A daemon may demand more than the client asks for, but not offer less.
	lax, _ := connect(t, "hadoop.rpc.protection=authentication", protectionProperty+"=authentication")
	must(read(t, lax, dir+"/open"))
	if level != "privacy" {
		strict, _ := connect(t, protectionProperty+"=privacy")
		_, err := read(t, strict, dir+"/open")
		wantError(t, err, protectionProperty+" asks for privacy, but the daemon offers only "+level)
		_, err = tryConnect(t, configured(hadoop.SettingPrefix+"hadoop.rpc.protection=privacy"), "")
		wantError(t, err, "hadoop.rpc.protection asks for privacy, but the daemon offers only "+level)
	}
	unset, _ := connect(t, protectionProperty+"=")
	_, err := read(t, unset, dir+"/open")
	wantError(t, err, "may want SASL, and "+protectionProperty+" is not set")
}

func TestKerberosEncryptedTransfer(t *testing.T) {
	hadooptest.KDCFile(t, "")
	wantEncryptedTransfer(t)
}

func wantError(t *testing.T, err error, pattern string) {
	t.Helper()
	t.Log(err)
	if err == nil || !regexp.MustCompile(pattern).MatchString(err.Error()) {
		t.Errorf("want an error that matches %s", pattern)
	}
}

func TestKerberosTicketsOfSeconds(t *testing.T) {
	const life = 6 * time.Second
	newUser := func(options ...string) hadooptest.User {
		return hadooptest.NewUser(t, hadooptest.Realm, append(options, "-maxlife", fmt.Sprint(life.Seconds(), " seconds"))...)
	}
	start := func(u hadooptest.User, pairs []string, kinit ...string) (*hadoop.Config, string) {
		cache := emptyCache(t)
		if pairs == nil {
			u.Kinit(t, cache, kinit...)
		}
		config := configured(pairs...)
		must(tryConnect(t, config, ""))
		return config, cache
	}
	a, b, c := newUser("-allow_renewable"), newUser("+allow_renewable"), newUser("-allow_renewable")
	keytab, _ := start(a, []string{withKeytab(a.Keytab)})
	renewable, _ := start(b, nil, "-r", "1h")
	plain, cache := start(c, nil)
	time.Sleep(life + time.Second)

	wantUser(t, keytab, a.Name)
	wantUser(t, renewable, b.Name)
	_, err := tryConnect(t, plain, "")
	wantError(t, err, "the Kerberos ticket of "+c.Principal+" in .* expired at .*run kinit")
	a.Kinit(t, cache)
	_, err = tryConnect(t, plain, "")
	wantError(t, err, "wrong principal: .* is for "+a.Principal+", not "+c.Principal)
	hadooptest.Kadmin(t, hadooptest.Realm, "modprinc", "-maxlife", "1 hour", c.Principal)
	c.Kinit(t, cache)
	wantUser(t, plain, c.Name)
}

func TestKerberosErrors(t *testing.T) {
	u, gone, rekeyed := hadooptest.NewUser(t, hadooptest.Realm), hadooptest.NewUser(t, hadooptest.Realm), hadooptest.NewUser(t, hadooptest.Realm)
	hadooptest.Kadmin(t, hadooptest.Realm, "delprinc", gone.Principal)
	hadooptest.Kadmin(t, hadooptest.Realm, "cpw", "-randkey", rekeyed.Principal)
	closed := must(net.Listen("tcp", "127.0.0.1:0"))
	closed.Close()
	unreachable := filepath.Join(t.TempDir(), "krb5.conf")
	check(t, os.WriteFile(unreachable, fmt.Appendf(nil, "[libdefaults]\ndns_lookup_kdc = false\n[realms]\n%s = {\nkdc = %s\n}\n", hadooptest.Realm, closed.Addr()), 0o600))
	skewed, principal := hadooptest.KDCFile(t, "skewed.conf"), hadoop.SettingPrefix+"dfs.namenode.kerberos.principal"

	for _, c := range []struct {
		name     string
		kinit    bool
		krb5Conf string
		settings []string
		want     string
	}{
		{"no ticket", false, "", nil, "there is no Kerberos ticket in .*run kinit"},
		{"clock skew with a keytab", false, skewed, []string{withKeytab(u.Keytab)}, "^clock skew"},
		{"clock skew with a ticket", true, skewed, nil, "^clock skew"},
		{"unreachable KDC with a keytab", false, unreachable, []string{withKeytab(u.Keytab)}, "^cannot reach the Kerberos KDC of HIBANA.TEST .*" + closed.Addr().String() + ".*refused"},
		{"unreachable KDC with a ticket", true, unreachable, nil, "^cannot reach the Kerberos KDC"},
		{"principal not in the keytab", false, "", []string{withKeytab(u.Keytab), conf.Principal.Name + "=bob"}, "^wrong principal: .* no key for bob, only for " + u.Principal},
		{"principal not in the cache", true, "", []string{conf.Principal.Name + "=bob"}, "^wrong principal: .* is for " + u.Principal + ", not bob"},
		{"principal unknown to the KDC", false, "", []string{withKeytab(gone.Keytab)}, "^wrong principal: the KDC does not know " + gone.Principal},
		{"outdated keytab", false, "", []string{withKeytab(rekeyed.Keytab)}, "is not the one that the KDC has"},
		{"wrong service", true, "", []string{principal + "=hdfs/_HOST@HIBANA.TEST"}, "^wrong principal: the NameNode at .* is nn/127.0.0.1, but dfs.namenode.kerberos.principal expects hdfs/127.0.0.1@"},
		{"wrong host", true, "", []string{principal + "=nn/other@HIBANA.TEST"}, "^wrong principal: .* expects nn/other@"},
		{"wrong pattern", true, "", []string{principal + ".pattern=hdfs/*"}, "^wrong principal: .* does not match"},
		{"wrong realm", true, "", []string{principal + "=nn/_HOST@CORP.TEST"}, "^wrong principal: the KDC does not know the service krbtgt/CORP.TEST"},
		{"not allowed to be a proxy", true, "", []string{conf.ProxyUser.Name + "=grace"}, u.Principal + " is not allowed to impersonate grace"},
		{"client without Kerberos", true, "", []string{hadoop.SettingPrefix + "hadoop.security.authentication=simple"}, "requires Kerberos; set HADOOP_CONF_DIR"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if cache := emptyCache(t); c.kinit {
				u.Kinit(t, cache)
			}
			if c.krb5Conf != "" {
				t.Setenv(kerberos.ConfigEnv, c.krb5Conf)
			}
			_, err := tryConnect(t, configured(append(c.settings, conf.HadoopConnectTimeout.Name+"=100ms")...), "")
			wantError(t, err, c.want)
			if mayPass := c.krb5Conf == unreachable; task.IsPermanent(err) == mayPass {
				t.Errorf("a task would be tried again: %v, want %v", !mayPass, mayPass)
			}
		})
	}
	u.Kinit(t, emptyCache(t))
	wantUser(t, configured(principal+"=hdfs/_HOST@HIBANA.TEST", principal+".pattern={nn,hdfs}/*"), u.Name)
}
