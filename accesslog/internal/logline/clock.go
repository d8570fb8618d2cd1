package logline

import (
	"strconv"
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

// moreLayouts are those that only JSON logs have.
var moreLayouts = []string{"2006-01-02T15:04:05", "2006/01/02 15:04:05", "[2/Jan/2006:15:04:05 -0700]"}

// ParseTime reads a time in the common log format or in ISO 8601, as UTC if it names no zone.
func ParseTime(timestamp string) (time.Time, bool) { return new(Clock).parseUsual(timestamp) }

// Time interprets the entry's timestamp, which may also be a Unix time.
func (e *Entry) Time() (time.Time, bool) { return new(Clock).parse(e.Timestamp, e.TimeLayout) }

// A Clock reads a log's timestamps. Parsing one in full costs more than the rest of its line, so
// the clock reuses the last result when only the time of day differs.
type Clock struct {
	layout   int // the index in timeLayouts that worked last
	previous string
	unix     int64
	ok       bool
	midnight int64 // of previous, if it is in the common format
	common   bool
}

// Where the time of day lies in "02/Jan/2006:15:04:05 -0700".
const timeOfDayStart, timeOfDayEnd, commonTimeLength = 12, 20, 26

// Unix returns [Entry.Time] in whole seconds.
func (c *Clock) Unix(e *Entry) (unix int64, ok bool) {
	timestamp := e.Timestamp
	if e.Format == HAProxy {
		timestamp, _, _ = strings.Cut(timestamp, ".") // so that those of one second are equal
	}
	if timestamp == c.previous {
		return c.unix, c.ok
	}
	seconds, common := timeOfDay(timestamp)
	common = common && e.TimeLayout == ""
	if common && c.common && timestamp[:timeOfDayStart] == c.previous[:timeOfDayStart] &&
		timestamp[timeOfDayEnd:commonTimeLength] == c.previous[timeOfDayEnd:commonTimeLength] {
		c.previous, c.unix = timestamp, c.midnight+seconds
		return c.unix, c.ok
	}
	t, ok := c.parse(timestamp, e.TimeLayout)
	c.previous, c.unix, c.ok = timestamp, t.Unix(), ok
	c.midnight, c.common = c.unix-seconds, common
	return c.unix, c.ok
}

func (c *Clock) parse(timestamp, layout string) (time.Time, bool) {
	if layout != "" {
		t, err := time.ParseInLocation(layout, timestamp, time.UTC)
		return t, err == nil
	}
	if t, ok := parseUnix(timestamp); ok {
		return t, true
	}
	if t, ok := c.parseUsual(timestamp); ok {
		return t, true
	}
	for _, layout := range moreLayouts {
		if t, err := time.ParseInLocation(layout, timestamp, time.UTC); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// parseUsual tries the layout that worked last before the others.
func (c *Clock) parseUsual(timestamp string) (time.Time, bool) {
	for range timeLayouts {
		if t, err := time.ParseInLocation(timeLayouts[c.layout], timestamp, time.UTC); err == nil {
			return t, true
		}
		c.layout = (c.layout + 1) % len(timeLayouts)
	}
	return time.Time{}, false
}

// parseUnix reads seconds, milliseconds, microseconds or nanoseconds since 1970. The number of
// digits tells which, for any time from 2001 to 2286.
func parseUnix(s string) (time.Time, bool) {
	const secondsLength, nanosecondsLength = 10, 9
	whole, fraction, _ := strings.Cut(s, ".")
	if len(whole) < secondsLength || len(whole) > secondsLength+nanosecondsLength || (len(whole)-secondsLength)%3 != 0 ||
		!isNumber(whole) || countDigits(fraction) < len(fraction) {
		return time.Time{}, false
	}
	seconds, _ := strconv.ParseInt(whole[:secondsLength], 10, 64)
	nanoseconds, _ := strconv.ParseInt((whole[secondsLength:] + fraction + "000000000")[:nanosecondsLength], 10, 64)
	return time.Unix(seconds, nanoseconds).UTC(), true
}

func timeOfDay(timestamp string) (seconds int64, ok bool) {
	if len(timestamp) != commonTimeLength || timestamp[timeOfDayStart-1] != ':' {
		return 0, false
	}
	s := timestamp[timeOfDayStart:timeOfDayEnd]
	h, m, sec := twoDigits(s[0], s[1]), twoDigits(s[3], s[4]), twoDigits(s[6], s[7])
	return (h*60+m)*60 + sec, s[2] == ':' && s[5] == ':' && h < 24 && m < 60 && sec < 60
}

// twoDigits returns 100 for anything else.
func twoDigits(tens, ones byte) int64 {
	if !isDigit(tens) || !isDigit(ones) {
		return 100
	}
	return int64(tens-'0')*10 + int64(ones-'0')
}
