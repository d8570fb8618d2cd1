package accesslog

import (
	"fmt"
	"math/big"
	"time"
)

// Report is what [Analyze] found. Its strings are exactly as logged; the methods that write it
// make them safe for a terminal or a page.
type Report struct {
	// Lines is the sum of the other three.
	Lines, Parsed, Malformed, Blank int64
	Sizes                           Sizes
	// Status counts the records by status code.
	Status             map[int]int64
	Clients, Endpoints Ranking
	Timeline           Timeline
	// FirstMalformed holds the first five malformed lines, in input order.
	FirstMalformed []MalformedLine
}

// Sizes describes the responses' sizes in bytes. All are zero if nothing parsed.
type Sizes struct {
	Total    *big.Int
	Min, Max int64
	Mean     float64
	// Histogram counts the sizes by bit length: at index i, those of at least 2^(i-1) and below 2^i.
	Histogram [64]int64
}

// Ranking lists the most frequent clients or endpoints.
type Ranking struct {
	// Distinct is the exact number of different names, listed or not.
	Distinct int64
	// Top is ordered by count descending, then bytewise by name.
	Top []Count
}

// Count is how many records have a client or endpoint.
type Count struct {
	Name string
	Hits int64
}

// Timeline counts requests over time. It leaves out records whose [Record.Time] is not understood,
// and is zero if that leaves none.
type Timeline struct {
	// First and Last are the earliest and latest requests, in UTC.
	First, Last time.Time
	// Step is the length of each period: the shortest round one of which 128 cover the log.
	Step    time.Duration
	Periods []Period
}

// Period is one step of a [Timeline].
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
	return fmt.Errorf("no line is in the common or combined log format\n%s\n  found:    %s\n  expected: %s",
		first.problem(), printable(first.Text), Format)
}

func (m MalformedLine) problem() string {
	return fmt.Sprintf("%s:%d (byte %d): %s", printable(m.Path), m.Number, m.Offset, m.Reason)
}
