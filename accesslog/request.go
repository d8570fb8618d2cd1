package accesslog

import (
	"fmt"
	"time"

	"github.com/hibana-go/hibana/accesslog/internal/logline"
)

// Request is one line of a log in any format. A string is empty if the line does not have it.
type Request struct {
	// Time is zero if the line has none that can be read. One that names no zone is taken as UTC.
	Time time.Time
	// Client is an address without its port, a host name, or "-" if the line has neither.
	Client string
	// Forwarded is the first address in X-Forwarded-For.
	Forwarded string
	// Endpoint is the path and the query string.
	Method, Endpoint string
	// Status is 0 if a proxy sent no response.
	Status int
	// Size is the response's size in bytes, or 0 if it was not logged.
	Size                      int64
	Referrer, UserAgent, Host string
	// Duration is how long the request took, if HasDuration is true.
	Duration    time.Duration
	HasDuration bool
	// Format is the name of the line's format, or "custom" if a format string described it.
	Format string
}

// ParseRequest reads one line in whichever format it has, and reports false if it is blank or
// malformed. It suits [rdd.RDD.FilterMap]. Lines of the W3C format, which IIS and CloudFront write,
// cannot be read on their own: give their #Fields line to [NewParser].
func ParseRequest(line string) (Request, bool) { return new(Parser).Parse(line) }

// Parser reads lines in a given format. Tasks and goroutines may share one. The zero value
// recognizes the format of each line, as [ParseRequest] does.
type Parser struct{ reader logline.Reader }

// NewParser returns a parser for logFormat, which is one of [FormatNames], a W3C #Fields line, or
// an nginx log_format or Apache LogFormat as it stands in the server's configuration.
func NewParser(logFormat string) (*Parser, error) {
	reader, err := logline.NewReader(logFormat)
	if err != nil {
		return nil, fmt.Errorf("accesslog: %w", err)
	}
	if reader.NeedsHeader() {
		return nil, fmt.Errorf("accesslog: a Parser needs the log's #Fields line in place of the name %q", logFormat)
	}
	return &Parser{*reader}, nil
}

// FormatNames returns the names of the formats, and of the servers that write them, in order.
func FormatNames() []string { return logline.Names() }

// Parse reads one line, and reports false if it is blank, malformed or in another format.
func (p *Parser) Parse(line string) (Request, bool) {
	var e logline.Entry
	if p.reader.Read(line, nil, &e) != logline.NoFault {
		return Request{}, false
	}
	when, _ := e.Time()
	return Request{
		Time: when, Client: e.Client, Forwarded: e.Forwarded, Method: e.Method, Endpoint: e.Endpoint,
		Status: e.Status, Size: e.Size, Referrer: e.Referrer, UserAgent: e.UserAgent, Host: e.Host,
		Duration: e.Duration, HasDuration: e.Timed, Format: e.Format.String(),
	}, true
}
