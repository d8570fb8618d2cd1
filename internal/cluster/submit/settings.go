package submit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/sys/printable"
)

const (
	// confDirEnv names the folder of spark-defaults.conf.
	confDirEnv = "HIBANA_CONF_DIR"
	// maxSettings leaves a cluster room to add its own, under Linux's limit of 128 KiB for one variable.
	maxSettings = 120 << 10
)

// Sources says where settings come from. From weakest to strongest: the environment,
// spark-defaults.conf, PropertiesFile and Given.
type Sources struct {
	PropertiesFile string
	// LoadDefaults reads spark-defaults.conf even with a PropertiesFile.
	LoadDefaults bool
	Given        map[string]string
}

// Load merges and checks the settings. Files are often shared with Spark, so a setting that only
// Spark has is left out of them with a warning; anywhere else it is an error.
func (s Sources) Load(warnings io.Writer) (conf.Values, error) {
	env, err := conf.FromEnv()
	if err != nil {
		return conf.Values{}, err
	}
	var defaults, file map[string]string
	if path := defaultsFile(); path != "" && (s.PropertiesFile == "" || s.LoadDefaults) {
		if defaults, err = readProperties(path, warnings); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return conf.Values{}, err
		}
	}
	if s.PropertiesFile != "" {
		if file, err = readProperties(s.PropertiesFile, warnings); err != nil {
			return conf.Values{}, err
		}
	}
	return conf.Parse(env, defaults, file, s.Given)
}

func defaultsFile() string {
	dir := cmp.Or(os.Getenv(confDirEnv), os.Getenv("SPARK_CONF_DIR"))
	if dir == "" {
		config, err := os.UserConfigDir()
		if err != nil {
			return ""
		}
		dir = filepath.Join(config, "hibana")
	}
	return filepath.Join(dir, "spark-defaults.conf")
}

func readProperties(path string, warnings io.Writer) (map[string]string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	content, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	parsed, err := loader.LoadBytes(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	settings := parsed.Map()
	var ignored []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		settings[name] = strings.TrimSpace(settings[name])
		if _, err := conf.Parse(map[string]string{name: settings[name]}); err == nil {
			continue
		} else if conf.IsKnown(name) {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		ignored = append(ignored, name)
		delete(settings, name)
	}
	if ignored != nil {
		fmt.Fprintln(warnings, printable.Line(fmt.Sprintf("hibana: %s: ignoring unknown settings: %s", path, strings.Join(ignored, ", "))))
	}
	return settings, nil
}

// encodeSettings returns the value of [conf.SettingsEnv].
func encodeSettings(settings map[string]string) (string, error) {
	encoded, _ := json.Marshal(settings) // strings cannot fail
	if len(encoded) > maxSettings {
		return "", fmt.Errorf("the settings take %d bytes, and the limit is %d; if they list many files, pack those and give --archives", len(encoded), maxSettings)
	}
	return string(encoded), nil
}
