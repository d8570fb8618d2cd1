package accesslog

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"
)

// scanned makes a report without the engine.
func scanned(path string, lines ...string) *Report {
	return scannedWith(Options{Top: 10}, path, lines...)
}

func scannedWith(opts Options, path string, lines ...string) *Report {
	rules, err := opts.compile()
	if err != nil {
		panic(err)
	}
	measures := map[string]measure{}
	s := newScanner(rules, 0, func(key string, m measure) {
		if before, ok := measures[key]; ok {
			m = m.plus(before)
		}
		measures[key] = m
	})
	for i, line := range lines {
		s.scan(path, int64(i), line)
	}
	tally, best := s.finish(), newLeaders(opts.Top)
	for key, m := range measures {
		best.add(key, m)
	}
	return newReport(tally, best, rules)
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
	r := scanned(odd, odd+" - -"+at+`"GET /`+odd+` HTTP/1.1" 500 1 "`+odd+`" "bot`+odd+`" rt=0.001`, odd)
	// The line's client and endpoint are listed by hits and by bytes, the endpoint also as a failure and
	// twice by time, the agent also as a bot. The malformed line has a path and a text.
	const shown = 4 + 3 + 3 + 2
	text, json, html := outputs(t, r, odd)
	for _, c := range []struct {
		out, want string
		times     int
	}{
		{text, `<img>\x1b]0;x\a\u009b\u202e\x7f\xff\U000e0001é`, shown},
		{json, `<img>\u001b]0;x\u0007\u009b\u202e\u007f\\xff\udb40\udc01é`, shown + 1}, // and the file of a format
		{html, `&lt;img&gt;\x1b]0;x\a\u009b\u202e\x7f\xff\U000e0001é`, shown + 2},      // and the title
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
		"Requests per 15 minutes", "2025-02-05 23:45:00 UTC\n5xx: 1", "1 KiB to under 4 KiB", "empty", "2xx: 50.0%", "503 Service Unavailable",
		"5xx per 15 minutes", "Highest: 1 from 2025-02-05 23:45 UTC", "503 /b", "Client errors (4xx)",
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

func TestLongNamesThatDifferLookDifferent(t *testing.T) {
	start, middle := "/"+strings.Repeat("é", 150), strings.Repeat("x", 500)
	names := []string{
		"/short", "/other" + middle, start, start + "a", start[:199] + "ü" + middle,
		start + "a" + middle + "1" + middle, start + "a" + middle + "2" + middle,
		start + "b" + middle + "1" + middle, start + "b" + middle + "2" + middle,
	}
	shown := labels(names)
	for i, label := range shown {
		if slices.Index(shown, label) != i || len(label) > 400 || strings.Contains(label, `\x`) {
			t.Errorf("name %d is shown as %s", i, label)
		}
	}
	if shown[0] != "/short" || shown[1] != excerpt(names[1]) {
		t.Errorf("got %q for names that are like no other", shown[:2])
	}
}

func TestTimeTaken(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0: "0 ms", 42 * time.Microsecond: "0.042 ms", 25_120 * time.Microsecond: "25.1 ms", 999_700 * time.Microsecond: "1 s",
		100 * time.Second: "100 s", 90 * time.Minute: "90 min", math.MaxInt64: "2,562,048 h",
	} {
		if got := timeTaken(d); got != want {
			t.Errorf("%v: got %s, want %s", d, got, want)
		}
	}
}
