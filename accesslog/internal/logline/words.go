package logline

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// words is the part of a line that is yet to be read. Its methods consume one field each.
type words string

// next returns the text up to the next space.
func (w *words) next() string {
	s := trimLeftSpaces(string(*w))
	end := strings.IndexByte(s, ' ')
	if end < 0 {
		end = len(s)
	}
	*w = words(s[end:])
	return s[:end]
}

func (w *words) skip(n int) {
	for range n {
		w.next()
	}
}

// quoted returns the text between double quotes, if the next field starts with one. Not all servers
// escape quotes, so only one that ends a word closes the field. Without that, the line's end does.
func (w *words) quoted() (text string, ok bool) {
	s := trimLeftSpaces(string(*w))
	if s == "" || s[0] != '"' {
		return "", false
	}
	s = s[1:]
	for end := 0; ; end++ {
		quote := strings.IndexByte(s[end:], '"')
		if quote < 0 {
			*w = ""
			return s, true
		}
		end += quote
		if end+1 == len(s) || s[end+1] <= ' ' && !endsInEscape(s[:end]) {
			*w = words(s[end+1:])
			return s[:end], true
		}
	}
}

// enclosed returns the text between two brackets, if the next field starts with the first.
func (w *words) enclosed(open, closing byte) (text string, ok bool) {
	s := trimLeftSpaces(string(*w))
	if s == "" || s[0] != open {
		return "", false
	}
	end := strings.IndexByte(s, closing)
	if end < 0 {
		return "", false
	}
	*w = words(s[end+1:])
	return s[1:end], true
}

// present returns "" for the dash that servers log in place of a missing value.
func present(s string) string {
	if s == "-" {
		return ""
	}
	return s
}

func isDigit(c byte) bool { return c-'0' < 10 }

func countDigits(s string) int {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}

func isNumber(s string) bool { return s != "" && countDigits(s) == len(s) }

// parseStatus also takes the 0 that proxies log when they sent no response.
func parseStatus(s string) (status int, ok bool) {
	if len(s) != 3 || !isNumber(s) {
		return 0, s == "0"
	}
	return int(s[0]-'0')*100 + int(s[1]-'0')*10 + int(s[2]-'0'), true
}

func parseSize(s string) (size int64, ok bool) {
	if !isNumber(s) {
		return 0, s == "-"
	}
	size, err := strconv.ParseInt(s, 10, 64)
	return size, err == nil
}

// parseDuration reads a number of units. It reports false for anything else, such as the -1 and
// the dash that stand for a time that was not measured.
func parseDuration(s string, unit time.Duration) (time.Duration, bool) {
	if s == "" || !isDigit(s[0]) {
		return 0, false
	}
	n, err := strconv.ParseFloat(s, 64)
	if n *= float64(unit); err != nil || n >= math.MaxInt64 {
		return 0, false
	}
	return time.Duration(math.Round(n)), true
}

// trimPadding drops what may precede a record: the NULs that rotation by truncating leaves,
// indentation, and the byte order mark of a file that was appended to another.
func trimPadding(line string) string {
	if line != "" && line[0] > ' ' && line[0] < 0x80 {
		return line
	}
	return strings.TrimLeft(line, "\x00 \t\ufeff")
}

// These two are strings.TrimLeft and TrimRight for spaces, in a form that the compiler inlines.

func trimLeftSpaces(s string) string {
	for s != "" && s[0] == ' ' {
		s = s[1:]
	}
	return s
}

func trimRightSpaces(s string) string {
	for s != "" && s[len(s)-1] == ' ' {
		s = s[:len(s)-1]
	}
	return s
}
