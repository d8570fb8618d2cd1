package kerberos

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/hibana-go/hibana/internal/hadoop/sasl"
)

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	name = filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestConfigurationAsDistributionsWriteIt(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "conf.d/site", "[libdefaults]\r\n default_realm = SITE\r\n[realms]\r\n SITE = {\r\n  kdc = one\r\n }\r\n")
	write(t, dir, "conf.d/site.rpmsave", "[realms]\n SITE = {\n kdc = old\n }\n")
	main := write(t, dir, "krb5.conf", "# a comment\nincludedir "+filepath.Join(dir, "conf.d")+`
		[libdefaults]
		  default_realm = EXAMPLE.COM
		  dns_canonicalize_hostname = fallback
		  qualify_shortname = ""
		  ; clockskew = 1
		  clockskew = 120
		[realms]
		  SITE = {
		    auth_to_local_names = {
		      kdc = somebody
		    }
		    kdc = two:750
		  }
		[domain_realm]
		  .example.com = SITE`)
	p, err := readProfile(filepath.Join(dir, "absent") + string(filepath.ListSeparator) + main)
	if err != nil {
		t.Fatal(err)
	}
	c, err := p.config()
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(c.LibDefaults.DefaultRealm, c.LibDefaults.Clockskew, c.LibDefaults.DNSLookupKDC, c.Realms[0].KDC, c.ResolveRealm("nn.example.com"))
	if want := "SITE 2m0s true [one:88 two:750] SITE\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
	if _, err := readProfile(write(t, dir, "loop", "include "+filepath.Join(dir, "loop"))); err == nil {
		t.Error("a file that includes itself was accepted")
	}
}

func TestCacheFile(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "primary", "tktA\n")
	configured := profile{defaults: map[string]string{"default_ccache_name": "FILE:/run/cc_%{uid}"}}
	for name, want := range map[string]string{
		"": fmt.Sprint("/run/cc_", os.Getuid()), "/a": "/a", "FILE:/a:b": "/a:b", "DIR::/a/tkt1": "/a/tkt1", "DIR:" + dir: filepath.Join(dir, "tktA"),
		"KEYRING:persistent:1": "of type KEYRING, and only files can be read; run: export KRB5CCNAME=FILE:",
	} {
		if got, err := cacheFile(name, configured); got != want && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %q, %v", name, got, err)
		}
	}
}

func TestDamagedCacheIsNamed(t *testing.T) {
	for _, content := range []string{"", "\x05", "\x05\x04\x00\x00\x00\x00\x00\x01\x00", "text"} {
		if _, _, err := readCache(write(t, t.TempDir(), "cache", content)); err == nil || !strings.Contains(err.Error(), "is damaged; run kinit") {
			t.Errorf("%q: got %v", content, err)
		}
	}
}

func TestOnlyTheUsersNewestKeysAreExported(t *testing.T) {
	all := keytab.New()
	for i, name := range []string{"ada", "ada", "etl/host"} {
		if err := all.AddEntry(name, "R", "secret", time.Unix(1, 0), uint8(i+1), etypeID.RC4_HMAC); err != nil {
			t.Fatal(err)
		}
	}
	encoded, _ := all.Marshal()
	dir := t.TempDir()
	source := Source{Keytab: write(t, dir, "keytab", string(encoded)), Config: filepath.Join(dir, "absent")}
	if _, _, err := For(source).Export(); err == nil || !strings.Contains(err.Error(), "ada@R, etl/host@R; choose one") {
		t.Errorf("without a principal: got %v", err)
	}
	source.Principal = "ada"
	exported, _, err := For(source).Export()
	kept := keytab.New()
	if err := errors.Join(err, kept.Unmarshal(exported)); err != nil || len(kept.Entries) != 1 || kept.Entries[0].KVNO != 2 {
		t.Errorf("got %d keys, %v", len(kept.Entries), err)
	}

	_, _, err = readKeytab(write(t, dir, "short", string(encoded[:len(encoded)-3])), principal{})
	if err == nil || !strings.Contains(err.Error(), "damaged") || strings.Contains(err.Error(), string(all.Entries[0].Key.KeyValue)) {
		t.Errorf("a keytab that is cut short: got %q", err)
	}
}

// Hadoop's daemons check the format, in the Kerberos suite. This checks what they never send.
func TestLayerRefusesChangedAndReplayedMessages(t *testing.T) {
	key, message := types.EncryptionKey{KeyType: etypeID.AES128_CTS_HMAC_SHA1_96, KeyValue: make([]byte, 16)}, []byte("a message")
	cipher, _ := crypto.GetEtype(key.KeyType)
	checksum, _ := cipher.GetChecksumHash(key.KeyValue, slices.Concat(message, header(fromAcceptor, 0, 7)), keyusage.GSSAPI_ACCEPTOR_SEAL)
	_, encrypted, _ := cipher.EncryptMessage(key.KeyValue, slices.Concat(message, header(fromAcceptor|sealed, 0, 7)), keyusage.GSSAPI_ACCEPTOR_SEAL)
	for flags, wrapped := range map[byte][]byte{
		0:      slices.Concat(header(fromAcceptor, uint16(len(checksum)), 7), message, checksum),
		sealed: slices.Concat(header(fromAcceptor|sealed, 0, 7), encrypted),
	} {
		newLayer := func() *layer { return &layer{key: key, cipher: cipher, flags: flags, sent: 7, received: 7} }
		l := newLayer()
		if got, err := l.Unwrap(wrapped); !bytes.Equal(got, message) || err != nil {
			t.Fatalf("flags %d: got %q, %v", flags, got, err)
		}
		if _, err := l.Unwrap(wrapped); !errors.Is(err, sasl.ErrTampered) {
			t.Errorf("flags %d, replayed: got %v", flags, err)
		}
		own, _ := newLayer().Wrap(message)
		changed := bytes.Clone(wrapped)
		changed[headerSize] ^= 1
		bad := [][]byte{own, changed}
		for i := range wrapped {
			bad = append(bad, wrapped[:i])
		}
		for i, b := range bad {
			if _, err := newLayer().Unwrap(b); !errors.Is(err, sasl.ErrTampered) {
				t.Errorf("flags %d, case %d: got %v", flags, i, err)
			}
		}
	}
}
