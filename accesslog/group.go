package accesslog

import "strings"

// grouped drops an endpoint's query string, and puts ":id" in place of each segment that is an
// identifier. A segment keeps its extension, so /images/17.png becomes /images/:id.png.
func grouped(endpoint string) string {
	if query := strings.IndexByte(endpoint, '?'); query > 0 {
		endpoint = endpoint[:query]
	}
	var out []byte
	copied, start := 0, 0
	for segment := range strings.SplitSeq(endpoint, "/") {
		name, extension, _ := strings.Cut(segment, ".")
		isVersion := extension != "" && isDigit(extension[0]) && strings.Trim(extension, "0123456789.") == ""
		if start > 0 && isIdentifier(name) && !isVersion {
			out = append(append(out, endpoint[copied:start]...), ":id"...)
			copied = start + len(name)
		}
		start += len(segment) + 1
	}
	if out == nil {
		return endpoint
	}
	return string(append(out, endpoint[copied:]...))
}

// isIdentifier reports whether s is a number, or else hexadecimal and too long to be a word, as
// UUIDs and hashes are.
func isIdentifier(s string) bool {
	const shortestHash = 8
	var digits, letters, dashes int
	for _, c := range []byte(s) {
		switch {
		case isDigit(c):
			digits++
		case (c|0x20)-'a' < 6:
			letters++
		case c == '-':
			dashes++
		default:
			return false
		}
	}
	if dashes > 0 {
		return dashes == 4 && len(s) == len("123e4567-e89b-12d3-a456-426614174000")
	}
	return digits > 0 && (letters == 0 || len(s) >= shortestHash)
}

func isDigit(c byte) bool { return c-'0' < 10 }
