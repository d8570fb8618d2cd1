// Package accesslog parses and summarizes web server logs in the common and combined formats of
// Apache and nginx. It is the code behind "hibana logs", and uses the engine only through package rdd.
package accesslog

import "strings"

// Format is the shape of a line that [Parse] accepts. What follows the size is ignored.
const Format = `[vhost] client ident user [time] "request" status size`

// Record is one request. Its strings are parts of the parsed line, exactly as logged.
type Record struct {
	// Client is an address or host name; of a comma-separated list, the first entry.
	Client string
	// Timestamp is the text between the brackets. [Record.Time] interprets it.
	Timestamp string
	// Method and Endpoint are empty if the request is "-" or garbage. Endpoint is the request
	// target, with its query string, escapes and inner spaces.
	Method, Endpoint string
	Status           int
	// Size is the response's size in bytes; 0 if it was logged as "-".
	Size int64
}

// Parse reads one line, and reports false if it is blank or malformed. It does not allocate, and
// suits [rdd.RDD.FilterMap].
func Parse(line string) (Record, bool) {
	var r Record
	if r.parse(line) != noFault {
		return Record{}, false
	}
	return r, true
}

// A fault is why a line is not a record.
type fault uint8

const (
	noFault fault = iota
	blankLine
	noTime
	noClient
	unclosedRequest
	badStatus
	badSize
	twoRecords
)

func (f fault) String() string {
	return [...]string{
		blankLine:       "blank",
		noTime:          `no [time] followed by a "request"`,
		noClient:        "no client, ident and user before the time",
		unclosedRequest: "the request is cut short",
		badStatus:       "no three-digit status after the request",
		badSize:         "the size is neither - nor a number below 2^63",
		twoRecords:      "a second record starts inside the first",
	}[f]
}

// parse fills r from line. After a fault, r holds nothing of use.
func (r *Record) parse(line string) fault {
	if line = trimPadding(line); line == "" {
		return blankLine
	}
	rest, f := r.parseOrigin(line)
	if f != noFault {
		return f
	}
	request, f := r.parseResponse(rest)
	if f != noFault {
		return f
	}
	r.Method, r.Endpoint = splitRequest(request)
	return noFault
}

// trimPadding drops what may precede a record: the NULs that rotation by truncating leaves,
// indentation, and the byte order mark of a file that was appended to another.
func trimPadding(line string) string {
	if line != "" && line[0] > ' ' && line[0] < 0x80 {
		return line
	}
	return strings.TrimLeft(line, "\x00 \t\ufeff")
}

func isDigit(c byte) bool { return c-'0' < 10 }

func countDigits(s string) int {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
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
