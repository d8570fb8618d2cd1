package accesslog

import (
	"strings"
	"time"
)

var timeLayouts = []string{
	"2/Jan/2006:15:04:05 -0700",
	time.RFC3339, // nginx's $time_iso8601
	"2006-01-02T15:04:05-0700",
	"2/Jan/2006:15:04:05",
	"2/Jan/2006 15:04:05", // Python's http.server
	"2006-01-02 15:04:05 -0700",
	time.DateTime,
}

// Time interprets the timestamp, as UTC if it names no zone. It reports false if the timestamp is
// in neither the common log format nor ISO 8601.
func (r Record) Time() (time.Time, bool) { return new(clock).parse(r.Timestamp) }

// A clock reads a log's timestamps. Parsing one in full costs more than the rest of its line, so
// the clock reuses the last result when only the time of day differs.
type clock struct {
	layout   int
	previous string
	unix     int64
	ok       bool
	midnight int64 // of previous, if it is in the common format
	common   bool
}

// Where the time of day lies in "02/Jan/2006:15:04:05 -0700".
const timeOfDayStart, timeOfDayEnd, commonTimeLength = 12, 20, 26

func (c *clock) read(timestamp string) (unix int64, ok bool) {
	seconds, common := timeOfDay(timestamp)
	if common && c.common && timestamp[:timeOfDayStart] == c.previous[:timeOfDayStart] &&
		timestamp[timeOfDayEnd:commonTimeLength] == c.previous[timeOfDayEnd:commonTimeLength] {
		return c.midnight + seconds, c.ok
	}
	if timestamp != c.previous {
		t, ok := c.parse(timestamp)
		c.previous, c.unix, c.ok = strings.Clone(timestamp), t.Unix(), ok
		c.midnight, c.common = c.unix-seconds, common
	}
	return c.unix, c.ok
}

// parse tries the layout that worked last before the others.
func (c *clock) parse(timestamp string) (time.Time, bool) {
	for range timeLayouts {
		if t, err := time.ParseInLocation(timeLayouts[c.layout], timestamp, time.UTC); err == nil {
			return t, true
		}
		c.layout = (c.layout + 1) % len(timeLayouts)
	}
	return time.Time{}, false
}

func timeOfDay(timestamp string) (seconds int64, ok bool) {
	if len(timestamp) != commonTimeLength || timestamp[timeOfDayStart-1] != ':' {
		return 0, false
	}
	s := timestamp[timeOfDayStart:timeOfDayEnd]
	h, m, sec := twoDigits(s[0], s[1]), twoDigits(s[3], s[4]), twoDigits(s[6], s[7])
	return h*hour + m*minute + sec, s[2] == ':' && s[5] == ':' && h < 24 && m < 60 && sec < 60
}

// twoDigits returns 100 for anything else.
func twoDigits(tens, ones byte) int64 {
	if !isDigit(tens) || !isDigit(ones) {
		return 100
	}
	return int64(tens-'0')*10 + int64(ones-'0')
}
