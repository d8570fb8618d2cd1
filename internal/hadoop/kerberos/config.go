package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
)

// ConfigEnv lists the files that are read in place of /etc/krb5.conf.
const ConfigEnv = "KRB5_CONFIG"

const maxIncludeDepth = 16

// profile is the part of krb5.conf that a client needs. gokrb5's own parser follows no includes, and
// fails on lines that are usual today, such as "dns_canonicalize_hostname = fallback".
type profile struct {
	defaults map[string]string
	kdcs     map[string][]string // by realm
	realms   map[string]string   // by host or .domain
}

// readProfile reads a list of files. Missing ones are skipped, and the first value of a setting wins.
func readProfile(list string) (profile, error) {
	p := profile{map[string]string{}, map[string][]string{}, map[string]string{}}
	for _, name := range filepath.SplitList(cmp.Or(list, "/etc/krb5.conf")) {
		if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := p.read(name, 0); err != nil {
			return p, fmt.Errorf("reading Kerberos's configuration: %w", err)
		}
	}
	return p, nil
}

func (p profile) read(name string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s includes itself", name)
	}
	text, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	var path []string // the section, and the braces that are open in it
	for line := range strings.Lines(string(text)) {
		words := strings.Fields(line)
		key, value, _ := strings.Cut(line, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch {
		case len(words) == 0 || strings.ContainsAny(words[0][:1], "#;"):
		case words[0] == "include" || words[0] == "includedir":
			if err := p.include(words[0], strings.TrimSpace(strings.TrimPrefix(key, words[0])), depth); err != nil {
				return err
			}
		case strings.HasPrefix(key, "["):
			path = []string{strings.Trim(words[0], "[]*")}
		case strings.HasPrefix(key, "}") && len(path) > 1:
			path = path[:len(path)-1]
		case strings.HasPrefix(value, "{"):
			path = append(path, key)
		default:
			p.set(path, key, strings.Trim(value, `"`))
		}
	}
	return nil
}

var includedName = regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`)

func (p profile) include(directive, name string, depth int) error {
	if directive == "include" {
		return p.read(name, depth+1)
	}
	entries, err := os.ReadDir(name)
	for _, entry := range entries {
		if err == nil && !entry.IsDir() && includedName.MatchString(entry.Name()) {
			err = p.read(filepath.Join(name, entry.Name()), depth+1)
		}
	}
	return err
}

func (p profile) set(path []string, key, value string) {
	switch {
	case slices.Equal(path, []string{"libdefaults"}):
		p.defaults[key] = cmp.Or(p.defaults[key], value)
	case slices.Equal(path, []string{"domain_realm"}):
		p.realms[key] = cmp.Or(p.realms[key], value)
	case len(path) == 2 && path[0] == "realms" && key == "kdc":
		p.kdcs[path[1]] = append(p.kdcs[path[1]], strings.TrimPrefix(value, "tcp/"))
	}
}

// String returns the profile as one file that gokrb5 can read.
func (p profile) String() string {
	var b strings.Builder
	// gokrb5 looks for KDCs in the DNS only if told to, and MIT Kerberos unless told not to.
	lookup := !slices.Contains([]string{"false", "no", "n", "off", "nil", "0"}, strings.ToLower(p.defaults["dns_lookup_kdc"]))
	fmt.Fprintf(&b, "[libdefaults]\ndns_lookup_kdc = %t\n", lookup)
	for _, key := range []string{"default_realm", "clockskew", "ticket_lifetime", "udp_preference_limit"} {
		if value := p.defaults[key]; value != "" {
			fmt.Fprintf(&b, "%s = %s\n", key, value)
		}
	}
	b.WriteString("[realms]\n")
	for _, realm := range slices.Sorted(maps.Keys(p.kdcs)) {
		fmt.Fprintf(&b, "%s = {\nkdc = %s\n}\n", realm, strings.Join(p.kdcs[realm], "\nkdc = "))
	}
	b.WriteString("[domain_realm]\n")
	for _, domain := range slices.Sorted(maps.Keys(p.realms)) {
		fmt.Fprintf(&b, "%s = %s\n", domain, p.realms[domain])
	}
	return b.String()
}

func (p profile) config() (*config.Config, error) {
	c, err := config.NewFromString(p.String())
	if err != nil {
		return nil, fmt.Errorf("reading Kerberos's configuration (krb5.conf): %w", err)
	}
	c.LibDefaults.DefaultTGSEnctypeIDs = aesTypes
	return c, nil
}
