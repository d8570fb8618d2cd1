package accesslog

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestClockAgreesWithAFullParse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var c clock
	timestamp := []byte(stamp)
	for range 20_000 {
		if random.IntN(3) == 0 {
			copy(timestamp, stamp)
		}
		timestamp[random.IntN(len(timestamp))] = "0123456789:/- x"[random.IntN(15)]
		want, wantOK := Record{Timestamp: string(timestamp)}.Time()
		if got, ok := c.read(string(timestamp)); ok != wantOK || ok && got != want.Unix() {
			t.Fatalf("%s: got %d, %v; want %d, %v", timestamp, got, ok, want.Unix(), wantOK)
		}
	}
}

func TestTimelineKeepsEveryRequestInItsPeriod(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	earliest := time.Date(0, 1, 1, 0, 0, 0, 0, time.FixedZone("", 24*hour)).Unix()
	latest := time.Date(10_000, 1, 2, 0, 0, 0, 0, time.UTC).Unix()
	for extent := latest - earliest; extent > 0; extent /= 3 {
		from := earliest + random.Int64N(latest-earliest-extent+1)
		times := []int64{from + extent/2, from, from + extent}
		for range 200 {
			times = append(times, from+random.Int64N(extent))
		}
		var parts [3]timeline
		for _, unix := range times {
			parts[random.IntN(2)].add(unix, 2)
		}
		parts[2].merge(&parts[0])
		parts[2].merge(&parts[1])

		r := parts[2].report()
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

func TestScanDoesNotAllocate(t *testing.T) {
	s, offset := newScanner(0), int64(0)
	if n := testing.AllocsPerRun(100, func() { offset++; s.scan("a.log", offset, combined) }); n != 0 {
		t.Errorf("%v allocations a line", n)
	}
}
