package hadoop

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// site is the properties of several site files, of which the later win unless the earlier are final.
type site struct {
	values map[string]string
	final  map[string]bool
}

func newSite() site { return site{map[string]string{}, map[string]bool{}} }

// element is any element of a site file: a configuration, a property, an include or its fallback.
type element struct {
	XMLName   xml.Name
	Name      string    `xml:"name,omitempty"`
	Value     string    `xml:"value,omitempty"`
	Final     string    `xml:"final,omitempty"`
	NameAttr  string    `xml:"name,attr,omitempty"`
	ValueAttr string    `xml:"value,attr,omitempty"`
	FinalAttr string    `xml:"final,attr,omitempty"`
	Href      string    `xml:"href,attr,omitempty"`
	Children  []element `xml:",any"`
}

const maxIncludeDepth = 16

func (s site) read(name string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s includes itself", name)
	}
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	decoder := xml.NewDecoder(f)
	// The properties that matter here are ASCII, whatever else a file declares.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) {
		return charmap.ISO8859_1.NewDecoder().Reader(r), nil
	}
	var root element
	if err := decoder.Decode(&root); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return s.apply(root, filepath.Dir(name), depth)
}

func (s site) apply(e element, dir string, depth int) error {
	switch e.XMLName.Local {
	case "property":
		if name := strings.TrimSpace(cmp.Or(e.Name, e.NameAttr)); !s.final[name] {
			s.values[name] = cmp.Or(e.Value, e.ValueAttr)
			s.final[name] = strings.TrimSpace(cmp.Or(e.Final, e.FinalAttr)) == "true"
		}
		return nil
	case "include":
		name := strings.TrimPrefix(e.Href, "file:")
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		if err := s.read(name, depth+1); !errors.Is(err, fs.ErrNotExist) || len(e.Children) == 0 {
			return err
		}
	}
	for _, child := range e.Children {
		if err := s.apply(child, dir, depth); err != nil {
			return err
		}
	}
	return nil
}

// clientPrefixes cover the properties that Hibana reads to reach the daemons. The rest may hold passwords.
var clientPrefixes = []string{
	"fs.default", "fs.permissions.", "dfs.", "yarn.resourcemanager.", "yarn.nodemanager.vmem-", "ipc.client.fallback-",
	"hadoop.rpc.protection", "hadoop.security.authentication", "hadoop.security.auth_to_local", "hadoop.security.token.service.",
}

// SiteFile returns a core-site.xml from which another machine loads the same view of the cluster.
// It also has the properties whose names start with one of morePrefixes.
func (c *Config) SiteFile(morePrefixes ...string) ([]byte, error) {
	prefixes := slices.Concat(clientPrefixes, morePrefixes)
	root := element{XMLName: xml.Name{Local: "configuration"}}
	for _, name := range slices.Sorted(maps.Keys(c.properties)) {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			root.Children = append(root.Children, element{XMLName: xml.Name{Local: "property"}, Name: name, Value: c.Get(name)})
		}
	}
	return xml.MarshalIndent(root, "", "  ")
}
