package conf

import "regexp"

// redacted stands for a secret, as in Spark.
const redacted = "*********(redacted)"

// Redacted returns the settings that were given, without the values of those that look secret.
func (v Values) Redacted() map[string]string {
	name := regexp.MustCompile(`(?i)secret|pass|pwd|token|credential|key(?:$|[^t])|authorization|connection.?string|[._]sas\b`)
	value := regexp.MustCompile(`(?i)(?:secret|passw|pwd|token|credential|key|sig)\w*["']?\s*[=:]|://[^/]*:\S*@|bearer\s|private key`)
	extra := RedactionRegex.Get(v)
	given := v.Given()
	for n, text := range given {
		if name.MatchString(n) || value.MatchString(text) || extra != nil && (extra.MatchString(n) || extra.MatchString(text)) {
			given[n] = redacted
		}
	}
	return given
}
