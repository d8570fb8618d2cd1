package accesslog

import (
	"math/rand/v2"
	"reflect"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestTimelineKeepsEveryRequestInItsPeriod(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	earliest := time.Date(0, 1, 1, 0, 0, 0, 0, time.FixedZone("", 24*hour)).Unix()
	latest := time.Date(10_000, 1, 2, 0, 0, 0, 0, time.UTC).Unix()
	for extent := latest - earliest; extent > 0; extent /= 3 {
		from := earliest + random.Int64N(latest-earliest-extent+1)
		times := []int64{from + extent/2, from, from + extent}
		for range 700 {
			times = append(times, from+random.Int64N(extent))
		}
		var parts [3]timeline
		for _, unix := range times {
			parts[random.IntN(2)].add(unix, 2, calendar{})
		}
		parts[2].merge(&parts[0], calendar{})
		parts[2].merge(&parts[1], calendar{})

		r := parts[2].report(calendar{})
		if r.First.Unix() != from || r.Last.Unix() != from+extent || len(r.Periods) > maxPeriods || r.Step > time.Second && len(r.Periods) < 10 {
			t.Fatalf("%d s from %d: %d periods of %v, %v to %v", extent, from, len(r.Periods), r.Step, r.First, r.Last)
		}
		for _, p := range r.Periods {
			var want int64
			for _, unix := range times {
				if unix >= p.Start.Unix() && unix < p.Start.Add(r.Step).Unix() {
					want++
				}
			}
			if p.ByClass[2] != want {
				t.Fatalf("the %v from %v holds %d, want %d", r.Step, p.Start, p.ByClass[2], want)
			}
		}
	}
}

func TestPeriodsFollowTheClockOfAZone(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for zone, change := range map[string]string{ // The clocks change on that day, in Santiago at midnight.
		"Europe/Berlin": "2025-10-26", "America/New_York": "2025-03-09", "America/Santiago": "2025-09-07", "Asia/Kathmandu": "2025-01-01",
	} {
		location, _ := time.LoadLocation(zone)
		middle, _ := time.Parse(time.DateOnly, change)
		cal := newCalendar(location)
		for step, extent := range map[time.Duration]int64{time.Hour: 4 * day, 6 * time.Hour: 30 * day, 24 * time.Hour: 100 * day} {
			var whole, merged timeline
			var parts [2]timeline
			perDay := map[string]int64{}
			for range 2000 {
				unix := middle.Unix() - extent/2 + random.Int64N(extent)
				whole.add(unix, 2, cal)
				parts[random.IntN(2)].add(unix, 2, cal)
				perDay[cal.time(unix).Format(time.DateOnly)]++
			}
			merged.merge(&parts[0], cal)
			merged.merge(&parts[1], cal)
			r := whole.report(cal)
			if r.Step != step || !reflect.DeepEqual(r, merged.report(cal)) {
				t.Errorf("%s: periods of %v, want %v, and the same when merged", zone, r.Step, step)
			}
			for _, p := range r.Periods {
				perDay[p.Start.Format(time.DateOnly)] -= p.ByClass[2]
				if p.Start.Minute() != 0 {
					t.Errorf("%s: a period starts at %v", zone, p.Start)
				}
			}
			for date, missing := range perDay {
				if missing != 0 {
					t.Errorf("%s: the periods of %v lack %d requests of %s", zone, step, missing, date)
				}
			}
		}
	}
}

func TestStraysStayOutOfTheChart(t *testing.T) {
	start := time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC).Unix()
	every := func(seconds int64, n int) (times []int64) {
		for i := range int64(n) {
			times = append(times, start+i*seconds)
		}
		return times
	}
	for name, c := range map[string]struct {
		times  []int64
		step   time.Duration
		strays int64
	}{
		"a day and 1970":           {append(every(10, 8640), 0), 15 * time.Minute, 1},
		"a day and both ends":      {append(every(10, 8640), 0, 5, 1<<32), 15 * time.Minute, 3},
		"six requests and 1970":    {append(every(420, 6), 0), time.Minute, 1},
		"a burst and a quiet hour": {append(every(1, 100), start+hour), time.Minute, 0},
		"two days a month apart":   {append(every(3600, 24), convert(every(3600, 24), func(s int64) int64 { return s + 30*day })...), 6 * time.Hour, 0},
		"three days":               {every(day, 3), time.Hour, 0},
		"one request":              {every(1, 1), time.Second, 0},
	} {
		var line timeline
		for _, unix := range c.times {
			line.add(unix, 2, calendar{})
		}
		a := line.activity(calendar{})
		shown := a.Strays
		for _, p := range a.Periods {
			shown += p.ByClass[2]
		}
		if a.Step != c.step || a.Strays != c.strays || shown != int64(len(c.times)) {
			t.Errorf("%s: periods of %v, %d strays, %d requests in all", name, a.Step, a.Strays, shown)
		}
	}
}
