package accesslog

import (
	"errors"
	"fmt"
	"time"

	"github.com/hibana-go/hibana/accesslog/internal/logline"
	"github.com/hibana-go/hibana/rdd"
)

// Options says how [Analyze] reads the logs, which requests it counts, and how many names it lists.
type Options struct {
	// Top is the length of each list.
	Top int
	// ClientsAbove, if set, lists every client with more hits than its value, however many they are.
	ClientsAbove rdd.Optional[int64]

	// LogFormat is one of [FormatNames], a W3C #Fields line, or a format string of nginx or Apache.
	// If it is empty, the formats are recognized.
	LogFormat string
	// ForwardedClient takes the client from X-Forwarded-For, in the lines that have it.
	ForwardedClient bool
	// Group counts endpoints without their query strings, and with ":id" in place of numbers and
	// hexadecimal identifiers: /users/17?x=1 as /users/:id.
	Group bool
	// Location is the clock by which times are shown, and hours and days begin. Nil means UTC.
	Location *time.Location

	// Since and Until, unless zero, keep the requests from Since up to but not including Until.
	// Requests count as made on the whole second. Those with no readable time are left out.
	Since, Until time.Time
	// Status, unless empty, keeps the statuses in a list such as "404,5xx".
	Status string
	// Path, unless empty, keeps the endpoints that start with it, before or after grouping.
	// An asterisk in it stands for any text.
	Path string
}

// Validate returns the error that [Analyze] would give for these options, without reading any log.
func (o Options) Validate() error {
	_, err := o.compile()
	return err
}

func (o Options) compile() (*rules, error) {
	if o.Top < 0 {
		return nil, fmt.Errorf("accesslog: Top is %d; it cannot be negative", o.Top)
	}
	if !o.Since.IsZero() && !o.Until.IsZero() && !o.Since.Before(o.Until) {
		return nil, errors.New("accesslog: the time range is empty: since must be before until")
	}
	reader, err := logline.NewReader(o.LogFormat)
	if err != nil {
		return nil, fmt.Errorf("accesslog: log format: %w", err)
	}
	filter, err := newFilter(o.Since, o.Until, o.Status, o.Path)
	if err != nil {
		return nil, fmt.Errorf("accesslog: %w", err)
	}
	return &rules{reader: reader, filter: filter, forwarded: o.ForwardedClient, group: o.Group, calendar: newCalendar(o.Location)}, nil
}
