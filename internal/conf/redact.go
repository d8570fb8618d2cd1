package conf

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// redacted stands for a secret, as in Spark.
const redacted = "*********(redacted)"

// environmentPrefixes start the settings that give a process an environment variable.
var environmentPrefixes = []string{"spark.executorEnv.", "spark.yarn.appMasterEnv.", "spark.kubernetes.driverEnv."}

var secretPatterns = sync.OnceValues(func() (name, value *regexp.Regexp) {
	return regexp.MustCompile(`(?i)secret|pass|pwd|token|credential|key(?:$|[^t])|authorization|auth$|connection.?string|[._]sas\b`),
		regexp.MustCompile(`(?i)(?:secret|passw|pwd|token|credential|key|sig)\w*["']?\s*[=:]|://[^/]*:\S*@|:[^/\s]\S*@\w*[(/]|bearer\s|private key`)
})

// Redacted returns the settings that were given, after [Redact] and spark.redaction.regex have hidden values.
func (v Values) Redacted() map[string]string {
	shown := Redact(v.given)
	if extra := RedactionRegex.Get(v); extra != nil {
		for name, text := range v.given {
			if extra.MatchString(name) || extra.MatchString(text) {
				shown[name] = redacted
			}
		}
	}
	return shown
}

// Redact returns a copy of settings without the values that look secret. No pattern finds every secret, so it also
// hides each environment variable that hibana.ui.shownEnv does not name. The settings may be of any release.
func Redact(settings map[string]string) map[string]string {
	secretName, secretValue := secretPatterns()
	shownVariables := strings.FieldsFunc(settings[UIShownEnv.Name], func(r rune) bool { return r == ',' || r == ' ' })
	shown := maps.Clone(settings)
	for name, text := range settings {
		isHiddenVariable := slices.ContainsFunc(environmentPrefixes, func(prefix string) bool {
			variable, ok := strings.CutPrefix(name, prefix)
			return ok && !slices.Contains(shownVariables, variable)
		})
		if isHiddenVariable || secretName.MatchString(name) || secretValue.MatchString(text) {
			shown[name] = redacted
		}
	}
	return shown
}
