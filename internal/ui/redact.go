package ui

import (
	"regexp"

	"github.com/hibana-go/hibana/internal/conf"
)

// hidden stands for a secret, as in Spark.
const hidden = "*********(redacted)"

// redact returns the settings that were given, without the values of those that look secret.
func redact(settings conf.Values) map[string]string {
	name := regexp.MustCompile(`(?i)secret|pass|pwd|token|credential|key(?:$|[^t])|authorization|connection.?string|[._]sas\b`)
	value := regexp.MustCompile(`(?i)(?:secret|passw|pwd|token|credential|key|sig)\w*["']?\s*[=:]|://[^/]*:\S*@|bearer\s|private key`)
	extra := conf.RedactionRegex.Get(settings)
	given := settings.Given()
	for n, v := range given {
		if name.MatchString(n) || value.MatchString(v) || extra != nil && (extra.MatchString(n) || extra.MatchString(v)) {
			given[n] = hidden
		}
	}
	return given
}
