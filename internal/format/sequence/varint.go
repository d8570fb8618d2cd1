package sequence

import (
	"errors"
	"math/bits"
)

// Hadoop's varint is one byte for a number from -112 to 127. Otherwise the first byte gives the sign and how many
// bytes follow, and those hold the number, or its complement if it is negative, big-endian.

var errLength = errors.New("a length does not match the data")

// appendLength appends a varint that is not negative.
func appendLength(dst []byte, n int) []byte {
	if n <= 127 {
		return append(dst, byte(n))
	}
	size := (bits.Len(uint(n)) + 7) / 8
	dst = append(dst, byte(-112-size))
	for i := size - 1; i >= 0; i-- {
		dst = append(dst, byte(n>>(8*i)))
	}
	return dst
}

// varintSize returns how many bytes a varint has, given its first.
func varintSize(first byte) int {
	switch n := int(int8(first)); {
	case n >= -112:
		return 1
	case n >= -120:
		return -111 - n
	default:
		return -119 - n
	}
}

// cutVarint returns the varint at the start of data, and what follows it.
func cutVarint(data []byte) (n int64, rest []byte, err error) {
	if len(data) == 0 || len(data) < varintSize(data[0]) {
		return 0, nil, errLength
	}
	first, size := int8(data[0]), varintSize(data[0])
	if size == 1 {
		return int64(first), data[1:], nil
	}
	for _, b := range data[1:size] {
		n = n<<8 | int64(b)
	}
	if first < -120 {
		n = ^n
	}
	return n, data[size:], nil
}
