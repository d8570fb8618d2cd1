package accesslog

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	crawler = "Mozilla/5.0 (compatible; Googlebot/2.1)"
	firefox = "Mozilla/5.0 (X11; Linux x86_64) Firefox/128.0"
)

// shopLog has a broken /users/17, and one request with no readable time.
var shopLog = []string{
	`a.example 192.0.2.1 - - [04/Mar/2026:10:20:00 +0000] "GET /users/17?x=1 HTTP/1.1" 500 10 "https://r.example/" "` + firefox + `" rt=0.100`,
	`a.example 192.0.2.1 - - [04/Mar/2026:10:40:10 +0000] "GET /users/18 HTTP/1.1" 200 20 "https://r.example/" "` + firefox + `" rt=0.200`,
	`b.example 192.0.2.2 - - [04/Mar/2026:11:10:00 +0000] "GET /big.iso HTTP/1.1" 200 5000 "-" "` + crawler + `" rt=0.350`,
	`a.example 192.0.2.1 - - [04/Mar/2026:10:40:59 +0000] "GET /users/17?x=1 HTTP/1.1" 500 10 "-" "` + firefox + `" rt=0.300`,
	`a.example 192.0.2.3 - - [04/Mar/2026:11:15:00 +0000] "-" 400 0 "-" "-"`,
	`a.example 192.0.2.3 - - [4 mars 2026] "GET /gone HTTP/1.1" 404 0 "-" "-"`,
}

func TestQuestions(t *testing.T) {
	r := scanned("shop.log", shopLog...)
	checkJSON(t, r, []byte(`{
		"requests": 6,
		"formats": [{"format": "combined", "lines": 6, "files": ["shop.log"]}],
		"server_errors": {"count": 2, "distinct": 1, "top": [
			{"endpoint": "/users/17?x=1", "status": 500, "count": 2, "first": "2026-03-04T10:20:00Z", "last": "2026-03-04T10:40:59Z"}]},
		"client_errors": {"count": 2, "distinct": 2, "top": [
			{"endpoint": "", "status": 400, "count": 1, "first": "2026-03-04T11:15:00Z", "last": "2026-03-04T11:15:00Z"},
			{"endpoint": "/gone", "status": 404, "count": 1, "first": null, "last": null}]},
		"busiest_hour": {"start": "2026-03-04T10:00:00Z", "count": 3},
		"busiest_minute": {"start": "2026-03-04T10:40:00Z", "count": 2},
		"clients_by_bytes": [{"client": "192.0.2.2", "count": 1, "bytes": 5000}, {"client": "192.0.2.1", "count": 3, "bytes": 40}],
		"endpoints_by_bytes": [{"endpoint": "/big.iso", "count": 1, "bytes": 5000},
			{"endpoint": "/users/17?x=1", "count": 2, "bytes": 20}, {"endpoint": "/users/18", "count": 1, "bytes": 20}],
		"referrers": {"distinct": 1, "top": [{"name": "https://r.example/", "count": 2}]},
		"hosts": {"distinct": 2, "top": [{"name": "a.example", "count": 5}, {"name": "b.example", "count": 1}]},
		"user_agents": {"distinct": 2, "top": [{"name": "`+firefox+`", "count": 3}, {"name": "`+crawler+`", "count": 1}]},
		"bots": {"count": 1, "out_of": 4, "share": 0.25, "distinct": 1, "top": [{"name": "`+crawler+`", "count": 1}]},
		"notes": ["The counts over time leave out 1 request with no readable time."]}`))

	const ms = time.Millisecond
	big, broken, other := Timing{"/big.iso", 1, 350 * ms, 350 * ms, 350 * ms}, Timing{"/users/17?x=1", 2, 200 * ms, 300 * ms, 400 * ms}, Timing{"/users/18", 1, 200 * ms, 200 * ms, 200 * ms}
	if d := r.Durations; d.Hits != 4 || !slices.Equal(d.Slowest, []Timing{big, broken, other}) || !slices.Equal(d.MostTime, []Timing{broken, big, other}) {
		t.Errorf("got the durations %+v", d)
	}

	timeline := decodeJSON(t, asJSON(t, r))["timeline"].(map[string]any)
	want := map[string]any{"start": "2026-03-04T10:40:00Z", "count": 2.0, "status": map[string]any{"2xx": 1.0, "5xx": 1.0}}
	if periods := timeline["periods"].([]any); timeline["step_seconds"] != 60.0 || timeline["undated"] != 1.0 || len(periods) != 56 || !reflect.DeepEqual(periods[20], want) {
		t.Errorf("got the timeline %v", timeline)
	}
}

func TestPercentilesAreWithinOnePercent(t *testing.T) {
	var lines []string
	for i := 1; i <= 1000; i++ {
		lines = append(lines, fmt.Sprintf("%s rt=%.3f", combined, float64(i)/1000))
	}
	r := scanned("a.log", lines...)
	for want, got := range map[float64]time.Duration{0.5: r.Durations.P50, 0.95: r.Durations.P95, 0.99: r.Durations.P99} {
		if math.Abs(got.Seconds()/want-1) > 0.01 {
			t.Errorf("got %v, want %v s", got, want)
		}
	}
	text, json, html := outputs(t, r, "")
	if r.Durations.Max != time.Second || !strings.Contains(text, "(estimates") || !strings.Contains(json, `"estimated"`) || !strings.Contains(html, "estimate,") {
		t.Errorf("want an exact maximum and marked estimates in:\n%s", text)
	}
}

func TestFilters(t *testing.T) {
	at := func(clock string) time.Time {
		when, _ := time.Parse(time.DateTime, "2026-03-04 "+clock)
		return when
	}
	for opts, want := range map[Options]int64{
		{Since: at("10:40:10")}:                                4,
		{Since: at("10:40:10.5")}:                              3,
		{Until: at("10:40:10")}:                                1,
		{Since: at("10:30:00"), Until: at("11:15:00")}:         3,
		{Status: "5xx"}:                                        2,
		{Status: "404, 2XX"}:                                   3,
		{Status: "40x"}:                                        2,
		{Path: "/users/"}:                                      3,
		{Path: "users"}:                                        0,
		{Path: "*.iso"}:                                        1,
		{Path: "/u*/1*x"}:                                      2,
		{Path: "/users/:id", Group: true}:                      3,
		{Path: "/users/18", Group: true}:                       1,
		{Path: "/users", Status: "500", Until: at("10:30:00")}: 1,
	} {
		r := scannedWith(opts, "shop.log", shopLog...)
		var counted int64
		for _, n := range r.Status {
			counted += n
		}
		if outputs(t, r, ""); r.Parsed != 6 || r.Requests() != want || counted != want || r.Err() != nil {
			t.Errorf("%+v: %d requests, %d by status, of %d; want %d", opts, r.Requests(), counted, r.Parsed, want)
		}
	}
	for _, opts := range []Options{{Status: "5"}, {Status: "xxx"}, {Status: "404,"}, {Status: "+40"}, {Since: at("11:00:00"), Until: at("10:00:00")}, {LogFormat: "?"}} {
		if opts.Validate() == nil {
			t.Errorf("%+v passed as valid", opts)
		}
	}
}

func TestGrouped(t *testing.T) {
	for endpoint, want := range map[string]string{
		"/users/17?x=1":                           "/users/:id",
		"/users/17/orders/4/":                     "/users/:id/orders/:id/",
		"/images/17.webp":                         "/images/:id.webp",
		"/blob/3f2a9c1b77e0/raw":                  "/blob/:id/raw",
		"/o/123e4567-e89b-12d3-a456-426614174000": "/o/:id",
		"/api/v2/feed/deadbeef/b2b/2026-03-04":    "/api/v2/feed/deadbeef/b2b/2026-03-04",
		"/lib/3.7.1/x.js":                         "/lib/3.7.1/x.js",
		"/?q=/17":                                 "/",
		"10.0.0.1:443":                            "10.0.0.1:443",
	} {
		if got := grouped(endpoint); got != want {
			t.Errorf("%s: got %s, want %s", endpoint, got, want)
		}
	}
}

func TestHoursAreThoseOfTheZone(t *testing.T) {
	r := scannedWith(Options{Top: 1, Location: time.FixedZone("IST", 5*hour+30*minute)}, "shop.log", shopLog...)
	checkJSON(t, r, []byte(`{"first_request": "2026-03-04T15:50:00+05:30", "busiest_hour": {"start": "2026-03-04T16:00:00+05:30", "count": 4}}`))
	text, _, html := outputs(t, r, "")
	if both := text + html; strings.Contains(both, "UTC") || !strings.Contains(text, "2026-03-04 15:50:00 to 16:10:59  500") {
		t.Errorf("got\n%s", text)
	}
}

func TestProxyIsPointedOut(t *testing.T) {
	via := func(proxy, forwarded string, n int) []string {
		return slices.Repeat([]string{proxy + " - -" + at + okGet + ` "-" "-" "` + forwarded + `"`}, n)
	}
	behind := append(via("10.0.0.2", "192.0.2.9, 10.0.0.7", 19), via("127.0.0.1", "-", 1)...)
	for name, c := range map[string]struct {
		lines        []string
		forwarded    bool
		client, note string
	}{
		"behind a proxy":     {behind, false, "10.0.0.2", "95.0% of the requests come from 10.0.0.2"},
		"with the option":    {behind, true, "192.0.2.9", ""},
		"a public address":   {via("198.51.100.1", "192.0.2.9", 20), false, "198.51.100.1", ""},
		"no such field":      {via("10.0.0.2", "-", 20), false, "10.0.0.2", ""},
		"the option in vain": {via("10.0.0.2", "-", 20), true, "10.0.0.2", "changed nothing"},
		"no client at all":   {[]string{`{"ts":1772618405,"who":"192.0.2.9","uri":"/","status":200,"size":1}`}, false, "-", "No client was found in 1 request"},
		"one of many":        {append(via("10.0.0.2", "192.0.2.9", 12), via("10.0.0.3", "-", 8)...), false, "10.0.0.2", ""},
	} {
		r := scannedWith(Options{Top: 1, ForwardedClient: c.forwarded}, "a.log", c.lines...)
		if notes := strings.Join(r.Notes, ""); r.Clients.Top[0].Name != c.client || !strings.Contains(notes, c.note) || (notes == "") != (c.note == "") {
			t.Errorf("%s: got %v and the notes %q", name, r.Clients.Top, notes)
		}
	}
}

func TestCountsStayExactPastTheScannersMemory(t *testing.T) {
	var lines []string
	for i := range 9000 {
		lines = append(lines, fmt.Sprintf(`%s%s "/%d" "-"`, origin, okGet, i%3000))
	}
	if got := scanned("a.log", lines...).Referrers; got.Distinct != 3000 || got.Top[0] != (Count{"/0", 3}) {
		t.Errorf("got %v", got)
	}
}

func TestKeysKeepTheirKindAndName(t *testing.T) {
	var keys keyMaker
	for k := clientKind; k < kindLimit; k++ {
		for _, name := range []string{"", "/a", "10.0.0.1", "-", "*", "\x00", "\x02a", strings.Repeat("x", 5000)} {
			if gotKind, gotName := splitKey(keys.key(k, name)); gotKind != k || gotName != name {
				t.Errorf("kind %d and %.20q became %d and %.20q", k, name, gotKind, gotName)
			}
		}
	}
}

func TestScanDoesNotAllocate(t *testing.T) {
	rules, _ := Options{}.compile()
	s, offset := newScanner(rules, 0, func(string, measure) {}), int64(0)
	if n := testing.AllocsPerRun(100, func() { offset++; s.scan("a.log", offset, combined) }); n != 0 {
		t.Errorf("%v allocations a line", n)
	}
}
