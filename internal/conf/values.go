package conf

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Environment variables through which `hibana submit`, or a user, configures a program.
const (
	MasterEnv   = "HIBANA_MASTER"
	SettingsEnv = "HIBANA_CONF" // a JSON object of settings
	// SubmittedEnv is set by `hibana submit` in client mode. It is no setting, since programs built with
	// an earlier release refuse a setting that they do not know.
	SubmittedEnv = "HIBANA_SUBMITTED"
)

// openPrefixes hold names that other software defines, so they cannot be checked.
var openPrefixes = []string{"spark.hadoop.", "spark.executorEnv.", "spark.yarn.appMasterEnv."}

// formerNames are the older spellings that Spark still accepts.
var formerNames = map[string]string{
	"spark.reducer.maxMbInFlight":         "spark.reducer.maxSizeInFlight",
	"spark.yarn.access.hadoopFileSystems": "spark.kerberos.access.hadoopFileSystems",
	"spark.yarn.keytab":                   "spark.kerberos.keytab",
	"spark.yarn.principal":                "spark.kerberos.principal",
	"spark.yarn.driver.memoryOverhead":    "spark.driver.memoryOverhead",
	"spark.yarn.executor.memoryOverhead":  "spark.executor.memoryOverhead",
}

// Values is a checked, immutable set of settings. The zero value holds only defaults.
type Values struct{ given map[string]string }

// Parse checks and merges layers of settings, later layers winning.
func Parse(layers ...map[string]string) (Values, error) {
	given := map[string]string{}
	for _, layer := range layers {
		maps.Copy(given, layer)
		for old, name := range formerNames {
			if _, both := layer[name]; !both && layer[old] != "" {
				given[name] = layer[old]
			}
			delete(given, old)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if slices.ContainsFunc(openPrefixes, func(p string) bool { return strings.HasPrefix(name, p) }) {
			continue
		}
		info, ok := find(name)
		if !ok {
			return Values{}, fmt.Errorf("unknown setting %q; did you mean %q?", name, nearest(name))
		}
		given[name] = strings.TrimSpace(given[name])
		if _, err := info.read(given[name]); err != nil {
			return Values{}, fmt.Errorf("setting %s=%q: %w", name, given[name], err)
		}
	}
	return Values{given}, nil
}

// IsKnown reports whether a name is a setting's, today or in Spark's former spelling.
func IsKnown(name string) bool {
	_, ok := find(name)
	return ok || formerNames[name] != ""
}

// Warnings returns a sentence for each value that is valid, but may not mean what its author thinks.
func (v Values) Warnings() []string {
	var warnings []string
	for _, name := range slices.Sorted(maps.Keys(v.given)) {
		if warn := declared[name].warning; warn != nil {
			if warning := warn(v.given[name]); warning != "" {
				warnings = append(warnings, fmt.Sprintf("%s=%s %s", name, v.given[name], warning))
			}
		}
	}
	return warnings
}

// FromEnv returns the unchecked layer of settings that the environment holds.
func FromEnv() (map[string]string, error) {
	layer := map[string]string{}
	if encoded := os.Getenv(SettingsEnv); encoded != "" {
		if err := json.Unmarshal([]byte(encoded), &layer); err != nil {
			return nil, fmt.Errorf("%s must be a JSON object of strings: %w", SettingsEnv, err)
		}
	}
	if master := os.Getenv(MasterEnv); master != "" && layer[Master.Name] == "" {
		layer[Master.Name] = master
	}
	return layer, nil
}

// Lookup returns a setting as given, or its default if it has a fixed one.
func (v Values) Lookup(name string) (string, bool) {
	if s, ok := v.given[name]; ok {
		return s, true
	}
	fallback := declared[name].Default
	return fallback, fallback != ""
}

// Given returns a copy of what the user set.
func (v Values) Given() map[string]string { return maps.Clone(v.given) }

// WithPrefix returns the settings whose names start with prefix, without it.
func (v Values) WithPrefix(prefix string) map[string]string {
	found := map[string]string{}
	for name, value := range v.given {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			found[rest] = value
		}
	}
	return found
}

func nearest(name string) string {
	bare := func(s string) string {
		return strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(s), "spark."), "hibana.")
	}
	distance := func(i Info) int { return levenshtein.ComputeDistance(bare(name), bare(i.Name)) }
	return slices.MinFunc(All(), func(a, b Info) int { return distance(a) - distance(b) }).Name
}
