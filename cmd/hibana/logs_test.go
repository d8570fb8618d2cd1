package main

import (
	"slices"
	"testing"
	"time"
)

func TestLogsAreListedTogether(t *testing.T) {
	got := commaLists([]string{"access.log", "access.log.1", "a,b.log", "old/*.gz", "-", "{x,y}.log", "", "last"})
	want := []string{"access.log,access.log.1", "a,b.log", "old/*.gz,-", "{x,y}.log", "", "last"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLogsReadsMoments(t *testing.T) {
	now := time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)
	zone, err := parseZone("+0530")
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"90m":                        "2026-03-04 10:30:00",
		"7d":                         "2026-02-25 12:00:00",
		"2026-03-04":                 "2026-03-03 18:30:00",
		"2026-03-04 10:00":           "2026-03-04 04:30:00",
		"2026-03-04 10:00 UTC":       "2026-03-04 10:00:00",
		"2026-03-04T10:00:05-01:00":  "2026-03-04 11:00:05",
		"04/Mar/2026:10:00:05 +0100": "2026-03-04 09:00:05",
	} {
		if got, err := parseMoment(text, now, zone); err != nil || got.UTC().Format(time.DateTime) != want {
			t.Errorf("%s: got %v, %v; want %s UTC", text, got, err, want)
		}
	}
}

func TestLogsReadsTheTimesThatItShows(t *testing.T) {
	want := time.Date(2026, 7, 4, 12, 0, 0, 0, time.UTC)
	for _, name := range []string{"UTC", "Europe/Berlin", "Europe/Istanbul", "+05:30"} {
		zone, err := parseZone(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, layout := range []string{"2006-01-02 15:04 MST", "2006-01-02 15:04:05 MST"} {
			shown := want.In(zone).Format(layout)
			if got, err := parseMoment(shown, time.Time{}, zone); err != nil || !got.Equal(want) {
				t.Errorf("%s: got %v, %v", shown, got, err)
			}
		}
		if got, err := parseMoment("2026-07-04 12:00 PDT", time.Time{}, zone); err == nil {
			t.Errorf("in %s, another zone's time was read as %v", name, got)
		}
	}
}
