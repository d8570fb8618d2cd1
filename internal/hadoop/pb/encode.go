package pb

import (
	"reflect"

	"google.golang.org/protobuf/encoding/protowire"
)

// Marshal encodes a struct, or a pointer to one.
func Marshal(message any) []byte {
	return appendFields(nil, reflect.Indirect(reflect.ValueOf(message)))
}

// AppendDelimited appends each message after its length.
func AppendDelimited(b []byte, messages ...any) []byte {
	for _, message := range messages {
		b = protowire.AppendBytes(b, Marshal(message))
	}
	return b
}

func appendFields(b []byte, message reflect.Value) []byte {
	for i, f := range Fields(message.Type()) {
		switch v := message.Field(i); {
		case IsRepeated(v.Type()):
			for j := range v.Len() {
				b = f.appendValue(b, v.Index(j))
			}
		case !v.IsZero() || !f.Optional && v.Kind() != reflect.Pointer:
			b = f.appendValue(b, reflect.Indirect(v))
		}
	}
	return b
}

func (f Field) appendValue(b []byte, v reflect.Value) []byte {
	wire := f.wireType(v.Type())
	b = protowire.AppendTag(b, f.Number, wire)
	var n uint64
	switch v.Kind() {
	case reflect.Struct:
		return protowire.AppendBytes(b, appendFields(nil, v))
	case reflect.String:
		return protowire.AppendString(b, v.String())
	case reflect.Slice:
		return protowire.AppendBytes(b, v.Bytes())
	case reflect.Bool:
		n = protowire.EncodeBool(v.Bool())
	default:
		if n = uint64(v.Int()); f.ZigZag {
			n = protowire.EncodeZigZag(v.Int())
		}
	}
	switch wire {
	case protowire.Fixed32Type:
		return protowire.AppendFixed32(b, uint32(n))
	case protowire.Fixed64Type:
		return protowire.AppendFixed64(b, n)
	default:
		return protowire.AppendVarint(b, n)
	}
}
