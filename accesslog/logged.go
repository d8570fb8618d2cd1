package accesslog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// This file makes text from a log fit to show.

// printable writes invalid UTF-8 and whatever does not print as Go escapes. Quotes and backslashes stay as logged.
func printable(s string) string {
	quoted := strconv.QuoteToGraphic(s)
	return keepQuotes.Replace(quoted[1 : len(quoted)-1])
}

var keepQuotes = strings.NewReplacer(`\\`, `\`, `\"`, `"`)

const excerptBytes = 200

// excerpt shortens s between characters.
func excerpt(s string) string {
	if len(s) <= excerptBytes {
		return s
	}
	return s[:runeStart(s, excerptBytes)] + "…"
}

// runeStart returns the start of the character that holds the byte at i, or len(s) if i is past the end.
func runeStart(s string, i int) int {
	if i >= len(s) {
		return len(s)
	}
	for start := i; start >= 0 && start > i-utf8.UTFMax; start-- {
		if utf8.RuneStart(s[start]) {
			return start
		}
	}
	return i
}

// labels returns printable excerpts of names. Where long names start alike, their labels go on with
// the text around each place at which they part, so that different names look different.
func labels(names []string) []string {
	long := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return len(name) <= excerptBytes })
	slices.Sort(long)
	long = slices.Compact(long)
	shared := make([]int, len(long)) // how many bytes each has in common with the one before
	for i := 1; i < len(long); i++ {
		for shared[i] < min(len(long[i-1]), len(long[i])) && long[i-1][shared[i]] == long[i][shared[i]] {
			shared[i]++
		}
	}
	return convert(names, func(name string) string {
		i, isLong := slices.BinarySearch(long, name)
		if !isLong {
			return printable(name)
		}
		var forks []int
		for _, direction := range []int{-1, 1} {
			common := len(name) + 1
			for j := i + max(direction, 0); j > 0 && j < len(long) && shared[j] > excerptBytes-utf8.UTFMax; j += direction {
				if shared[j] < common {
					common = shared[j]
					forks = append(forks, common)
				}
			}
		}
		slices.Sort(forks)
		return printable(excerptAround(name, forks))
	})
}

// excerptAround returns the start of s, and the text around each of the ascending offsets.
func excerptAround(s string, offsets []int) string {
	const before, after = 16, 32
	shown := runeStart(s, excerptBytes)
	out := s[:shown]
	for _, at := range offsets {
		from, to := max(runeStart(s, at-before), shown), max(runeStart(s, at+after), shown)
		if from > shown {
			out += "…"
		}
		out, shown = out+s[from:to], to
	}
	if shown < len(s) {
		out += "…"
	}
	return out
}

// logged is text from a log. Package json would let DEL and the C1 controls through to a terminal,
// and turn all bytes that are not UTF-8 into the same character.
type logged string

func (l logged) MarshalJSON() ([]byte, error) {
	out := []byte{'"'}
	for s := string(l); s != ""; {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			out = fmt.Appendf(out, `\\x%02x`, s[0]) // as Apache itself logs such a byte
		case strings.ContainsRune(`"\`, r):
			out = append(out, '\\', s[0])
		case strconv.IsGraphic(r):
			out = append(out, s[:size]...)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		}
		s = s[size:]
	}
	return append(out, '"'), nil
}
