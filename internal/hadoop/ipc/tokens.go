package ipc

import (
	"bytes"
	"errors"

	"github.com/hibana-go/hibana/internal/hadoop/pb"
)

// Formats of a token file.
const (
	writableTokens = "HDTS\x00"
	protobufTokens = "HDTS\x01"
)

// NoTokens is a token file that holds no tokens and no secrets.
const NoTokens = writableTokens + "\x00\x00"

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
	for n := r.count(); n > 0 && !r.damaged; n-- {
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

func (r *writableReader) take(n int) []byte {
	if n < 0 || n > len(r.rest) {
		r.damaged = true
		return nil
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

// count reads a non-negative number in Hadoop's encoding: one byte below 128, or a byte from
// 0x8F down that announces one or more big-endian bytes.
func (r *writableReader) count() int {
	digits := r.take(1)
	if len(digits) == 1 && digits[0] >= 0x80 {
		size := 0x90 - int(digits[0])
		r.damaged = r.damaged || size < 1 || size > 3
		digits = r.take(size)
	}
	n := 0
	for _, digit := range digits {
		n = n<<8 | int(digit)
	}
	return n
}

func (r *writableReader) bytes() []byte { return r.take(r.count()) }
