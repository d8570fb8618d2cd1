package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // for --timezone in a container that has no zone files

	"github.com/hibana-go/hibana/accesslog"
)

// options turns the flags into the analyzer's options. Times such as "2h" count back from now.
func (f *logsFlags) options(now time.Time) (opts accesslog.Options, err error) {
	opts = accesslog.Options{
		Top: int(f.top), LogFormat: f.logFormat, ForwardedClient: f.client == "forwarded",
		Group: f.group, Status: strings.Join(f.statuses, ","), Path: f.path,
	}
	if !opts.ForwardedClient && f.client != "address" {
		return opts, fmt.Errorf("--client is address or forwarded, not %q", f.client)
	}
	if opts.Location, err = parseZone(f.timezone); err != nil {
		return opts, fmt.Errorf("--timezone: %w", err)
	}
	if opts.Since, err = parseMoment(f.since, now, opts.Location); err != nil {
		return opts, fmt.Errorf("--since: %w", err)
	}
	if opts.Until, err = parseMoment(f.until, now, opts.Location); err != nil {
		return opts, fmt.Errorf("--until: %w", err)
	}
	if err := opts.Validate(); err != nil {
		return opts, errors.New(strings.TrimPrefix(err.Error(), "accesslog: "))
	}
	return opts, nil
}

func parseZone(name string) (*time.Location, error) {
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if t, err := time.Parse(layout, name); err == nil {
			_, offset := t.Zone()
			return time.FixedZone(t.Format("-07:00"), offset), nil
		}
	}
	switch strings.ToLower(name) {
	case "local":
		return time.Local, nil
	case "utc":
		return time.UTC, nil
	}
	location, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("%q is not a zone such as Europe/Berlin, Local or +05:30", name)
	}
	return location, nil
}

// momentLayouts includes the ways in which logs and the report write times, so that one can be pasted.
var momentLayouts = []string{
	time.DateOnly, "2006-01-02 15:04", time.DateTime, "2006-01-02T15:04", "2006-01-02T15:04:05",
	time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 -0700",
	"2/Jan/2006:15:04:05 -0700", "2/Jan/2006:15:04:05", "2006-01-02 15:04 -07:00", "2006-01-02 15:04:05 -07:00",
}

// parseMoment reads a time, by default in zone, or a length of time before now. "" gives the zero time.
func parseMoment(text string, now time.Time, zone *time.Location) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return now.Add(-ago), nil
	}
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return now.In(zone).AddDate(0, 0, -int(days)), nil
		}
	}
	if before, inUTC := strings.CutSuffix(text, " UTC"); inUTC {
		text, zone = before, time.UTC
	}
	for _, layout := range momentLayouts {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return t, nil
		}
	}
	for _, layout := range []string{"2006-01-02 15:04 MST", "2006-01-02 15:04:05 MST"} {
		// An abbreviation means different things in different places, so it must be one of zone's.
		if t, err := time.ParseInLocation(layout, text, zone); err == nil && t.Location() == zone {
			return t, nil
		} else if err == nil {
			return time.Time{}, fmt.Errorf("%q is not on the clock of %s; give its zone with --timezone", text, zone)
		}
	}
	return time.Time{}, fmt.Errorf("%q is neither a time such as '2026-03-04 10:00' nor an age such as 90m or 7d", text)
}
