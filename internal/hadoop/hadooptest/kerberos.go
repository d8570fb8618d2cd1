package hadooptest

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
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
	config := KDCFile(t, "krb5.conf")
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "KRB5_CONFIG="+config, "KRB5_KDC_PROFILE="+config)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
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
