package logline

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A jsonScanner walks JSON without copying it. It takes what servers really write and a JSON library
// refuses: nginx passes on bytes that are not UTF-8, and escapes a quote as \x22 unless told otherwise.
type jsonScanner struct {
	text string
	at   int
}

// peek returns the next byte that is not white space, or 0 at the end.
func (s *jsonScanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c > ' ' {
			return c
		}
	}
	return 0
}

// accept consumes c if it comes next.
func (s *jsonScanner) accept(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}

// rawString consumes the string at whose opening quote s stands, and returns it with its escapes.
func (s *jsonScanner) rawString() (string, bool) {
	text := s.text[s.at+1:]
	for end := 0; ; end++ {
		quote := strings.IndexByte(text[end:], '"')
		if quote < 0 {
			return "", false
		}
		if end += quote; !endsInEscape(text[:end]) {
			s.at += end + 2
			return text[:end], true
		}
	}
}

// key consumes a member's name and its colon.
func (s *jsonScanner) key() (string, bool) {
	if s.peek() != '"' {
		return "", false
	}
	name, ok := s.rawString()
	return name, ok && s.accept(':')
}

// scalar consumes a value and returns its text. That of an array is its first element's, as
// Caddy logs headers in arrays. That of null and of an object is empty.
func (s *jsonScanner) scalar() (string, bool) {
	switch s.peek() {
	case '"':
		raw, ok := s.rawString()
		return unescape(raw), ok
	case '[':
		var first string
		if inside := *s; inside.accept('[') && inside.peek() == '"' {
			first, _ = inside.scalar()
		}
		return first, s.skip()
	case '{':
		return "", s.skip()
	}
	start := s.at
	for s.at < len(s.text) && s.text[s.at] != ',' && s.text[s.at] != '}' && s.text[s.at] > ' ' {
		s.at++
	}
	if word := s.text[start:s.at]; word != "null" {
		return word, true // It is empty where nginx had no value for an unquoted variable.
	}
	return "", true
}

// skip consumes a value.
func (s *jsonScanner) skip() bool {
	switch s.peek() {
	case '"':
		_, ok := s.rawString()
		return ok
	case '{', '[':
		return s.skipNested()
	}
	_, ok := s.scalar()
	return ok
}

func (s *jsonScanner) skipNested() bool {
	for depth := 0; s.at < len(s.text); {
		switch s.text[s.at] {
		case '"':
			if _, ok := s.rawString(); !ok {
				return false
			}
			continue
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		s.at++
		if depth == 0 {
			return true
		}
	}
	return false
}

// unescape decodes the escapes of a JSON string. Those that JSON does not have stay as logged.
func unescape(s string) string {
	at := strings.IndexByte(s, '\\')
	if at < 0 {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for ; at >= 0 && at+1 < len(s); at = strings.IndexByte(s, '\\') {
		out.WriteString(s[:at])
		s = s[at:]
		length := 2
		if i := strings.IndexByte(`"\/bfnrt`, s[1]); i >= 0 {
			out.WriteByte("\"\\/\b\f\n\r\t"[i])
		} else if r, ok := escapedUnit(s); ok {
			length = 6
			if low, ok := escapedUnit(s[length:]); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
				r, length = utf16.DecodeRune(r, low), 12
			}
			out.WriteRune(r)
		} else {
			out.WriteString(s[:length])
		}
		s = s[length:]
	}
	out.WriteString(s)
	return out.String()
}

// escapedUnit reads an escape such as \u00e9 at the start of s.
func escapedUnit(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(unit), err == nil
}
