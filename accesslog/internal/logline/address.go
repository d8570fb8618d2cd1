package logline

import "strings"

// isAddress reports whether s has the shape of an IP address. Unlike netip.ParseAddr, it does not
// allocate for text that is not one.
func isAddress(s string) bool {
	s, _, _ = strings.Cut(s, "%")
	var dots, colons, letters int
	for _, c := range []byte(s) {
		switch {
		case c == '.':
			dots++
		case c == ':':
			colons++
		case (c|0x20)-'a' < 6:
			letters++
		case !isDigit(c):
			return false
		}
	}
	return colons == 7 || colons >= 2 && strings.Contains(s, "::") || dots == 3 && colons+letters == 0
}

// withoutPort turns "192.0.2.1:80" and "[2001:db8::1]:80" into addresses, and leaves other text alone.
func withoutPort(s string) string {
	colon := strings.LastIndexByte(s, ':')
	switch {
	case colon <= 0 || !isNumber(s[colon+1:]):
		return s
	case s[0] == '[' && s[colon-1] == ']':
		return s[1 : colon-1]
	case strings.IndexByte(s, ':') == colon:
		return s[:colon]
	}
	return s
}

// cutPort is for formats that always log a port, and put no brackets around an IPv6 address.
func cutPort(s string) (address string, ok bool) {
	colon := strings.LastIndexByte(s, ':')
	if colon <= 0 || !isNumber(s[colon+1:]) {
		return "", false
	}
	address = strings.Trim(s[:colon], "[]")
	return address, address != ""
}

// firstEntry returns the start of a list such as X-Forwarded-For, which may be in quotes.
func firstEntry(list string) string {
	entry, _, _ := strings.Cut(list, ",")
	return strings.Trim(entry, `" `)
}

// firstForwarded returns the first address in an X-Forwarded-For header, or "". It skips entries
// such as "unknown". IIS writes a plus for a space, and CloudFront %20.
func firstForwarded(list string) string {
	for list != "" {
		var entry string
		entry, list, _ = strings.Cut(list, ",")
		if entry = withoutPort(strings.TrimPrefix(strings.Trim(entry, `"+ `), "%20")); isAddress(entry) {
			return entry
		}
	}
	return ""
}

// hostName drops the ports that a URL would leave out.
func hostName(host string) string {
	return present(strings.TrimSuffix(strings.TrimSuffix(host, ":443"), ":80"))
}

// splitURL moves the host out of an endpoint that a proxy logged as a whole URL.
func (e *Entry) splitURL() {
	if e.Endpoint == "" || e.Endpoint[0] == '/' {
		return
	}
	scheme, rest, found := strings.Cut(e.Endpoint, "://")
	if !found || strings.ContainsAny(scheme, "/?") {
		return
	}
	end := strings.IndexAny(rest, "/?")
	if end < 0 {
		end = len(rest)
	}
	e.Host, e.Endpoint = hostName(rest[:end]), rest[end:]
	if !strings.HasPrefix(e.Endpoint, "/") {
		e.Endpoint = "/" + e.Endpoint
	}
}
