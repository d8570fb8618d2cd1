package accesslog

import (
	"cmp"
	"slices"
	"time"
)

const (
	// maxPeriods is the most that a report shows.
	maxPeriods = 128
	// maxBuckets is the most that a timeline keeps. It leaves room for stray times beside the others.
	maxBuckets = 4 * maxPeriods
)

// steps are the lengths of a period, in seconds. Each divides the next, so periods merge exactly,
// and 128 of the last cover every four-digit year.
var steps = [...]int64{1, 5, 15, minute, 5 * minute, 15 * minute, hour, 3 * hour, 6 * hour, day, week, 4 * week, 52 * week, 520 * week, 5200 * week}

// A timeline counts requests in a fixed space, by lengthening its periods when it has too many.
// It keeps only the periods that have requests, so one stray time costs the others no detail.
type timeline struct {
	level       int   // the index of the periods' length in steps
	first, last int64 // in Unix seconds
	buckets     []bucket
	// recent is the index of the bucket that was added to last, for a request at recentTime.
	recent     int
	recentTime int64
}

// A bucket is a period that has requests. A timeline's buckets are in order.
type bucket struct {
	start   int64
	byClass [statusClasses]int64
}

func (b *bucket) requests() (n int64) {
	for _, count := range b.byClass {
		n += count
	}
	return n
}

func (t *timeline) add(unix int64, class int, cal calendar) {
	if len(t.buckets) == 0 || unix != t.recentTime {
		t.cover(unix, unix)
		t.recent, t.recentTime = t.find(unix, cal), unix
	}
	t.buckets[t.recent].byClass[class]++
}

func (t *timeline) cover(first, last int64) {
	if len(t.buckets) == 0 {
		t.first, t.last = first, last
	}
	t.first, t.last = min(t.first, first), max(t.last, last)
}

// find returns the index of the bucket for a time, which it adds if need be.
func (t *timeline) find(unix int64, cal calendar) int {
	for {
		start := cal.floor(unix, steps[t.level])
		if t.recent < len(t.buckets) && t.buckets[t.recent].start == start {
			return t.recent
		}
		i, found := slices.BinarySearchFunc(t.buckets, start, func(b bucket, start int64) int { return cmp.Compare(b.start, start) })
		if found {
			return i
		}
		if len(t.buckets) < maxBuckets {
			t.buckets = slices.Insert(t.buckets, i, bucket{start: start})
			return i
		}
		t.lengthen(cal)
	}
}

// lengthen moves to the next step.
func (t *timeline) lengthen(cal calendar) {
	t.level++
	joined := t.buckets[:0]
	for _, b := range t.buckets {
		b.start = cal.floor(b.start, steps[t.level])
		if n := len(joined); n > 0 && joined[n-1].start >= b.start {
			addCounts(joined[n-1].byClass[:], b.byClass[:])
		} else {
			joined = append(joined, b)
		}
	}
	t.buckets = joined
}

func (t *timeline) merge(o *timeline, cal calendar) {
	if len(o.buckets) == 0 {
		return
	}
	t.cover(o.first, o.last)
	for t.level < o.level {
		t.lengthen(cal)
	}
	for _, b := range o.buckets {
		t.recent, t.recentTime = t.find(b.start, cal), b.start
		addCounts(t.buckets[t.recent].byClass[:], b.byClass[:])
	}
}

func (t *timeline) report(cal calendar) Timeline {
	if len(t.buckets) == 0 {
		return Timeline{}
	}
	step, periods := t.spread(t.buckets, cal)
	return Timeline{First: cal.time(t.first), Last: cal.time(t.last), Step: step, Periods: periods}
}

func (t *timeline) activity(cal calendar) Activity {
	if len(t.buckets) == 0 {
		return Activity{}
	}
	kept := withoutStrays(t.buckets, steps[t.level])
	step, periods := t.spread(kept, cal)
	return Activity{Step: step, Periods: periods, Strays: requestsIn(t.buckets) - requestsIn(kept)}
}

// spread lays buckets out in consecutive periods, of the shortest step that gives few enough.
func (t *timeline) spread(buckets []bucket, cal calendar) (time.Duration, []Period) {
	var step int64
	var starts []int64
	for _, step = range steps[t.level:] {
		starts = starts[:0]
		last := buckets[len(buckets)-1].start
		for start := cal.floor(buckets[0].start, step); start <= last && len(starts) <= maxPeriods; start = cal.next(start, step) {
			starts = append(starts, start)
		}
		if len(starts) <= maxPeriods {
			break
		}
	}
	periods := convert(starts, func(start int64) Period { return Period{Start: cal.time(start)} })
	for _, b := range buckets {
		after, _ := slices.BinarySearch(starts, b.start+1)
		addCounts(periods[after-1].ByClass[:], b.byClass[:])
	}
	return time.Duration(step) * time.Second, periods
}

// withoutStrays drops the few requests at either end that lie far from all others, such as those of
// a server whose clock was not yet set. They would squeeze the rest of a chart into one bar.
func withoutStrays(buckets []bucket, step int64) []bucket {
	total := requestsIn(buckets)
	// The core is what remains without a twentieth of the requests, or at least one, at each end.
	spare := max(total/20, 1)
	low, high := 0, len(buckets)-1
	for n := buckets[low].requests(); n <= spare && low < high; n += buckets[low].requests() {
		low++
	}
	for n := buckets[high].requests(); n <= spare && low < high; n += buckets[high].requests() {
		high--
	}
	far := max(4*(buckets[high].start-buckets[low].start+step), hour)
	for low > 0 && buckets[low].start-buckets[low-1].start <= far {
		low--
	}
	for high < len(buckets)-1 && buckets[high+1].start-buckets[high].start <= far {
		high++
	}
	if kept := buckets[low : high+1]; 4*requestsIn(kept) >= 3*total {
		return kept
	}
	return buckets
}

func requestsIn(buckets []bucket) (n int64) {
	for _, b := range buckets {
		n += b.requests()
	}
	return n
}
