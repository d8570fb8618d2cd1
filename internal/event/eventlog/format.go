// Package eventlog stores an application's events as JSON Lines.
//
// The first line is a header with the format's version. Every other line is one event:
//
//	{"format":"hibana-events","version":1}
//	{"time":"2026-01-02T15:04:05.123456789Z","kind":"jobEnd","event":{"job":1,"outcome":"succeeded"}}
//
// New kinds and fields keep the version, since readers skip what they do not know.
package eventlog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/hibana-go/hibana/internal/event"
)

// Extension ends the name of every log.
const Extension = ".jsonl"

const (
	formatName = "hibana-events"
	version    = 1
)

// ErrNotLog reports a file that does not start with a log's header.
var ErrNotLog = errors.New("not a Hibana event log")

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// Record is an event and its time.
type Record struct {
	At    time.Time
	Event event.Event
}

type line[E any] struct {
	Time  time.Time `json:"time"`
	Kind  string    `json:"kind"`
	Event E         `json:"event"`
}

func checkHeader(text []byte) error {
	var h header
	if json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &h) != nil || h.Format != formatName {
		return ErrNotLog
	}
	if h.Version != version {
		return fmt.Errorf("the log has format version %d, and this release reads version %d; use a newer hibana", h.Version, version)
	}
	return nil
}

// decode returns a record without an event for a kind that it does not know.
func decode(text []byte) (Record, error) {
	var l line[json.RawMessage]
	if err := json.Unmarshal(text, &l); err != nil {
		return Record{}, err
	}
	if l.Kind == "" || l.Time.IsZero() {
		return Record{}, errors.New("the line has no kind or no time")
	}
	r := Record{l.Time, event.New(l.Kind)}
	if r.Event == nil {
		return r, nil
	}
	return r, json.Unmarshal(l.Event, r.Event)
}
