package conf

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Info describes a setting to people. An empty Default means that Doc says how it is derived.
type Info struct {
	Name, Default, Doc string
	// read returns what a value means.
	read func(string) (any, error)
	// warning, if it is not nil, says what is doubtful about a valid value, or returns "".
	warning func(string) string
}

// Setting is a declared setting whose values have type T.
type Setting[T any] struct {
	Info
	parse func(string) (T, error)
}

var declared = map[string]Info{}

// All returns every setting, sorted by name.
func All() []Info {
	return slices.SortedFunc(maps.Values(declared), func(a, b Info) int { return strings.Compare(a.Name, b.Name) })
}

func declare[T any](name, fallback string, parse func(string) (T, error), doc string) Setting[T] {
	info := Info{Name: name, Default: fallback, Doc: doc, read: func(s string) (any, error) { return parse(s) }}
	declared[name] = info
	return Setting[T]{info, parse}
}

func (s Setting[T]) withWarning(warning func(value string) string) Setting[T] {
	s.warning = warning
	declared[s.Name] = s.Info
	return s
}

// Get returns the value given in v, else the default, else the zero value.
func (s Setting[T]) Get(v Values) T {
	var value T
	if given, ok := v.Lookup(s.Name); ok {
		value, _ = s.parse(given) // Parse has checked it
	}
	return value
}

// IsSet reports whether the user gave a value.
func (s Setting[T]) IsSet(v Values) bool {
	_, ok := v.given[s.Name]
	return ok
}

func text(s string) (string, error) { return s, nil }

func boolean(s string) (bool, error) {
	b, err := strconv.ParseBool(s)
	if err != nil {
		return false, errors.New("want true or false")
	}
	return b, nil
}

func atLeast(least int) func(string) (int, error) {
	return func(s string) (int, error) {
		n, err := strconv.Atoi(s)
		if err != nil || n < least {
			return 0, fmt.Errorf("want a whole number of at least %d", least)
		}
		return n, nil
	}
}

func between(least, most float64) func(string) (float64, error) {
	return func(s string) (float64, error) {
		if f, err := strconv.ParseFloat(s, 64); err == nil && f >= least && f <= most {
			return f, nil
		}
		return 0, fmt.Errorf("want a number from %g to %g", least, most)
	}
}

func oneOf(choices ...string) func(string) (string, error) {
	return func(s string) (string, error) {
		if i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, s) }); i >= 0 {
			return choices[i], nil
		}
		return "", fmt.Errorf("want one of %s", strings.Join(choices, ", "))
	}
}
