package sequence

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
)

const writablePackage = "org.apache.hadoop.io."

// A family is the Writables and Go types that convert to one another.
type family int

const (
	nothing family = iota
	text
	integer
	float
	boolean
)

// writable is one of Hadoop's classes of keys and values.
type writable struct {
	class  string
	family family
	// goType is what an error suggests reading it as.
	goType string
	// size is that of every encoded value, or 0 if it varies.
	size int
	// decode stores a value in a variable of the family.
	decode func(data []byte, into reflect.Value) error
	// encode is nil for a class that is only read.
	encode func(dst []byte, v reflect.Value) []byte
}

var (
	be = binary.BigEndian

	nullWritable = &writable{
		class: "NullWritable", family: nothing, goType: "struct{}",
		decode: func([]byte, reflect.Value) error { return nil },
		encode: func(dst []byte, _ reflect.Value) []byte { return dst },
	}
	textWritable = &writable{
		class: "Text", family: text, goType: "string",
		decode: func(data []byte, into reflect.Value) error {
			if n, rest, err := cutVarint(data); err == nil && n == int64(len(rest)) {
				return setText(into, rest)
			}
			return errLength
		},
		encode: func(dst []byte, v reflect.Value) []byte { return append(appendLength(dst, v.Len()), v.String()...) },
	}
	bytesWritable = &writable{
		class: "BytesWritable", family: text, goType: "[]byte or string",
		decode: func(data []byte, into reflect.Value) error {
			if len(data) < 4 || int64(be.Uint32(data)) != int64(len(data)-4) {
				return errLength
			}
			return setText(into, data[4:])
		},
		encode: func(dst []byte, v reflect.Value) []byte {
			return append(be.AppendUint32(dst, uint32(v.Len())), v.Bytes()...)
		},
	}
	intWritable = &writable{
		class: "IntWritable", family: integer, goType: "int32", size: 4,
		decode: func(data []byte, into reflect.Value) error { return setInteger(into, int64(int32(be.Uint32(data)))) },
		encode: func(dst []byte, v reflect.Value) []byte { return be.AppendUint32(dst, uint32(v.Int())) },
	}
	longWritable = &writable{
		class: "LongWritable", family: integer, goType: "int64", size: 8,
		decode: func(data []byte, into reflect.Value) error { return setInteger(into, int64(be.Uint64(data))) },
		encode: func(dst []byte, v reflect.Value) []byte { return be.AppendUint64(dst, uint64(v.Int())) },
	}
	floatWritable = &writable{
		class: "FloatWritable", family: float, goType: "float32", size: 4,
		decode: func(data []byte, into reflect.Value) error {
			return setFloat(into, float64(math.Float32frombits(be.Uint32(data))))
		},
		encode: func(dst []byte, v reflect.Value) []byte {
			return be.AppendUint32(dst, math.Float32bits(float32(v.Float())))
		},
	}
	doubleWritable = &writable{
		class: "DoubleWritable", family: float, goType: "float64", size: 8,
		decode: func(data []byte, into reflect.Value) error {
			return setFloat(into, math.Float64frombits(be.Uint64(data)))
		},
		encode: func(dst []byte, v reflect.Value) []byte { return be.AppendUint64(dst, math.Float64bits(v.Float())) },
	}
	booleanWritable = &writable{
		class: "BooleanWritable", family: boolean, goType: "bool", size: 1,
		decode: func(data []byte, into reflect.Value) error {
			into.SetBool(data[0] != 0)
			return nil
		},
		encode: func(dst []byte, v reflect.Value) []byte { return appendBool(dst, v.Bool()) },
	}

	writables = []*writable{
		nullWritable, textWritable, bytesWritable, intWritable, longWritable, floatWritable, doubleWritable, booleanWritable,
		{class: "VIntWritable", family: integer, goType: "int32", decode: decodeVarint},
		{class: "VLongWritable", family: integer, goType: "int64", decode: decodeVarint},
	}
)

// writableFor returns the class as which a type is written, or nil if there is none.
func writableFor(t reflect.Type) *writable {
	switch t.Kind() {
	case reflect.String:
		return textWritable
	case reflect.Slice, reflect.Array:
		if t.Elem() == reflect.TypeFor[byte]() {
			return bytesWritable
		}
	case reflect.Int8, reflect.Int16, reflect.Int32:
		return intWritable
	case reflect.Int, reflect.Int64:
		return longWritable
	case reflect.Float32:
		return floatWritable
	case reflect.Float64:
		return doubleWritable
	case reflect.Bool:
		return booleanWritable
	case reflect.Struct:
		if t.NumField() == 0 {
			return nullWritable
		}
	}
	return nil
}

// readerOf returns how the keys or values of a class, as role says, are read as a type. struct{} passes over any class.
func readerOf(role, class string, t reflect.Type) (*writable, error) {
	wanted := writableFor(t)
	if wanted == nullWritable {
		return wanted, nil
	}
	for _, w := range writables {
		if class != writablePackage+w.class {
			continue
		}
		if w.family != wanted.family {
			return nil, fmt.Errorf("its %s are %s, which cannot be read as %v; use %s", role, w.class, t, w.goType)
		}
		return w, nil
	}
	return nil, fmt.Errorf("its %s have the class %q, which only Java can read; use struct{} to pass over them", role, class)
}

func (w *writable) read(data []byte, into reflect.Value) error {
	if w.size > 0 && len(data) != w.size {
		return errLength
	}
	return w.decode(data, into)
}

func decodeVarint(data []byte, into reflect.Value) error {
	if n, rest, err := cutVarint(data); err == nil && len(rest) == 0 {
		return setInteger(into, n)
	}
	return errLength
}

func setText(into reflect.Value, data []byte) error {
	switch {
	case into.Kind() == reflect.String:
		into.SetString(string(data))
	case into.Kind() == reflect.Slice:
		into.SetBytes(bytes.Clone(data))
	case into.Len() == len(data):
		copy(into.Bytes(), data)
	default:
		return fmt.Errorf("%d bytes cannot be read as %v", len(data), into.Type())
	}
	return nil
}

func setInteger(into reflect.Value, n int64) error {
	if into.OverflowInt(n) {
		return fmt.Errorf("%d does not fit %v", n, into.Type())
	}
	into.SetInt(n)
	return nil
}

func setFloat(into reflect.Value, f float64) error {
	if into.OverflowFloat(f) {
		return fmt.Errorf("%g does not fit %v", f, into.Type())
	}
	into.SetFloat(f)
	return nil
}

func appendBool(dst []byte, b bool) []byte {
	if b {
		return append(dst, 1)
	}
	return append(dst, 0)
}
