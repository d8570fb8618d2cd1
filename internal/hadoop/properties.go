package hadoop

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/hibana-go/hibana/internal/conf"
)

// These start the names of the object stores' properties.
const (
	S3Prefix    = "fs.s3a."
	AzurePrefix = "fs.azure."
)

// Properties returns the properties of core-site.xml and the settings whose names start with one of the prefixes,
// with their ${references} expanded. Unlike [Load] it logs in nowhere, so it suits a caller that needs no daemon.
func Properties(settings conf.Values, prefixes ...string) (map[string]string, error) {
	site := newSite()
	for _, dir := range confDirs() {
		name := filepath.Join(dir, "core-site.xml")
		if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := site.read(name, 0); err != nil {
			return nil, fmt.Errorf("reading Hadoop's configuration: %w", err)
		}
	}
	maps.Copy(site.values, settings.WithPrefix(SettingPrefix))
	c := &Config{properties: site.values}
	found := map[string]string{}
	for name := range c.properties {
		for _, prefix := range prefixes {
			if strings.HasPrefix(name, prefix) {
				found[name] = c.Get(name)
			}
		}
	}
	return found, nil
}
