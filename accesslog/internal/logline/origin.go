package logline

import "strings"

// readPlainOrigin is a quick [Entry.readOrigin] for the shape that nearly every line has, in which
// all offsets follow from the client's length.
func (e *Entry) readPlainOrigin(line string) (rest string, ok bool) {
	const anonymous, timeLength = " - - [", len(commonTimeSample)
	end := strings.IndexByte(line, ' ')
	if end <= 0 || len(line) < end+len(anonymous)+timeLength+3 {
		return "", false
	}
	client, after := line[:end], line[end+len(anonymous):]
	if line[end:end+len(anonymous)] == anonymous && after[timeLength:timeLength+3] == `] "` &&
		after[2] == '/' && after[6] == '/' && after[11] == ':' && after[17] == ':' && after[20] == ' ' &&
		isDigit(after[0]) && isDigit(after[timeLength-1]) && client[0] != '"' && strings.IndexByte(client, ',') < 0 {
		e.Client, e.Timestamp = client, after[:timeLength]
		return after[timeLength+3:], true
	}
	return "", false
}

// readOrigin reads the client and the time, and returns what follows the request's opening quote.
func (e *Entry) readOrigin(line string) (rest string, f Fault) {
	before, rest, found := strings.Cut(line, `] "`)
	head, timestamp, isTime := cutTime(before)
	if !found || !isTime {
		return "", NoTime
	}
	if holdsDate(head) {
		return "", TwoRecords
	}
	client, beside := findClient(head)
	if client == "" {
		return "", NoClient
	}
	e.Client, e.Timestamp = client, timestamp
	if strings.Contains(beside, ",") || isAddress(firstEntry(beside)) {
		e.Forwarded = firstForwarded(beside)
	} else {
		e.Host = hostName(firstEntry(beside))
	}
	return rest, NoFault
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

// findClient picks the client from the fields before the time, or returns "" if there are too few.
// It also returns the field beside the client, if there is one: a virtual host, or X-Forwarded-For.
func findClient(head string) (client, beside string) {
	_, head = cutPrefix(head)
	first, rest := cutField(head)
	second, rest := cutField(rest)
	third, rest := cutField(rest)
	fourth, _ := cutField(rest)
	client = first
	switch {
	case third == "":
		// With escape=json, nginx logs a missing user as nothing at all.
		if !strings.HasSuffix(head, " -  ") || second == "" {
			return "", ""
		}
	case second == "-":
	case third == "-" && (fourth != "" || strings.HasSuffix(head, " -  ")):
		client, beside = second, first
		if second[0] == '"' && isAddress(first) {
			client, beside = first, second
		}
	case fourth != "":
		if address, ok := addressAfterPrefix(head); ok {
			client = address
		}
	}
	if client = firstEntry(client); client == "" && strings.HasPrefix(first, `""`) {
		client = "-"
	}
	return client, beside
}

// addressAfterPrefix finds "address - user" at the end of head, behind a prefix of any kind.
// Older versions of ingress-nginx have the address in brackets.
func addressAfterPrefix(head string) (string, bool) {
	var address, ident, user string
	for field, rest := cutField(head); field != ""; field, rest = cutField(rest) {
		address, ident, user = ident, user, field
	}
	address = firstEntry(strings.Trim(address, "[]"))
	return address, ident == "-" && isAddress(address)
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
