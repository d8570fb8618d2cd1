package format

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// TagKey is the key of one format's struct tags.
type TagKey string

// The keys of the formats that have columns.
const (
	CSVTag     TagKey = "csv"
	JSONTag    TagKey = "json"
	ParquetTag TagKey = "parquet"
)

// Tag holds the options that follow the name in a field's tag. An option that means nothing for the format
// or for the field's type is left out; [WarnOfType] reports it. The options of a slice, a map or a pointer are for
// the values that it holds, except for Required and JSON.
type Tag struct {
	// Required makes a missing column, key or value an error, even for a field that could do without.
	Required bool
	// Epoch says that a time is stored as a number of these units since 1970: unix, unixmilli or unixmicro.
	Epoch time.Duration
	// Layout says that a time is stored as text in this layout for [time.Parse].
	Layout string

	// The rest are for Parquet only.

	// Date says that a time is stored as a day.
	Date bool
	// Timestamp is the unit of timestamp(millisecond), timestamp(microsecond) or timestamp(nanosecond).
	Timestamp time.Duration
	// Decimal is set by decimal(scale:precision).
	Decimal Decimal
	// JSON says that the field is stored as JSON text.
	JSON bool

	ignored []string // each option that was left out, and why
}

// Ignored returns each option that was left out, and why.
func (tag *Tag) Ignored() []string { return tag.ignored }

// Decimal describes numbers of Precision digits, Scale of them after the point. The zero value is no decimal.
type Decimal struct{ Scale, Precision int }

// maxPrecision is the most digits that Spark and DuckDB read.
const maxPrecision = 38

var (
	epochUnits     = map[string]time.Duration{"unix": time.Second, "unixmilli": time.Millisecond, "unixmicro": time.Microsecond}
	timestampUnits = map[string]time.Duration{
		"timestamp": time.Microsecond, "timestamp(millisecond)": time.Millisecond,
		"timestamp(microsecond)": time.Microsecond, "timestamp(nanosecond)": time.Nanosecond,
	}
	// libraryOptions belong to encoding/json/v2.
	libraryOptions = []string{"omitempty", "omitzero", "string", "case", "format", "embed"}
)

// ParseTag returns the name in a field's tag, which may be empty, and its options.
func ParseTag(f reflect.StructField, key TagKey) (name string, tag Tag) {
	parts := splitTag(f.Tag.Get(string(key)), key)
	for i := 1; i < len(parts); i++ {
		option := parts[i]
		// A layout may hold commas, as "Jan 2, 2006" does. No part of one starts with a small letter, but every option does.
		for strings.HasPrefix(option, "layout=") && i+1 < len(parts) && !startsLikeOption(parts[i+1]) {
			i++
			option += "," + parts[i]
		}
		if fault := tag.set(option, key, innermost(f.Type)); fault != "" {
			tag.ignored = append(tag.ignored, fmt.Sprintf("%q is ignored: %s", option, fault))
		}
	}
	return parts[0], tag
}

// quotedName matches a name that is in single quotes because it has a comma. A quote within it is doubled.
var quotedName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^'((?:[^',]|'')*,(?:[^']|'')*)'(,|$)`) })

// splitTag cuts a tag at its commas. JSON's tags follow encoding/json/v2, which has no quoted names.
func splitTag(text string, key TagKey) []string {
	var match []string
	if strings.HasPrefix(text, "'") && key != JSONTag {
		match = quotedName().FindStringSubmatch(text)
	}
	if match == nil {
		return strings.Split(text, ",")
	}
	return append([]string{strings.ReplaceAll(match[1], "''", "'")}, strings.Split(text[len(match[0]):], ",")...)
}

func startsLikeOption(s string) bool { return s != "" && 'a' <= s[0] && s[0] <= 'z' }

// set applies an option to a field whose values have the type t, or says why it cannot.
func (tag *Tag) set(option string, key TagKey, t reflect.Type) (fault string) {
	layout, isLayout := strings.CutPrefix(option, "layout=")
	word, _, _ := strings.Cut(option, ":")
	isParquet := key == ParquetTag
	switch {
	case option == "" || key == JSONTag && slices.Contains(libraryOptions, word):
	case option == "required":
		tag.Required = true
	case isParquet && option == "json":
		tag.JSON = true
	case isParquet && strings.HasPrefix(option, "decimal"):
		return tag.setDecimal(option, t)
	case !isLayout && epochUnits[option] == 0 && (!isParquet || option != "date" && timestampUnits[option] == 0):
		return "the options are " + key.options()
	case t != TimeType:
		return "it is for a time.Time"
	case isLayout:
		if err := CheckLayout(layout); err != nil {
			return err.Error()
		}
		tag.Layout = layout
	case option == "date":
		tag.Date = true
	case epochUnits[option] != 0:
		tag.Epoch = epochUnits[option]
	default:
		tag.Timestamp = timestampUnits[option]
	}
	return ""
}

func (tag *Tag) setDecimal(option string, t reflect.Type) (fault string) {
	const spelling = "decimal(%d:%d)"
	var d Decimal
	_, err := fmt.Sscanf(option, spelling, &d.Scale, &d.Precision)
	switch zero := reflect.Zero(t); {
	case err != nil || fmt.Sprintf(spelling, d.Scale, d.Precision) != option || d.Scale < 0 || d.Precision < max(d.Scale, 1) || d.Precision > maxPrecision:
		return fmt.Sprintf("write decimal(scale:precision), such as decimal(2:18), with a precision from the scale up to %d", maxPrecision)
	case t == TimeType || !zero.CanInt() && !zero.CanUint() && !zero.CanFloat() && t.Kind() != reflect.String && !IsText(t):
		return "it is for a number, a string or a type with MarshalText"
	}
	tag.Decimal = d
	return ""
}

func (key TagKey) options() string {
	const common = "required, unix, unixmilli, unixmicro, layout=…"
	switch key {
	case ParquetTag:
		return common + ", date, timestamp(unit), decimal(scale:precision) and json"
	case JSONTag:
		return common + ", and those of encoding/json/v2"
	}
	return common
}

// innermost returns the type of the values that t holds, within any pointers, Optionals and collections.
func innermost(t reflect.Type) reflect.Type {
	for seen := []reflect.Type{}; !slices.Contains(seen, t); {
		seen = append(seen, t)
		inner, isNullable := Nullable(t)
		switch kind := t.Kind(); {
		case isNullable:
			t = inner
		case !IsText(t) && (kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map) && t.Elem().Kind() != reflect.Uint8:
			t = t.Elem()
		}
	}
	return t
}
