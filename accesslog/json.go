package accesslog

import (
	"encoding/json"
	"fmt"
	"io"
	"math/big"
	"time"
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

	Requests         int64          `json:"requests"`
	Formats          []jsonFormat   `json:"formats"`
	Notes            []string       `json:"notes"`
	ServerErrors     jsonFailures   `json:"server_errors"`
	ClientErrors     jsonFailures   `json:"client_errors"`
	Durations        *jsonDurations `json:"durations"`
	ClientsByBytes   []jsonClient   `json:"clients_by_bytes"`
	EndpointsByBytes []jsonEndpoint `json:"endpoints_by_bytes"`
	Referrers        jsonRanking    `json:"referrers"`
	Hosts            jsonRanking    `json:"hosts"`
	UserAgents       jsonRanking    `json:"user_agents"`
	Bots             *jsonBots      `json:"bots"`
	BusiestHour      *jsonPeak      `json:"busiest_hour"`
	BusiestMinute    *jsonPeak      `json:"busiest_minute"`
	Timeline         jsonTimeline   `json:"timeline"`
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
	Bytes  int64  `json:"bytes,omitzero"`
}

type jsonEndpoint struct {
	Endpoint logged `json:"endpoint"`
	Count    int64  `json:"count"`
	Bytes    int64  `json:"bytes,omitzero"`
}

type jsonMalformed struct {
	File   logged `json:"file"`
	Line   int64  `json:"line"`
	Offset int64  `json:"offset"`
	Reason string `json:"reason"`
	Text   logged `json:"text"`
}

type jsonFormat struct {
	Format  string   `json:"format"`
	Wrapper string   `json:"wrapper,omitzero"`
	Lines   int64    `json:"lines"`
	Files   []logged `json:"files"`
}

type jsonFailures struct {
	Count    int64         `json:"count"`
	Distinct int64         `json:"distinct"`
	Top      []jsonFailure `json:"top"`
}

type jsonFailure struct {
	Endpoint logged  `json:"endpoint"`
	Status   int     `json:"status"`
	Count    int64   `json:"count"`
	First    *string `json:"first"`
	Last     *string `json:"last"`
}

type jsonDurations struct {
	Count     int64         `json:"count"`
	Estimated jsonEstimates `json:"estimated"`
	Max       float64       `json:"max_ms"`
	Slowest   []jsonTiming  `json:"slowest"`
	MostTime  []jsonTiming  `json:"most_time"`
}

type jsonEstimates struct {
	P50 float64 `json:"p50_ms"`
	P95 float64 `json:"p95_ms"`
	P99 float64 `json:"p99_ms"`
}

type jsonTiming struct {
	Endpoint logged  `json:"endpoint"`
	Count    int64   `json:"count"`
	Mean     float64 `json:"mean_ms"`
	Max      float64 `json:"max_ms"`
	Total    float64 `json:"total_ms"`
}

type jsonRanking struct {
	Distinct int64      `json:"distinct"`
	Top      []jsonName `json:"top"`
}

type jsonName struct {
	Name  logged `json:"name"`
	Count int64  `json:"count"`
}

type jsonBots struct {
	Count int64   `json:"count"`
	OutOf int64   `json:"out_of"`
	Share float64 `json:"share"`
	jsonRanking
}

type jsonPeak struct {
	Start string `json:"start"`
	Count int64  `json:"count"`
}

type jsonTimeline struct {
	StepSeconds int64        `json:"step_seconds"`
	Undated     int64        `json:"undated"`
	Strays      int64        `json:"strays"`
	Periods     []jsonPeriod `json:"periods"`
}

type jsonPeriod struct {
	Start string `json:"start"`
	Count int64  `json:"count"`
	// Status has only the classes that occur.
	Status map[string]int64 `json:"status"`
}

// WriteJSON writes the report as one JSON object, whose keys docs/logs.md lists.
func (r *Report) WriteJSON(w io.Writer) error {
	out := jsonReport{
		Lines: r.Lines, Parsed: r.Parsed, Malformed: r.Malformed, Blank: r.Blank,
		Bytes:             jsonSizes{Total: r.Sizes.Total},
		Status:            map[string]int64{},
		TopClients:        convert(r.Clients.Top, func(c Count) jsonClient { return jsonClient{logged(c.Name), c.Hits, 0} }),
		TopEndpoints:      convert(r.Endpoints.Top, func(c Count) jsonEndpoint { return jsonEndpoint{logged(c.Name), c.Hits, 0} }),
		DistinctClients:   r.Clients.Distinct,
		DistinctEndpoints: r.Endpoints.Distinct,
		FirstMalformed: convert(r.FirstMalformed, func(m MalformedLine) jsonMalformed {
			return jsonMalformed{logged(m.Path), m.Number, m.Offset, m.Reason, logged(m.Text)}
		}),

		Requests: r.Requests(),
		Formats: convert(r.Formats, func(f FoundFormat) jsonFormat {
			return jsonFormat{f.Name, f.Wrapper, f.Lines, convert(f.Files, func(path string) logged { return logged(path) })}
		}),
		Notes:            append([]string{}, r.Notes...),
		ServerErrors:     r.ServerErrors.json(),
		ClientErrors:     r.ClientErrors.json(),
		Durations:        r.Durations.json(),
		ClientsByBytes:   convert(r.ClientsByBytes, func(v Volume) jsonClient { return jsonClient{logged(v.Name), v.Hits, v.Bytes} }),
		EndpointsByBytes: convert(r.EndpointsByBytes, func(v Volume) jsonEndpoint { return jsonEndpoint{logged(v.Name), v.Hits, v.Bytes} }),
		Referrers:        r.Referrers.json(),
		Hosts:            r.Hosts.json(),
		UserAgents:       r.UserAgents.json(),
		BusiestHour:      r.BusiestHour.json(),
		BusiestMinute:    r.BusiestMinute.json(),
		Timeline:         jsonTimeline{int64(r.Activity.Step / time.Second), r.Undated, r.Activity.Strays, convert(r.Activity.Periods, Period.json)},
	}
	if b := r.Bots; b.OutOf > 0 {
		out.Bots = &jsonBots{b.Hits, b.OutOf, float64(b.Hits) / float64(b.OutOf), b.Agents.json()}
	}
	if r.Requests() > 0 {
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

func (f Failures) json() jsonFailures {
	return jsonFailures{f.Hits, f.Distinct, convert(f.Top, func(f Failure) jsonFailure {
		out := jsonFailure{Endpoint: logged(f.Endpoint), Status: f.Status, Count: f.Hits}
		if !f.Last.IsZero() {
			out.First, out.Last = new(f.First.Format(time.RFC3339)), new(f.Last.Format(time.RFC3339))
		}
		return out
	})}
}

func (d Durations) json() *jsonDurations {
	if d.Hits == 0 {
		return nil
	}
	ms := func(d time.Duration) float64 { return float64(d.Microseconds()) / 1e3 }
	timing := func(t Timing) jsonTiming {
		return jsonTiming{logged(t.Endpoint), t.Hits, ms(t.Mean), ms(t.Max), ms(t.Total)}
	}
	return &jsonDurations{d.Hits, jsonEstimates{ms(d.P50), ms(d.P95), ms(d.P99)}, ms(d.Max), convert(d.Slowest, timing), convert(d.MostTime, timing)}
}

func (r Ranking) json() jsonRanking {
	return jsonRanking{r.Distinct, convert(r.Top, func(c Count) jsonName { return jsonName{logged(c.Name), c.Hits} })}
}

func (p Peak) json() *jsonPeak {
	if p.Hits == 0 {
		return nil
	}
	return &jsonPeak{p.Start.Format(time.RFC3339), p.Hits}
}

func (p Period) json() jsonPeriod {
	out := jsonPeriod{Start: p.Start.Format(time.RFC3339), Status: map[string]int64{}}
	for class, n := range p.ByClass {
		if n > 0 {
			out.Count += n
			out.Status[classNames[class]] = n
		}
	}
	return out
}

// convert never returns nil, so that an empty list is [] in JSON.
func convert[T, U any](items []T, f func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = f(item)
	}
	return converted
}
