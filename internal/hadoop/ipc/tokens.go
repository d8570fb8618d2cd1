package ipc

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/hibana-go/hibana/internal/hadoop/pb"
)

// Formats of a token file.
const (
	writableTokens = "HDTS\x00"
	protobufTokens = "HDTS\x01"
)

// EncodeTokens returns a token file, in the format that every release of Hadoop reads.
func EncodeTokens(tokens []Token) []byte {
	file := appendNumber([]byte(writableTokens), len(tokens))
	for _, t := range tokens {
		alias := t.Service
		for _, field := range [][]byte{[]byte(alias), t.Identifier, t.Password, []byte(t.Kind), []byte(t.Service)} {
			file = append(appendNumber(file, len(field)), field...)
		}
	}
	return appendNumber(file, 0) // no secret keys
}

// appendNumber is the reverse of [writableReader.number].
func appendNumber(b []byte, n int) []byte {
	if n < 0x80 {
		return append(b, byte(n))
	}
	digits := bytes.TrimLeft(binary.BigEndian.AppendUint64(nil, uint64(n)), "\x00")
	return append(append(b, byte(0x90-len(digits))), digits...)
}

// ParseTokens reads a token file, such as a NodeManager gives to a container.
func ParseTokens(file []byte) ([]Token, error) {
	var tokens []Token
	if rest, ok := bytes.CutPrefix(file, []byte(protobufTokens)); ok {
		var all credentials
		_, err := pb.CutDelimited(rest, &all)
		for _, entry := range all.Tokens {
			tokens = append(tokens, entry.Token)
		}
		return tokens, err
	}
	rest, ok := bytes.CutPrefix(file, []byte(writableTokens))
	if !ok {
		return nil, errors.New("not a Hadoop token file")
	}
	r := writableReader{rest: rest}
	for n := r.number(); n > 0 && !r.damaged; n-- {
		r.bytes() // the alias
		tokens = append(tokens, Token{r.bytes(), r.bytes(), string(r.bytes()), string(r.bytes())})
	}
	if r.damaged {
		return nil, errors.New("the Hadoop token file is damaged")
	}
	return tokens, nil
}

type writableReader struct {
	rest    []byte
	damaged bool
}

func (r *writableReader) take(n int64) []byte {
	if n < 0 || n > int64(len(r.rest)) {
		r.damaged = true
		return nil
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

// number reads a non-negative number in Hadoop's encoding: one byte below 128, or a byte from
// 0x8F down that announces one or more big-endian bytes.
func (r *writableReader) number() int64 {
	digits := r.take(1)
	if len(digits) == 1 && digits[0] >= 0x80 {
		size := 0x90 - int64(digits[0])
		r.damaged = r.damaged || size < 1 || size > 8
		digits = r.take(size)
	}
	var n int64
	for _, digit := range digits {
		n = n<<8 | int64(digit)
	}
	return n
}

func (r *writableReader) bytes() []byte { return r.take(r.number()) }
