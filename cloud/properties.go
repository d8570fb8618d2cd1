package cloud

import (
	"log/slog"
	"maps"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop"
)

const (
	s3Prefix    = hadoop.S3Prefix
	azurePrefix = hadoop.AzurePrefix
	// exportPrefix starts the settings in which a driver passes the properties of its core-site.xml to its executors.
	exportPrefix = hadoop.SettingPrefix + "hibana.site."
)

// properties are Hadoop's for the object stores, by their full names.
type properties map[string]string

// readProperties returns the properties of core-site.xml and the settings, which win. The driver's file wins
// over an executor's own, so that both reach the same store.
func readProperties(settings conf.Values) properties {
	found, err := hadoop.Properties(settings, s3Prefix, azurePrefix)
	if err != nil {
		// The first release never read the file for an object store, so programs may run beside a broken one.
		slog.Warn("object stores go without core-site.xml", "error", err)
		found = settings.WithPrefix(hadoop.SettingPrefix)
	}
	maps.Copy(found, settings.WithPrefix(exportPrefix))
	return found
}

// exportSite returns the settings that give executors the properties of this process's core-site.xml.
func exportSite(settings conf.Values) map[string]string {
	found, _ := hadoop.Properties(settings, s3Prefix, azurePrefix) // readProperties warns, if a store is used
	exported, given := map[string]string{}, settings.WithPrefix(hadoop.SettingPrefix)
	for name, value := range found {
		if _, isSetting := given[name]; !isSetting {
			exported[exportPrefix+name] = value
		}
	}
	return exported
}

// first returns the value of the first name that is set, even if that is empty.
func (p properties) first(names ...string) string {
	for _, name := range names {
		if value, ok := p[name]; ok {
			return value
		}
	}
	return ""
}
