// Package accesslog parses and summarizes the access logs of web servers, proxies and load balancers.
// It is the code behind "hibana logs", and uses the engine only through package rdd.
//
// [Analyze] makes the command's report. For other questions, [ParseRequest] and [Parser] read a line
// in any of the formats, and [Parse] reads the start of one in the common format.
package accesslog

import (
	"time"

	"github.com/hibana-go/hibana/accesslog/internal/logline"
)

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

// Parse reads one line in the common or combined format of Apache and nginx, and reports false if
// it is blank or malformed. It does not allocate, and suits [rdd.RDD.FilterMap].
func Parse(line string) (Record, bool) {
	var e logline.Entry
	if logline.ReadCommon(line, &e) != logline.NoFault {
		return Record{}, false
	}
	return Record{e.Client, e.Timestamp, e.Method, e.Endpoint, e.Status, e.Size}, true
}

// Time interprets the timestamp, as UTC if it names no zone. It reports false if the timestamp is
// in neither the common log format nor ISO 8601.
func (r Record) Time() (time.Time, bool) { return logline.ParseTime(r.Timestamp) }
