package pb

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"reflect"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// MaxSize is the largest message that is read, as in Hadoop's own client.
const MaxSize = 128 << 20

// Unmarshal decodes b into the struct that message points at.
func Unmarshal(b []byte, message any) error {
	v := reflect.ValueOf(message).Elem()
	v.SetZero()
	return decodeFields(b, v)
}

// CutDelimited decodes a message that follows its length, and returns the rest of b.
func CutDelimited(b []byte, message any) ([]byte, error) {
	body, n := protowire.ConsumeBytes(b)
	if n < 0 {
		return nil, protowire.ParseError(n)
	}
	return b[n:], Unmarshal(body, message)
}

// ReadDelimited reads a message that follows its length.
func ReadDelimited(r *bufio.Reader, message any) error {
	size, err := binary.ReadUvarint(r)
	if err != nil {
		return err
	}
	if size > MaxSize {
		return fmt.Errorf("a message of %d bytes is too large", size)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(r, body); err != nil {
		return err
	}
	return Unmarshal(body, message)
}

func decodeFields(b []byte, message reflect.Value) error {
	fields := Fields(message.Type())
	for len(b) > 0 {
		number, wire, n := protowire.ConsumeField(b)
		if n < 0 {
			return fmt.Errorf("decoding %s: %w", message.Type(), protowire.ParseError(n))
		}
		_, _, tagSize := protowire.ConsumeTag(b)
		if i := slices.IndexFunc(fields, func(f Field) bool { return f.Number == number }); i >= 0 {
			if err := fields[i].decode(b[tagSize:n], wire, message.Field(i)); err != nil {
				return err
			}
		}
		b = b[n:]
	}
	return nil
}

// decode stores one value, which protowire has found to be whole, in v.
func (f Field) decode(b []byte, wire protowire.Type, v reflect.Value) error {
	if IsRepeated(v.Type()) {
		v.Grow(1)
		v.SetLen(v.Len() + 1)
		v = v.Index(v.Len() - 1)
	}
	if wire != f.wireType(v.Type()) {
		return fmt.Errorf("field %d has wire type %d, which does not fit %s", f.Number, wire, v.Type())
	}
	var n uint64
	switch wire {
	case protowire.BytesType:
		b, _ = protowire.ConsumeBytes(b)
	case protowire.Fixed32Type:
		n = uint64(binary.LittleEndian.Uint32(b))
	case protowire.Fixed64Type:
		n = binary.LittleEndian.Uint64(b)
	default:
		if n, _ = protowire.ConsumeVarint(b); f.ZigZag {
			n = uint64(protowire.DecodeZigZag(n))
		}
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return decodeFields(b, v.Elem())
	case reflect.Struct:
		return decodeFields(b, v)
	case reflect.String:
		v.SetString(string(b))
	case reflect.Slice:
		v.SetBytes(bytes.Clone(b))
	case reflect.Bool:
		v.SetBool(n != 0)
	default:
		v.SetInt(int64(n))
	}
	return nil
}
