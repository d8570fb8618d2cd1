package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
)

// CacheEnv names the ticket cache that kinit writes.
const CacheEnv = "KRB5CCNAME"

// cacheFile finds the ticket cache, given the value of [CacheEnv].
func cacheFile(name string, p profile) (string, error) {
	uid := strconv.Itoa(os.Getuid())
	usual := "/tmp/krb5cc_" + uid
	configured := strings.NewReplacer("%{uid}", uid, "%{euid}", uid, "%{USERID}", uid, "%{TEMP}", os.TempDir()).Replace(p.defaults["default_ccache_name"])
	cache := cmp.Or(name, configured, usual)
	kind, path, hasKind := strings.Cut(cache, ":")
	switch {
	case !hasKind || filepath.IsAbs(cache):
		return cache, nil
	case kind == "FILE":
		return path, nil
	case kind == "DIR":
		if file, ok := strings.CutPrefix(path, ":"); ok {
			return file, nil
		}
		primary, _ := os.ReadFile(filepath.Join(path, "primary")) // without it, the cache has its default name
		return filepath.Join(path, cmp.Or(strings.TrimSpace(string(primary)), "tkt")), nil
	}
	if _, err := os.Stat(usual); name == "" && err == nil { // where Hadoop's own client looks
		return usual, nil
	}
	return "", fmt.Errorf("the Kerberos ticket cache is of type %s, and only files can be read; run: export %s=FILE:%s; kinit", kind, CacheEnv, usual)
}

// readCache returns the owner of a ticket cache, and the ticket with which the KDC grants others.
func readCache(file string) (owner principal, t ticket, err error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return owner, t, fmt.Errorf("there is no Kerberos ticket in %s; run kinit, or give --principal and --keytab", file)
	} else if err != nil {
		return owner, t, fmt.Errorf("reading the Kerberos ticket cache: %w", err)
	}
	damaged := fmt.Errorf("%s is not a Kerberos ticket cache, or is damaged; run kinit", file)
	defer func() {
		if recover() != nil { // gokrb5 reads past the end of a file that is cut short
			err = damaged
		}
	}()
	var cache credentials.CCache
	if cache.Unmarshal(slices.Clip(data)) != nil {
		return owner, t, damaged
	}
	owner = principal{cache.GetClientPrincipalName().PrincipalNameString(), cache.GetClientRealm()}
	entry, ok := cache.GetEntry(grantingService(owner.realm))
	if !ok {
		return owner, t, fmt.Errorf("there is no ticket-granting ticket of %s in %s; run kinit", owner, file)
	}
	t = ticket{key: entry.Key, start: entry.StartTime, end: entry.EndTime, renewUntil: entry.RenewTill}
	if t.Unmarshal(entry.Ticket) != nil {
		return owner, t, damaged
	}
	return owner, t, nil
}

// readKeytab returns the newest keys of a principal. If wanted has no name, the file must hold only one principal.
func readKeytab(file string, wanted principal) (principal, *keytab.Keytab, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return wanted, nil, fmt.Errorf("reading the keytab: %w", err)
	}
	all := keytab.New()
	if all.Unmarshal(data) != nil || len(all.Entries) == 0 { // gokrb5's error may quote the keys
		return wanted, nil, fmt.Errorf("%s is not a keytab, or is damaged or empty", file)
	}
	keys := keytab.New()
	var held, matches []string
	for _, entry := range all.Entries {
		owner := parsePrincipal(entry.Principal.String())
		held = append(held, owner.String())
		if !wanted.matches(owner) {
			continue
		}
		matches = append(matches, owner.String())
		if len(keys.Entries) > 0 && entry.KVNO > keys.Entries[0].KVNO {
			keys.Entries = nil
		}
		if len(keys.Entries) == 0 || entry.KVNO == keys.Entries[0].KVNO {
			keys.Entries = append(keys.Entries, entry)
		}
	}
	distinct := func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
	switch matches = distinct(matches); len(matches) {
	case 0:
		return wanted, nil, fmt.Errorf("wrong principal: the keytab %s has no key for %s, only for %s", file, wanted, strings.Join(distinct(held), ", "))
	case 1:
		return parsePrincipal(matches[0]), keys, nil
	}
	return wanted, nil, fmt.Errorf("the keytab %s has keys for %s; choose one with --principal", file, strings.Join(matches, ", "))
}
