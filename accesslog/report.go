package accesslog

import (
	"fmt"
	"math/big"
	"strings"
	"time"
)

// Report is what [Analyze] found. Its strings are exactly as logged; the methods that write it
// make them safe for a terminal or a page. Its times are in [Options.Location], by default UTC.
type Report struct {
	// Lines is the sum of the other three. Blank includes the directives of a W3C log, such as #Fields.
	Lines, Parsed, Malformed, Blank int64
	// Formats lists the formats of the parsed lines, the most frequent first.
	Formats []FoundFormat
	// FirstMalformed holds the first five malformed lines, in input order.
	FirstMalformed []MalformedLine
	// Excluded is how many parsed lines the options left out. The figures below describe the others.
	Excluded int64

	Sizes Sizes
	// Status counts the requests by status code.
	Status map[int]int64
	// ServerErrors are the requests with a 5xx status, and ClientErrors those with a 4xx one.
	ServerErrors, ClientErrors Failures
	Durations                  Durations

	Clients, Endpoints Ranking
	// These are ordered by bytes descending, then bytewise by name. They leave out names with no bytes.
	ClientsByBytes, EndpointsByBytes []Volume
	// These count only the requests that have such a name.
	Referrers, Hosts, UserAgents Ranking
	Bots                         Bots

	// Undated is how many requests have no readable time, and so are in none of the next four.
	Undated  int64
	Timeline Timeline
	Activity Activity
	// Of equally busy hours or minutes, these are the earliest.
	BusiestHour, BusiestMinute Peak

	// Notes are sentences about figures that could mislead, and what to do about them.
	Notes []string

	logFormat, scope string
}

// Requests returns how many requests the report describes: those that parsed and were not excluded.
func (r *Report) Requests() int64 { return r.Parsed - r.Excluded }

// FoundFormat is a format that some lines were in.
type FoundFormat struct {
	// Name is one of [FormatNames], or "custom" for a format string.
	Name string
	// Wrapper is "docker", "containerd" or "syslog" if one of them collected the lines.
	Wrapper string
	Lines   int64
	// Files lists the paths that have such lines, in order.
	Files []string
}

// Failures describes the requests whose statuses are of one class.
type Failures struct {
	Hits int64
	// Distinct is the exact number of different pairs of status and endpoint, listed or not.
	Distinct int64
	// Top is ordered by count descending, then by status, then bytewise by endpoint.
	Top []Failure
}

// Failure says how often an endpoint gave a status, and when.
type Failure struct {
	// Endpoint is empty for requests that were "-" or garbage.
	Endpoint string
	Status   int
	Hits     int64
	// First and Last are zero if none of the requests has a readable time.
	First, Last time.Time
}

// Durations describes how long requests took, to the microsecond. It is zero if no line says.
type Durations struct {
	// Hits is how many requests have a duration.
	Hits int64
	// P50, P95 and P99 are estimates, each within 1% of the true percentile. Max is exact.
	P50, P95, P99, Max time.Duration
	// Slowest ranks endpoints by their mean, and MostTime by their total. Both leave out zeros.
	Slowest, MostTime []Timing
}

// Timing describes the requests to one endpoint that have a duration. Its figures are exact.
type Timing struct {
	Endpoint         string
	Hits             int64
	Mean, Max, Total time.Duration
}

// Volume is how much was sent to a client, or for an endpoint.
type Volume struct {
	Name string
	// Bytes stops at 2^63 - 1.
	Hits, Bytes int64
}

// Bots describes the requests of crawlers, monitors and link previews, as the ua-parser project's
// list tells them by their user agents.
type Bots struct {
	// Hits is how many requests came from bots, out of those that have a user agent.
	Hits, OutOf int64
	Agents      Ranking
}

// Peak is a busy hour or minute. It is zero if no request has a readable time.
type Peak struct {
	Start time.Time
	Hits  int64
}

// Activity is like [Timeline], without the few requests that are dated far from all others.
// It is what the charts show.
type Activity struct {
	Step    time.Duration
	Periods []Period
	// Strays is how many requests were left out for their dates.
	Strays int64
}

// Sizes describes the responses' sizes in bytes. All are zero if there are no requests.
type Sizes struct {
	Total    *big.Int
	Min, Max int64
	Mean     float64
	// Histogram counts the sizes by bit length: at index i, those of at least 2^(i-1) and below 2^i.
	Histogram [64]int64
}

// Ranking lists the most frequent names, such as clients or endpoints.
type Ranking struct {
	// Distinct is the exact number of different names, listed or not.
	Distinct int64
	// Top is ordered by count descending, then bytewise by name.
	Top []Count
}

// Count is how many requests have a name.
type Count struct {
	Name string
	Hits int64
}

// Timeline counts requests over time. It leaves out those with no readable time, and is zero if
// that leaves none.
type Timeline struct {
	// First and Last are the earliest and latest requests.
	First, Last time.Time
	// Step is the length of each period: the shortest round one of which 128 cover the log.
	Step    time.Duration
	Periods []Period
}

// Period is one step of a [Timeline] or an [Activity].
type Period struct {
	Start time.Time
	// ByClass counts requests by the first digit of their status. Index 0 has those outside 100-599.
	ByClass [statusClasses]int64
}

const statusClasses = 6

func statusClass(status int) int {
	if class := status / 100; class < statusClasses {
		return class
	}
	return 0
}

// MalformedLine is a line that is neither blank nor a record.
type MalformedLine struct {
	Path string
	// Number counts from 1, and Offset is in bytes. Both refer to the file's text once decompressed.
	Number, Offset int64
	Reason         string
	// Text is the line, cut short with "…" after 200 bytes.
	Text string
}

// Err returns an error if the input had text but not one record, and so is not an access log.
func (r *Report) Err() error {
	if r.Parsed > 0 || len(r.FirstMalformed) == 0 {
		return nil
	}
	first := r.FirstMalformed[0]
	if r.logFormat != "" {
		return fmt.Errorf("no line is in the format that was given\n%s\n  found:    %s\n  expected: %s",
			first.problem(), printable(first.Text), printable(r.logFormat))
	}
	return fmt.Errorf("no line is in a known log format\n%s\n  found:    %s\n  expected: %s\n"+formatAdvice,
		first.problem(), printable(first.Text), Format, strings.Join(FormatNames(), ", "))
}

const formatAdvice = `            or the format of %s
For another, paste the server's own definition, in single quotes:
  --log-format '$remote_addr [$time_local] $host "$request" $status $body_bytes_sent'
  --log-format '%%h %%l %%u %%t %%D "%%r" %%>s %%b'
  --log-format '#Fields: date time c-ip cs-uri-stem sc-status'`

func (m MalformedLine) problem() string {
	return fmt.Sprintf("%s:%d (byte %d): %s", printable(m.Path), m.Number, m.Offset, m.Reason)
}
