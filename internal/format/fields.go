package format

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"
)

var (
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()
)

// field is a part of a record that has a column.
type field struct {
	name    string
	options []string // of its tag
	index   []int    // empty for a record that is not a struct
	typ     reflect.Type
}

func (f field) of(record reflect.Value) reflect.Value {
	for _, i := range f.index {
		record = record.Field(i)
	}
	return record
}

// recordFields returns a struct's fields, or for any other type one field called "value".
func recordFields(t reflect.Type, tagKey string) ([]field, error) {
	if !isGroup(t) {
		return []field{{name: "value", typ: t}}, nil
	}
	return structFields(t, tagKey)
}

// structFields returns the exported fields, with those of an embedded struct in its place.
func structFields(t reflect.Type, tagKey string) ([]field, error) {
	var fields []field
	for f := range t.Fields() {
		tag := strings.Split(f.Tag.Get(tagKey), ",")
		switch {
		case f.Tag.Get(tagKey) == "-":
		case f.Anonymous && tag[0] == "" && isGroup(f.Type):
			inner, _ := structFields(f.Type, tagKey) // it may have none, and a clash shows below
			for _, g := range inner {
				g.index = slices.Concat(f.Index, g.index)
				fields = append(fields, g)
			}
		case f.IsExported():
			if tag[0] == "" {
				tag[0] = f.Name
			}
			fields = append(fields, field{tag[0], tag[1:], f.Index, f.Type})
		}
	}
	if len(fields) == 0 {
		return nil, fmt.Errorf("%v has no exported field", t)
	}
	for i, f := range fields {
		if slices.ContainsFunc(fields[:i], func(g field) bool { return g.name == f.name }) {
			return fields, fmt.Errorf("%v has two fields for the column %q; rename one with a %s tag", t, f.name, tagKey)
		}
	}
	return fields, nil
}

// isGroup reports whether t is a struct that is stored field by field.
func isGroup(t reflect.Type) bool { return t.Kind() == reflect.Struct && !isOptional(t) && !isText(t) }

// isText reports whether t converts itself to and from text.
func isText(t reflect.Type) bool {
	p := reflect.PointerTo(t)
	return p.Implements(reflect.TypeFor[encoding.TextMarshaler]()) || p.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func marshalText(v reflect.Value) ([]byte, error) {
	if !v.CanAddr() {
		copied := reflect.New(v.Type()).Elem()
		copied.Set(v)
		v = copied
	}
	if m, ok := reflect.TypeAssert[encoding.TextMarshaler](v.Addr()); ok {
		return m.MarshalText()
	}
	return nil, fmt.Errorf("%v has no MarshalText method", v.Type())
}

func unmarshalText(v reflect.Value, text []byte) error {
	if u, ok := reflect.TypeAssert[encoding.TextUnmarshaler](v.Addr()); ok {
		return u.UnmarshalText(text)
	}
	return fmt.Errorf("%v has no UnmarshalText method", v.Type())
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// isOptional recognises rdd.Optional, which this package cannot import, and sql.Null.
func isOptional(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(0).IsExported() && t.Field(1).Type.Kind() == reflect.Bool &&
		(strings.HasPrefix(t.Name(), "Optional[") && t.Field(1).Name == "OK" || t.PkgPath() == "database/sql")
}

// nullable returns the type that a pointer or an Optional may hold.
func nullable(t reflect.Type) (reflect.Type, bool) {
	switch {
	case t.Kind() == reflect.Pointer:
		return t.Elem(), true
	case isOptional(t):
		return t.Field(0).Type, true
	}
	return t, false
}

// held returns what a pointer or an Optional holds.
func held(v reflect.Value) (reflect.Value, bool) {
	if v.Kind() == reflect.Pointer {
		return v.Elem(), !v.IsNil()
	}
	return v.Field(0), v.Field(1).Bool()
}

// fill makes an empty pointer or Optional hold a zero value, and returns that value.
func fill(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		return v.Elem()
	}
	v.Field(1).SetBool(true)
	return v.Field(0)
}

// findColumn returns the indexes of the names that equal name, or failing that, those that do
// if case, spaces, underscores, hyphens and dots are ignored.
func findColumn(names []string, name string) []int {
	for _, key := range []func(string) string{strings.TrimSpace, looseName} {
		var found []int
		want := key(name)
		for i, candidate := range names {
			if key(candidate) == want {
				found = append(found, i)
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

func looseName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune("_-.", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
