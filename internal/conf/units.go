package conf

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"
)

// longest stands for any longer duration. Spark's users write huge numbers to mean "never".
const longest = 100 * 365 * 24 * time.Hour

var (
	wholeDuration = regexp.MustCompile(`^([0-9]+)([a-z]*)$`)
	// timeUnits are the suffixes that Spark knows.
	timeUnits = map[string]time.Duration{
		"us": time.Microsecond, "ms": time.Millisecond, "s": time.Second,
		"m": time.Minute, "min": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
	}
)

// duration reads Spark's durations, such as 2min or 1d, and Go's, such as 1m30s. Only 0 needs no unit.
func duration(s string) (time.Duration, error) {
	s = strings.ToLower(s)
	if parts := wholeDuration.FindStringSubmatch(s); parts != nil && timeUnits[parts[2]] != 0 {
		n, _ := strconv.ParseInt(parts[1], 10, 64) // the largest int64, if it is larger
		if unit := timeUnits[parts[2]]; n < int64(longest/unit) {
			return time.Duration(n) * unit, nil
		}
		return longest, nil
	}
	d, err := time.ParseDuration(strings.Replace(s, "min", "m", 1))
	if err != nil || d < 0 {
		return 0, errors.New("want a duration such as 500ms, 30s, 2min or 1d")
	}
	return d, nil
}

func positiveDuration(s string) (time.Duration, error) {
	d, err := duration(s)
	if err == nil && d < time.Millisecond {
		err = errors.New("want at least 1ms")
	}
	return d, err
}

// In Spark, each setting has a unit of its own for a bare number.
var (
	seconds      = withUnit("s", duration)
	milliseconds = withUnit("ms", duration)
)

// withUnit returns a parser that gives a bare number the unit.
func withUnit[T any](unit string, parse func(string) (T, error)) func(string) (T, error) {
	return func(s string) (T, error) {
		if _, err := strconv.ParseUint(s, 10, 64); err == nil {
			s += unit
		}
		return parse(s)
	}
}

func size(least int64) func(string) (int64, error) {
	return func(s string) (int64, error) {
		if strings.HasSuffix(s, "i") { // Kubernetes writes 4Gi
			s += "B"
		}
		n, err := units.RAMInBytes(s)
		if err != nil || n < least {
			return 0, fmt.Errorf("want a size such as 512m or 4g, at least %s", units.BytesSize(float64(least)))
		}
		return n, nil
	}
}

// processMemory reads a bare number as MiB, as Spark does for memory settings.
func processMemory(s string) (int64, error) {
	if _, err := strconv.Atoi(s); err == nil {
		s += "m"
	}
	return size(16 * units.MiB)(s)
}

// sizeLimit reads a size for which 0, and in Spark also -1, means that there is no limit.
func sizeLimit(s string) (int64, error) {
	if s == "-1" {
		return 0, nil
	}
	return size(0)(s)
}

// leastMeantAsBytes is the smallest bare number that would be an absurd size in Spark's unit.
const leastMeantAsBytes = 1 << 16

// declareScaledSize declares a size whose bare numbers are in Spark's unit, KiB or MiB. The first release took
// them as bytes, so a large one still means bytes, and one that both would accept gets a warning.
func declareScaledSize(name, fallback, unit string, least int64, doc string) Setting[int64] {
	unitOf := func(s string) string {
		switch n, err := strconv.ParseFloat(s, 64); {
		case err != nil:
			return ""
		case n >= leastMeantAsBytes:
			return "b"
		}
		return unit
	}
	parse := func(s string) (int64, error) { return size(least)(s + unitOf(s)) }
	return declare(name, fallback, parse, doc).withWarning(func(s string) string {
		if _, err := size(least)(s); err != nil || unitOf(s) == "" {
			return ""
		}
		return fmt.Sprintf("has no unit, and is taken as %s%s; a bare number is %s in Spark, and was bytes in Hibana's first release", s, unitOf(s), unit)
	})
}
