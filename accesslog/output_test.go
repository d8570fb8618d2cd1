package accesslog

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// scanned makes a report without the engine.
func scanned(path string, lines ...string) *Report {
	s, best := newScanner(0), newLeaders(10)
	for i, line := range lines {
		if r := s.scan(path, int64(i), line); r != nil {
			best.add(r.Client, hits{asClient: 1}).add(r.Endpoint, hits{asEndpoint: 1})
		}
	}
	r := s.report()
	r.Clients, r.Endpoints = best.clients.ranking(), best.endpoints.ranking()
	return r
}

func outputs(t *testing.T, r *Report, title string) (text, json, html string) {
	t.Helper()
	var out [3]bytes.Buffer
	for _, err := range []error{r.WriteText(&out[0]), r.WriteJSON(&out[1]), r.WriteHTML(&out[2], title)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return out[0].String(), out[1].String(), out[2].String()
}

func decodeJSON(t *testing.T, data []byte) map[string]any {
	t.Helper()
	var object map[string]any
	if err := json.Unmarshal(data, &object); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return object
}

func TestLogContentStaysText(t *testing.T) {
	const odd = "<img>\x1b]0;x\a\u009b\u202e\x7f\xff\U000e0001é"
	r := scanned(odd, odd+" - -"+at+`"GET /`+odd+` HTTP/1.1" 200 1`, odd)
	text, json, html := outputs(t, r, odd)
	for _, c := range []struct {
		out, want string
		times     int
	}{
		{text, `<img>\x1b]0;x\a\u009b\u202e\x7f\xff\U000e0001é`, 4},
		{json, `<img>\u001b]0;x\u0007\u009b\u202e\u007f\\xff\udb40\udc01é`, 4},
		{html, `&lt;img&gt;\x1b]0;x\a\u009b\u202e\x7f\xff\U000e0001é`, 6},
	} {
		raw := strings.ContainsFunc(c.out, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) })
		if raw || !utf8.ValidString(c.out) || strings.Count(c.out, c.want) != c.times {
			t.Errorf("want %s %d times, and nothing raw, in:\n%q", c.want, c.times, c.out)
		}
	}
}

func TestQuotesAndBackslashesStayAsLogged(t *testing.T) {
	const logged = `/a\"b\\"c\x22\`
	if got := printable(logged + "\n"); got != logged+`\n` {
		t.Errorf("got %s", got)
	}
}

func TestPageHasItsChartsAndLoadsNothing(t *testing.T) {
	_, _, html := outputs(t, scanned("a.log",
		`a - - [05/Feb/2025:00:10:00 +0000] "GET /a HTTP/1.1" 200 1500`,
		`b - - [05/Feb/2025:23:59:00 +0000] "GET /b HTTP/1.1" 503 -`), "a.log")
	for _, want := range []string{
		"Requests per 15 minutes", "2025-02-05 23:45:00 UTC\n5xx: 1", "1 KiB to under 2 KiB: 1", "empty: 1", "2xx: 50.0%", "503 Service Unavailable",
	} {
		if !strings.Contains(html, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	for _, unwanted := range []string{"<script", "src=", "href=", "url(", "ZgotmplZ", "NaN"} {
		if strings.Contains(html, unwanted) {
			t.Errorf("the page has %q", unwanted)
		}
	}
}

func TestExtremeReportsCanBeWritten(t *testing.T) {
	for _, lines := range [][]string{
		nil,
		{"junk"},
		{`a - - [someday 1] "-" 000 -`},
		{`a - - [01/Jan/0000:00:00:00 +2300] "-" 999 1`, `b - - [31/Dec/9999:23:59:59 -2300] "-" 200 9223372036854775807`},
		{origin + `"GET /` + strings.Repeat("é", 1<<16) + ` HTTP/1.1" 200 1`},
	} {
		text, json, html := outputs(t, scanned("a.log", lines...), "a.log")
		decodeJSON(t, []byte(json))
		if both := text + html; len(both) > 1<<16 || strings.Contains(both, "NaN") || strings.Contains(both, `\x`) {
			t.Errorf("%.80q gave:\n%s", lines, both)
		}
	}
}
