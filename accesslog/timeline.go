package accesslog

import "time"

const (
	maxPeriods = 128

	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	week   = 7 * day

	// epoch is the Unix time of a Monday before the year 0. Counted from it, every timestamp is
	// positive, and weeks start on Mondays.
	epoch = -62135596800 - 104*week
)

// steps are the lengths of a period, in seconds. Each divides the next, so periods merge exactly,
// and 128 of the last cover every four-digit year.
var steps = [...]int64{1, 5, 15, minute, 5 * minute, 15 * minute, hour, 3 * hour, 6 * hour, day, week, 4 * week, 52 * week, 520 * week, 5200 * week}

// A timeline counts requests in a fixed space, by lengthening its periods as its range grows.
type timeline struct {
	step        int64 // 0 while empty
	first, last int64 // seconds since epoch
	ring        [maxPeriods][statusClasses]int64
}

func (t *timeline) period(second int64) *[statusClasses]int64 {
	return &t.ring[uint64(second/t.step)%maxPeriods]
}

func (t *timeline) add(unix int64, class int) {
	second := unix - epoch
	if second < t.first || second > t.last {
		t.cover(second, second)
	}
	t.period(second)[class]++
}

func (t *timeline) cover(first, last int64) {
	if t.step == 0 {
		t.step, t.first, t.last = steps[0], first, first
	}
	first, last = min(first, t.first), max(last, t.last)
	if last/t.step-first/t.step >= maxPeriods {
		fine := *t
		t.ring = [maxPeriods][statusClasses]int64{}
		for i := 1; last/t.step-first/t.step >= maxPeriods; i++ {
			t.step = steps[i]
		}
		t.addPeriods(&fine)
	}
	t.first, t.last = first, last
}

func (t *timeline) addPeriods(o *timeline) {
	for start := o.first - o.first%o.step; start <= o.last; start += o.step {
		addCounts(t.period(start)[:], o.period(start)[:])
	}
}

func (t *timeline) merge(o *timeline) {
	if o.step != 0 {
		t.cover(o.first, o.last)
		t.addPeriods(o)
	}
}

func (t *timeline) report() Timeline {
	if t.step == 0 {
		return Timeline{}
	}
	at := func(second int64) time.Time { return time.Unix(second+epoch, 0).UTC() }
	r := Timeline{First: at(t.first), Last: at(t.last), Step: time.Duration(t.step) * time.Second}
	for start := t.first - t.first%t.step; start <= t.last; start += t.step {
		r.Periods = append(r.Periods, Period{at(start), *t.period(start)})
	}
	return r
}
