package accesslog

import (
	"net/netip"
	"strings"
)

// parseOrigin reads the client and the time, and returns what follows the request's opening quote.
func (r *Record) parseOrigin(line string) (rest string, f fault) {
	const anonymous, timeLength = " - - [", commonTimeLength

	// Nearly every line has this shape, in which all offsets follow from the client's length.
	if end := strings.IndexByte(line, ' '); end > 0 && len(line) >= end+len(anonymous)+timeLength+3 {
		client, after := line[:end], line[end+len(anonymous):]
		if line[end:end+len(anonymous)] == anonymous && after[timeLength:timeLength+3] == `] "` &&
			after[2] == '/' && after[6] == '/' && after[11] == ':' && after[17] == ':' && after[20] == ' ' &&
			isDigit(after[0]) && isDigit(after[timeLength-1]) && strings.IndexByte(client, ',') < 0 {
			r.Client, r.Timestamp = client, after[:timeLength]
			return after[timeLength+3:], noFault
		}
	}

	before, rest, found := strings.Cut(line, `] "`)
	head, timestamp, isTime := cutTime(before)
	if !found || !isTime {
		return "", noTime
	}
	if holdsDate(head) {
		return "", twoRecords
	}
	if r.Client, r.Timestamp = findClient(head), timestamp; r.Client == "" {
		return "", noClient
	}
	return rest, noFault
}

// cutTime splits `head [timestamp`. Servers let users choose the layout, so any with a digit will do.
func cutTime(s string) (head, timestamp string, ok bool) {
	open := strings.LastIndexByte(s, '[')
	if open < 0 || open > 0 && s[open-1] != ' ' {
		return "", "", false
	}
	timestamp = s[open+1:]
	return s[:open], timestamp, strings.IndexByte(timestamp, ']') < 0 && strings.ContainsAny(timestamp, "0123456789")
}

// holdsDate reports whether s holds the start of a timestamp: " [12/" or " [2024-".
func holdsDate(s string) bool {
	for {
		var found bool
		if _, s, found = strings.Cut(s, " ["); !found {
			return false
		}
		n := countDigits(s)
		if n < len(s) && (n == 2 && s[n] == '/' || n == 4 && s[n] == '-') {
			return true
		}
	}
}

// findClient picks the client from the fields before the time. It returns "" if there are too few.
func findClient(head string) string {
	first, rest := cutField(head)
	second, rest := cutField(rest)
	third, rest := cutField(rest)
	fourth, _ := cutField(rest)
	client := first
	switch {
	case third == "":
		return ""
	case fourth == "" || second == "-":
	case third == "-":
		client = second // after a virtual host
	default:
		if address, ok := addressAfterPrefix(head); ok {
			client = address
		}
	}
	client, _, _ = strings.Cut(client, ",")
	return client
}

// addressAfterPrefix finds "address - user" at the end of head, behind whatever syslog or a
// container runtime put before it.
func addressAfterPrefix(head string) (string, bool) {
	var address, ident, user string
	for field, rest := cutField(head); field != ""; field, rest = cutField(rest) {
		address, ident, user = ident, user, field
	}
	address, _, _ = strings.Cut(address, ",")
	if ident != "-" || !strings.ContainsAny(address, ".:") {
		return "", false
	}
	_, err := netip.ParseAddr(address)
	return address, err == nil
}

// cutField returns the first space-separated field of s. A list such as "a, b" is one field.
func cutField(s string) (field, rest string) {
	s = trimLeftSpaces(s)
	for end := 0; ; end++ {
		space := strings.IndexByte(s[end:], ' ')
		if space < 0 {
			return s, ""
		}
		end += space
		if s[end-1] != ',' || strings.HasPrefix(s[end:], " - ") {
			return s[:end], s[end:]
		}
	}
}
