package accesslog

import (
	"encoding/json"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

type jsonReport struct {
	Lines             int64            `json:"lines"`
	Parsed            int64            `json:"parsed"`
	Malformed         int64            `json:"malformed"`
	Blank             int64            `json:"blank"`
	Bytes             jsonSizes        `json:"bytes"`
	Status            map[string]int64 `json:"status"`
	TopClients        []jsonClient     `json:"top_clients"`
	TopEndpoints      []jsonEndpoint   `json:"top_endpoints"`
	DistinctClients   int64            `json:"distinct_clients"`
	DistinctEndpoints int64            `json:"distinct_endpoints"`
	FirstRequest      *string          `json:"first_request"`
	LastRequest       *string          `json:"last_request"`
	FirstMalformed    []jsonMalformed  `json:"first_malformed"`
}

type jsonSizes struct {
	Total *big.Int `json:"total"`
	Min   *int64   `json:"min"`
	Max   *int64   `json:"max"`
	Mean  *float64 `json:"mean"`
}

type jsonClient struct {
	Client logged `json:"client"`
	Count  int64  `json:"count"`
}

type jsonEndpoint struct {
	Endpoint logged `json:"endpoint"`
	Count    int64  `json:"count"`
}

type jsonMalformed struct {
	File   logged `json:"file"`
	Line   int64  `json:"line"`
	Offset int64  `json:"offset"`
	Reason string `json:"reason"`
	Text   logged `json:"text"`
}

// WriteJSON writes the report as one JSON object, whose keys docs/logs.md lists.
func (r *Report) WriteJSON(w io.Writer) error {
	out := jsonReport{
		Lines: r.Lines, Parsed: r.Parsed, Malformed: r.Malformed, Blank: r.Blank,
		Bytes:             jsonSizes{Total: r.Sizes.Total},
		Status:            map[string]int64{},
		TopClients:        convert(r.Clients.Top, func(c Count) jsonClient { return jsonClient{logged(c.Name), c.Hits} }),
		TopEndpoints:      convert(r.Endpoints.Top, func(c Count) jsonEndpoint { return jsonEndpoint{logged(c.Name), c.Hits} }),
		DistinctClients:   r.Clients.Distinct,
		DistinctEndpoints: r.Endpoints.Distinct,
		FirstMalformed: convert(r.FirstMalformed, func(m MalformedLine) jsonMalformed {
			return jsonMalformed{logged(m.Path), m.Number, m.Offset, m.Reason, logged(m.Text)}
		}),
	}
	if r.Parsed > 0 {
		out.Bytes.Min, out.Bytes.Max, out.Bytes.Mean = &r.Sizes.Min, &r.Sizes.Max, &r.Sizes.Mean
	}
	if r.Timeline.Step > 0 {
		out.FirstRequest, out.LastRequest = new(r.Timeline.First.Format(time.RFC3339)), new(r.Timeline.Last.Format(time.RFC3339))
	}
	for status, n := range r.Status {
		out.Status[fmt.Sprintf("%03d", status)] = n
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(out)
}

// convert never returns nil, so that an empty list is [] in JSON.
func convert[T, U any](items []T, f func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = f(item)
	}
	return converted
}

// logged is text from a log. Package json would let DEL and the C1 controls through to a terminal,
// and turn all bytes that are not UTF-8 into the same character.
type logged string

func (l logged) MarshalJSON() ([]byte, error) {
	out := []byte{'"'}
	for s := string(l); s != ""; {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			out = fmt.Appendf(out, `\\x%02x`, s[0]) // as Apache itself logs such a byte
		case strings.ContainsRune(`"\`, r):
			out = append(out, '\\', s[0])
		case strconv.IsGraphic(r):
			out = append(out, s[:size]...)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		}
		s = s[size:]
	}
	return append(out, '"'), nil
}
