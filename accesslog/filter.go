package accesslog

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// A filter says which requests a report counts.
type filter struct {
	byTime       bool
	since, until int64 // in Unix seconds
	// statuses is nil if all are kept.
	statuses *[statusCodes]bool
	// path is a pattern, cut at its asterisks. It is nil if all endpoints are kept.
	path []string
}

func newFilter(since, until time.Time, statuses, path string) (filter, error) {
	f := filter{since: math.MinInt64, until: math.MaxInt64}
	nextSecond := func(t time.Time) int64 { return t.Add(time.Second - 1).Unix() }
	if !since.IsZero() {
		f.byTime, f.since = true, nextSecond(since)
	}
	if !until.IsZero() {
		f.byTime, f.until = true, nextSecond(until)
	}
	if path != "" {
		f.path = strings.Split(path, "*")
	}
	if statuses == "" {
		return f, nil
	}
	f.statuses = new([statusCodes]bool)
	for item := range strings.SplitSeq(strings.ToLower(statuses), ",") {
		item = strings.TrimSpace(item)
		digits := strings.TrimRight(item, "x")
		wildcards := len(item) - len(digits)
		first, err := strconv.ParseUint(digits+strings.Repeat("0", wildcards), 10, 16)
		if err != nil || len(item) != 3 || digits == "" {
			return f, fmt.Errorf("%q is neither a status such as 404 nor a class such as 5xx", item)
		}
		for i := range uint64(math.Pow10(wildcards)) {
			f.statuses[first+i] = true
		}
	}
	return f, nil
}

func (f *filter) keepsTime(unix int64, known bool) bool {
	return !f.byTime || known && unix >= f.since && unix < f.until
}

func (f *filter) keepsStatus(status int) bool { return f.statuses == nil || f.statuses[status] }

func (f *filter) keepsPath(endpoint string) bool {
	if f.path == nil {
		return true
	}
	rest, ok := strings.CutPrefix(endpoint, f.path[0])
	for _, part := range f.path[1:] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok
}
