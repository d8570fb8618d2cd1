package hadoop

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	// A rule is DEFAULT, or RULE:[PARTS:FORMAT](FILTER)s/FROM/TO/g/L with all after the brackets optional.
	nameRule      = regexp.MustCompile(`DEFAULT|RULE:\[(\d+):([^\]]*)\](?:\(([^)]*)\))?(?:s/([^/]*)/([^/]*)/(g)?)?/?(L)?`)
	namePart      = regexp.MustCompile(`\$\d`)
	nameSeparator = regexp.MustCompile(`[/@]`)
)

// shortName returns the name by which Hadoop knows a Kerberos principal, according to the rules of
// hadoop.security.auth_to_local. If none applies, it is the principal's first part: the daemons have the last word.
func shortName(principal, defaultRealm, rules string) string {
	name, realm, hasRealm := strings.Cut(principal, "@")
	parts := append([]string{realm}, strings.Split(name, "/")...) // as the rules number them
	if !hasRealm {
		return parts[1]
	}
	for _, rule := range nameRule.FindAllStringSubmatch(rules, -1) {
		if rule[0] == "DEFAULT" && realm == defaultRealm {
			break
		}
		if short, ok := applyRule(rule, parts); ok && !nameSeparator.MatchString(short) {
			return short
		}
	}
	return parts[1]
}

// applyRule takes the submatches of nameRule. A rule whose expressions only Java understands does not apply.
func applyRule(rule, parts []string) (string, bool) {
	count, format, filter, from, to, everywhere, lower := rule[1], rule[2], rule[3], rule[4], rule[5], rule[6] != "", rule[7] != ""
	if count != strconv.Itoa(len(parts)-1) {
		return "", false
	}
	name := namePart.ReplaceAllStringFunc(format, func(reference string) string {
		if i := int(reference[1] - '0'); i < len(parts) {
			return parts[i]
		}
		return ""
	})
	if matches, _ := regexp.MatchString("^(?:"+filter+")$", name); filter != "" && !matches {
		return "", false
	}
	pattern, err := regexp.Compile(from)
	if err != nil {
		return "", false
	}
	// To Go, $1x would be a group named "1x".
	to = namePart.ReplaceAllStringFunc(to, func(reference string) string { return "${" + reference[1:] + "}" })
	if at := pattern.FindStringSubmatchIndex(name); everywhere {
		name = pattern.ReplaceAllString(name, to)
	} else if at != nil {
		name = name[:at[0]] + string(pattern.ExpandString(nil, to, name, at)) + name[at[1]:]
	}
	if lower {
		name = strings.ToLower(name)
	}
	return name, true
}
