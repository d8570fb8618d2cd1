package accesslog

import (
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// This file has the phrases that the text and HTML reports share.

var classNames = [statusClasses]string{"other", "1xx", "2xx", "3xx", "4xx", "5xx"}

func (r *Report) lineCounts() string {
	return fmt.Sprintf("%s parsed, %s malformed, %s blank", humanize.Comma(r.Parsed), humanize.Comma(r.Malformed), humanize.Comma(r.Blank))
}

func (r *Report) formatsFound() string {
	return strings.Join(convert(r.Formats, func(f FoundFormat) string {
		name := f.Name
		if f.Wrapper != "" {
			name += " in " + f.Wrapper
		}
		switch {
		case len(r.Formats) == 1:
			return name
		case len(f.Files) == 1:
			return fmt.Sprintf("%s (%s of %s)", name, counted(f.Lines, "line"), printable(f.Files[0]))
		}
		return fmt.Sprintf("%s (%s of %s)", name, counted(f.Lines, "line"), counted(int64(len(f.Files)), "file"))
	}), ", ")
}

// describeScope puts a filter into words. It returns "" if there is none.
func describeScope(since, until time.Time, status, path string, cal calendar) string {
	var parts []string
	if !since.IsZero() {
		parts = append(parts, "since "+cal.in(since).Format(zonedTime))
	}
	if !until.IsZero() {
		parts = append(parts, "before "+cal.in(until).Format(zonedTime))
	}
	if status != "" {
		parts = append(parts, "status "+printable(status))
	}
	if path != "" {
		parts = append(parts, "path "+printable(path))
	}
	return strings.Join(parts, ", ")
}

func (r *Report) filterApplied() string {
	if r.scope == "" {
		return ""
	}
	return fmt.Sprintf("%s of %s: %s", humanize.Comma(r.Requests()), counted(r.Parsed, "request"), r.scope)
}

func (r *Report) malformedTitle() string {
	if shown := int64(len(r.FirstMalformed)); shown < r.Malformed {
		return fmt.Sprintf("Malformed lines (first %d of %s)", shown, humanize.Comma(r.Malformed))
	}
	return "Malformed lines"
}

const (
	zonedTime   = "2006-01-02 15:04:05 MST"
	zonedMinute = "2006-01-02 15:04 MST"
)

func (t Timeline) extent() string {
	if t.First.Format("MST") != t.Last.Format("MST") {
		return t.First.Format(zonedTime) + " to " + t.Last.Format(zonedTime)
	}
	return t.First.Format(time.DateTime) + " to " + t.Last.Format(zonedTime)
}

// percent never rounds a part to nothing or to the whole.
func percent(part, whole int64) string {
	share := 100 * float64(part) / float64(max(whole, 1))
	switch {
	case part > 0 && share < 0.1:
		return "<0.1%"
	case part < whole && share > 99.9:
		return "99.9%"
	}
	return fmt.Sprintf("%.1f%%", share)
}

func byteSize(n int64) string { return humanize.BigIBytes(big.NewInt(n)) }

// timeTaken writes a duration to three digits, in one unit.
func timeTaken(d time.Duration) string {
	value, unit := float64(d)/float64(time.Millisecond), "ms"
	switch {
	case d >= 2*time.Hour:
		value, unit = d.Hours(), "h"
	case d >= 2*time.Minute:
		value, unit = d.Minutes(), "min"
	case value >= 999.5:
		value, unit = d.Seconds(), "s"
	}
	if value >= 999.5 {
		return humanize.Comma(int64(value+0.5)) + " " + unit
	}
	return fmt.Sprintf("%.3g %s", value, unit)
}
