package accesslog

import "time"

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	week   = 7 * day

	// epoch is the Unix time of a Monday before the year 0. Counted from it, every timestamp is
	// positive, and weeks start on Mondays.
	epoch = -62135596800 - 104*week
)

// A calendar cuts time into periods by the clock of one place. The zero value is that of UTC.
type calendar struct{ location *time.Location }

func newCalendar(location *time.Location) calendar {
	if location == time.UTC {
		return calendar{}
	}
	return calendar{location}
}

func (c calendar) time(unix int64) time.Time { return c.in(time.Unix(unix, 0)) }

func (c calendar) in(t time.Time) time.Time {
	if c.location == nil {
		return t.UTC()
	}
	return t.In(c.location)
}

func (c calendar) offset(unix int64) int64 {
	_, offset := c.time(unix).Zone()
	return int64(offset)
}

// floor returns the start of the period of step seconds that holds a time. Where the clocks change,
// a period of more than an hour is longer or shorter than step.
func (c calendar) floor(unix, step int64) int64 {
	if c.location == nil || step <= minute {
		return unix - (unix-epoch)%step
	}
	offset := c.offset(unix)
	start := unix - (unix+offset-epoch)%step
	if step > hour {
		start += offset - c.offset(start)
	}
	return min(start, unix)
}

// next returns the start of the period after the one that begins at start.
func (c calendar) next(start, step int64) int64 {
	return max(c.floor(start+step+step/2, step), start+1)
}
