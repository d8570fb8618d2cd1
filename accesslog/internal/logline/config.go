package logline

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/ncruces/go-strftime"
)

// The patterns are compiled on first use, so that they do not slow the start of every program.
var (
	nginxVariable   = lazyPattern(`\$(?:\{(\w+)\}|(\w+))`)
	apacheDirective = lazyPattern(`%%|%[<>]?!?[\d,]*(?:\{([^}]*)\})?[<>]?(\^..|[A-Za-z])`)
	nginxHead       = lazyPattern(`^(?:log_format\s+\S+\s+)?(?:escape=(\w+)\s+)?`)
	// configString matches a quoted string and the white space and comments after it.
	configString = lazyPattern(`(?s)^(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")(?:\s|#[^\n]*)*`)
)

func lazyPattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// compileTemplate takes a format string, alone or as it stands in a server's configuration.
func compileTemplate(pasted string) (*template, error) {
	format, escape, err := unquoteConfig(pasted)
	if err != nil {
		return nil, err
	}
	format = strings.Trim(format, " \t\n")
	t := &template{jsonEscapes: escape == "json" || escape == "" && strings.HasPrefix(format, "{")}
	if nginxVariable().MatchString(format) {
		err = t.addAll(format, nginxVariable(), t.addNginxVariable)
	} else {
		err = t.addAll(format, apacheDirective(), t.addApacheDirective)
	}
	if err = cmp.Or(err, t.check()); err != nil {
		return nil, err
	}
	return t, nil
}

// unquoteConfig removes the directive, the format's name and the quotes, where there are any.
func unquoteConfig(pasted string) (format, escape string, err error) {
	head := nginxHead().FindStringSubmatch(pasted)
	rest, isApache := strings.CutPrefix(pasted[len(head[0]):], "LogFormat")
	rest = strings.TrimSpace(strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace(rest))
	bare := rest

	var parts []string
	for match := configString().FindStringSubmatch(rest); match != nil; match = configString().FindStringSubmatch(rest) {
		parts, rest = append(parts, match[1]+match[2]), rest[len(match[0]):]
	}
	afterEnd, ended := strings.CutPrefix(rest, ";")
	isDirective := head[0] != "" || isApache
	switch {
	case len(parts) > 0 && (isDirective || ended && !strings.ContainsAny(afterEnd, "$%")):
		if !ended && strings.ContainsAny(rest, "$%") {
			return "", "", fmt.Errorf("the quotes do not pair up before %q", rest)
		}
	case isDirective:
		return "", "", errors.New("the directive has no format in quotes; a shell may have removed them")
	case strings.ContainsAny(rest, "$%") || len(parts) == 0 || len(parts) > 1 && bare[0] == '"':
		parts = []string{bare} // Any quotes are the format's own, as in `"$request" $status`.
	}
	unescaper := strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\\`, `\`, `\t`, "\t", `\n`, "\n")
	return unescaper.Replace(strings.Join(parts, "")), head[1], nil
}

// addAll calls add with each match of variable and its groups, and adds the text between them.
func (t *template) addAll(format string, variable *regexp.Regexp, add func(match []string) error) error {
	for {
		at := variable.FindStringIndex(format)
		if at == nil {
			t.addText(format)
			return nil
		}
		t.addText(format[:at[0]])
		if err := add(variable.FindStringSubmatch(format)); err != nil {
			return err
		}
		format = format[at[1]:]
	}
}

const commonTimeSample = "02/Jan/2006:15:04:05 -0700"

func (t *template) addNginxVariable(match []string) error {
	name := match[1] + match[2]
	s := slot{name: "$" + name, field: nginxField(strings.ToLower(name))}
	switch name {
	case "time_local":
		s.sample = commonTimeSample
	case "time_iso8601":
		s.sample = "2006-01-02T15:04:05+07:00"
	}
	return t.addSlot(s)
}

var apacheFields = map[string]field{
	"a": clientField, "h": peerField, "r": requestField, "m": methodField, "U": pathField, "q": queryField,
	"b": sizeField, "B": sizeField, "O": totalSizeField, "V": hostField, "v": serverNameField, "D": microsecondsField,
}

func (t *template) addApacheDirective(match []string) error {
	argument, letter := match[1], match[2]
	s := slot{name: match[0], field: apacheFields[letter]}
	switch {
	case match[0] == "%%":
		t.addText("%")
		return nil
	case letter == "t":
		return t.addApacheTime(s, argument)
	case letter == "s" && strings.Contains(s.name, ">"):
		s.field = statusField
	case letter == "s":
		s.field = firstStatusField
	case letter == "i":
		s.field = headerField(argument)
	case letter == "a" && argument == "c":
		s.field = peerField
	case letter == "T":
		s.field = map[string]field{"": secondsField, "s": secondsField, "ms": millisecondsField, "us": microsecondsField}[argument]
	}
	return t.addSlot(s)
}

// addApacheTime adds %t or %{format}t. Apache's manual builds one time from several of the latter,
// as in [%{%d/%b/%Y %T}t.%{msec_frac}t %{%z}t], so those that follow each other become one slot.
func (t *template) addApacheTime(s slot, format string) error {
	s.field = timeField
	format = strings.TrimPrefix(strings.TrimPrefix(format, "begin:"), "end:")
	var layout string
	switch format {
	case "", "begin", "end":
		t.addText("[")
		s.sample, s.until = commonTimeSample, "]"
		return t.addSlot(s)
	case "sec", "msec", "usec":
		s.field = logTimeField
		return t.addSlot(s)
	case "msec_frac":
		layout = "000"
	case "usec_frac":
		layout = "000000"
	default:
		var err error
		if layout, err = strftime.Layout(format); err != nil {
			return fmt.Errorf("cannot read the time %s: %w", s.name, err)
		}
	}
	sample := func() string { return time.Date(2001, 11, 23, 14, 15, 16, 0, time.UTC).Format(t.timeLayout) }
	if n := len(t.slots); t.timeLayout != "" && t.slots[n-1].field == timeField && len(t.slots[n-1].until) <= 1 {
		last := &t.slots[n-1]
		t.timeLayout += last.until + layout
		last.sample, last.until = sample(), ""
		return nil
	}
	if t.has(timeField) || strings.HasSuffix(format, "_frac") {
		s.field, s.sample = ignored, layout
		return t.addSlot(s)
	}
	t.timeLayout = layout
	s.sample = sample()
	return t.addSlot(s)
}
