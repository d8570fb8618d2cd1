// Package pb encodes plain structs as the proto2 messages that Hadoop speaks.
//
// Hibana needs a few fields of a few dozen messages. Generated code would bring all of them into
// every program, and panic at start-up beside another Hadoop client that registers the same names.
//
// A field's tag is its number, then options: `pb:"3,zigzag"`. Zero values are sent, since proto2
// tells them from absent ones, unless the field is a pointer or is "optional". Integers are
// varints, or "zigzag" or "fixed". Unknown fields are skipped.
package pb

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
)

// Empty is a message without fields, or one whose fields are of no interest.
type Empty struct{}

// Field is a struct field's tag.
type Field struct {
	Number                  protowire.Number
	Optional, ZigZag, Fixed bool
}

var fieldsByType sync.Map

// Fields returns the tag of each field of a struct type.
func Fields(t reflect.Type) []Field {
	if fields, ok := fieldsByType.Load(t); ok {
		return fields.([]Field)
	}
	var fields []Field
	for field := range t.Fields() {
		words := strings.Split(field.Tag.Get("pb"), ",")
		number, err := strconv.Atoi(words[0])
		if err != nil {
			panic("pb: " + t.String() + "." + field.Name + " has no field number")
		}
		has := func(option string) bool { return slices.Contains(words, option) }
		fields = append(fields, Field{protowire.Number(number), has("optional"), has("zigzag"), has("fixed")})
	}
	fieldsByType.Store(t, fields)
	return fields
}

// IsRepeated reports whether a field of type t holds a list.
func IsRepeated(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8
}

// wireType returns how one value of type t travels.
func (f Field) wireType(t reflect.Type) protowire.Type {
	switch t.Kind() {
	case reflect.String, reflect.Slice, reflect.Struct, reflect.Pointer:
		return protowire.BytesType
	}
	switch {
	case !f.Fixed:
		return protowire.VarintType
	case t.Size() == 4:
		return protowire.Fixed32Type
	default:
		return protowire.Fixed64Type
	}
}
