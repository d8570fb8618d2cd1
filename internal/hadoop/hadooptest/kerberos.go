package hadooptest

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// Realms of the test cluster. The daemons are in the first, which trusts the users of the second.
const (
	Realm        = "HIBANA.TEST"
	TrustedRealm = "CORP.TEST"
)

// KDCFile returns the path of one of the files that scripts/hadoop/kdc.sh makes. It skips the test on a cluster without Kerberos.
func KDCFile(t testing.TB, name string) string {
	t.Helper()
	dir := filepath.Join(Dir(t), "kdc")
	if _, err := os.Stat(dir); err != nil {
		t.Skip(`the cluster has no Kerberos: run "make test-kerberos"`)
	}
	return filepath.Join(dir, name)
}

func runKerberosTool(t testing.TB, program string, args ...string) {
	t.Helper()
	if err := runWithConfig(KDCFile(t, "krb5.conf"), program, args...); err != nil {
		t.Fatal(err)
	}
}

func runWithConfig(config, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "KRB5_CONFIG="+config, "KRB5_KDC_PROFILE="+config)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

// Kadmin changes a realm's database.
func Kadmin(t testing.TB, realm string, command ...string) {
	t.Helper()
	runKerberosTool(t, "/usr/sbin/kadmin.local", append([]string{"-r", realm}, command...)...)
}

// User is a Kerberos principal.
type User struct {
	// Name is the principal without its realm.
	Name, Principal, Keytab string
}

// NewUser adds a principal to a realm. Options are for kadmin's addprinc, such as -maxlife.
func NewUser(t testing.TB, realm string, options ...string) User {
	t.Helper()
	name := "u" + strings.ToLower(rand.Text()[:8])
	u := User{name, name + "@" + realm, filepath.Join(t.TempDir(), "keytab")}
	Kadmin(t, realm, append(append([]string{"addprinc", "-randkey", "+requires_preauth"}, options...), u.Principal)...)
	Kadmin(t, realm, "ktadd", "-k", u.Keytab, u.Principal)
	return u
}

// Kinit puts a ticket in a cache. Options are for kinit, such as -l for the lifetime.
func (u User) Kinit(t testing.TB, cache string, options ...string) {
	t.Helper()
	runKerberosTool(t, "kinit", append(options, "-c", cache, "-k", "-t", u.Keytab, u.Principal)...)
}

// KeepFresh puts a new ticket in a cache every second, until stop is called or the test ends.
func (u User) KeepFresh(t testing.TB, cache string) (stop func()) {
	t.Helper()
	u.Kinit(t, cache)
	config := KDCFile(t, "krb5.conf")
	ctx, cancel := context.WithCancel(t.Context())
	var refresher sync.WaitGroup
	refresher.Go(func() {
		for time.Sleep(time.Second); ctx.Err() == nil; time.Sleep(time.Second) {
			err := runWithConfig(config, "kinit", "-c", cache+".new", "-k", "-t", u.Keytab, u.Principal)
			if err == nil {
				err = os.Rename(cache+".new", cache) // an older kinit empties a cache before it fills it
			}
			if err != nil {
				t.Error(err)
			}
		}
	})
	t.Cleanup(refresher.Wait)
	return func() {
		cancel()
		refresher.Wait()
	}
}
