package accesslog

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/hibana-go/hibana/accesslog/internal/logline"
)

const (
	stamp    = "05/Feb/2025:18:30:00 +0100"
	at       = " [" + stamp + "] "
	origin   = "10.0.0.1 - -" + at
	okGet    = `"GET /a HTTP/1.1" 200 7`
	combined = origin + `"GET /shop/cart?item=42 HTTP/1.1" 200 5120 "https://example.com/shop" "Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/128.0"`
)

var clientCases = map[string]string{ // what precedes the time: the client
	"10.0.0.1 - -":                                "10.0.0.1",
	"host.example.net - -":                        "host.example.net",
	"- - -":                                       "-",
	"fe80::1%en0 - -":                             "fe80::1%en0",
	"[2001:db8::7]:443 - -":                       "[2001:db8::7]:443",
	"\x00\x00\x0010.0.0.1 - -":                    "10.0.0.1",
	"\ufeff10.0.0.1 - -":                          "10.0.0.1",
	"  10.0.0.1  -  - ":                           "10.0.0.1",
	"10.0.0.1 | a.example |":                      "10.0.0.1",
	"10.0.0.1 ident ann":                          "10.0.0.1",
	"10.0.0.1 ident -":                            "10.0.0.1",
	"10.0.0.1 - Ann B Lee":                        "10.0.0.1",
	"10.0.0.1 ident Ann B Lee":                    "10.0.0.1",
	"10.0.0.1 - Lee, Ann":                         "10.0.0.1",
	"10.0.0.1 - ann,":                             "10.0.0.1",
	`10.0.0.1 - ""`:                               "10.0.0.1",
	"10.0.0.1 - ann [admin]":                      "10.0.0.1",
	"10.0.0.1 - [10.0.0.1] - -":                   "10.0.0.1",
	"10.0.0.1,10.0.0.2 - -":                       "10.0.0.1",
	"10.0.0.1, 10.0.0.2 - -":                      "10.0.0.1",
	"10.0.0.1, - -":                               "10.0.0.1",
	"unknown, 10.0.0.2, 10.0.0.3 - Ann Lee":       "unknown",
	"a.example:443 10.0.0.1 - -":                  "10.0.0.1",
	"a.example [2001:db8::7] - Ann Lee":           "[2001:db8::7]",
	"a.example:443 10.0.0.1, 10.0.0.2 - -":        "10.0.0.1",
	"Feb  5 18:30:00 web nginx[31]: 10.0.0.1 - -": "10.0.0.1",
	"web-1  | 2001:db8::7, 10.0.0.2 - ann":        "2001:db8::7",
	"2025-02-05T17:30:00Z stdout F 10.0.0.1 - -":  "10.0.0.1",

	`"10.0.0.1" - -`:           "10.0.0.1",
	`"10.0.0.1, 10.0.0.2" - -`: "10.0.0.1",
	"10.0.0.1 - ":              "10.0.0.1",
	"2025-02-05T17:30:00Z stdout F 10.0.0.1 - [10.0.0.1] - -": "10.0.0.1",
	"web-1  | 10.0.0.1 - [10.0.0.1] - -":                      "10.0.0.1",
}

func TestClient(t *testing.T) {
	for head, client := range clientCases {
		want := Record{client, stamp, "GET", "/a", 200, 7}
		if got, ok := Parse(head + at + okGet); !ok || got != want {
			t.Errorf("%q: got %+v, %v; want client %q", head, got, ok, client)
		}
	}
}

var requestCases = []struct {
	tail, endpoint string
	status         int
	size           int64
}{
	{`"GET /a?b=c%20d HTTP/2.0" 200 7 "-" "curl"`, "/a?b=c%20d", 200, 7},
	{`"GET /a HTTP/3" 304 -`, "/a", 304, 0},
	{`"GET /a HTTP/1.1" 000 007`, "/a", 0, 7},
	{`"GET /a HTTP/1.1" 200 9223372036854775807`, "/a", 200, math.MaxInt64},
	{`"GET /a HTTP/1.1" 200 7` + "\t0.003", "/a", 200, 7},
	{`"GET /a HTTP/1.1" 200 7 "-" "Mozi`, "/a", 200, 7},
	{`"GET /a HTTP/1.1" 200 7 "-" "Mozi` + origin + `"GET /b HTTP/1.1" 404 1`, "/a", 200, 7},
	{`"GET /a HTTP/1.1" 200 7 "x" 502 1 "y"`, "/a", 200, 7},

	{`"GET /a" 200 7`, "/a", 200, 7},
	{`"GET /a b" 200 7 0.003 "-" 1`, "/a b", 200, 7},
	{`"GET /a" 200 7 ` + origin + `"GET /b HTTP/1.1" 404 1`, "/a", 200, 7},
	{`"GET  /a  b   HTTP/1.0 " 200 7`, "/a  b", 200, 7},
	{`"get /a http/1.0" 200 7`, "/a", 200, 7},
	{`"GET /a HTTP/V1.0" 200 7`, "/a", 200, 7},
	{`"GET /a HTTP/1.1 b HTTP/1.1" 200 7`, "/a HTTP/1.1 b", 200, 7},
	{`"GET /HTTP/1.1" 200 7`, "/HTTP/1.1", 200, 7},
	{`"OPTIONS / RTSP/1.0" 400 7`, "/", 400, 7},
	{`"M-SEARCH * HTTP/1.1" 400 7`, "*", 400, 7},
	{`"CONNECT example.com:443 HTTP/1.1" 405 7`, "example.com:443", 405, 7},
	{"\"GET /\xff\x1b HTTP/1.1\" 404 7", "/\xff\x1b", 404, 7},

	{`"GET /\"x\" HTTP/1.1" 200 7`, `/\"x\"`, 200, 7},
	{`"GET /"x" HTTP/1.1" 200 7`, `/"x"`, 200, 7},
	{`"GET /x"" 200 7`, `/x"`, 200, 7},
	{`"GET /x\\" 200 7`, `/x\\`, 200, 7},
	{`"GET /x\" 200 7 "-" "curl"`, `/x\`, 200, 7},
	{`"GET /x\" 500 1 y HTTP/1.1" 200 7`, `/x\" 500 1 y`, 200, 7},
	{`"GET /x\\\" 500 1 y" 200 7`, `/x\\\" 500 1 y`, 200, 7},
	{`"GET /x" 500 1 y HTTP/1.1" 200 7`, `/x" 500 1 y`, 200, 7},
	{`"GET /x [y] "z HTTP/1.1" 200 7`, `/x [y] "z`, 200, 7},

	{`"-" 408 -`, "", 408, 0},
	{`"" 400 0`, "", 400, 0},
	{`" " 400 0`, "", 400, 0},
	{`"GET" 400 7`, "", 400, 7},
	{`"GET  HTTP/1.1" 400 7`, "", 400, 7},
	{`"GET a" 400 7`, "", 400, 7},
	{`"t3 12.1.2\n" 400 7`, "", 400, 7},
	{`"\x16\x03 /\x01" 400 7`, "", 400, 7},
}

func TestRequestAndResponse(t *testing.T) {
	for _, c := range requestCases {
		got, ok := Parse(origin + c.tail)
		if !ok || got.Endpoint != c.endpoint || got.Status != c.status || got.Size != c.size {
			t.Errorf("%s: got %+v, %v; want %q, %d, %d", c.tail, got, ok, c.endpoint, c.status, c.size)
		}
	}
}

var faultCases = map[string]logline.Fault{
	"":                              logline.Blank,
	" \t ":                          logline.Blank,
	"\x00\x00":                      logline.Blank,
	"hello":                         logline.NoTime,
	"10.0.0.1 - - " + okGet:         logline.NoTime,
	"10.0.0.1 - - [] " + okGet:      logline.NoTime,
	"10.0.0.1 - - [never] " + okGet: logline.NoTime,
	at + okGet:                      logline.NoClient,
	"10.0.0.1 -" + at + okGet:       logline.NoClient,
	"2025-02-05T17:30:00Z stdout F" + at + okGet: logline.NoClient,
	origin + `"GET /a HT`:                        logline.UnclosedRequest,
	origin + `"GET /x\" 500 1 y HT`:              logline.UnclosedRequest,

	origin + `"GET /a HTTP/1.1"`:                          logline.BadStatus,
	origin + `"GET /a HTTP/1.1" 20 7`:                     logline.BadStatus,
	origin + `"GET /a HTTP/1.1" 2000 7`:                   logline.BadStatus,
	origin + `"GET /a HTTP/1.1" - 7`:                      logline.BadStatus,
	origin + `"GET /a HTTP/1.1" 200`:                      logline.BadSize,
	origin + `"GET /a HTTP/1.1" 200 `:                     logline.BadSize,
	origin + `"GET /a HTTP/1.1" 200 -1`:                   logline.BadSize,
	origin + `"GET /a HTTP/1.1" 200 +1`:                   logline.BadSize,
	origin + `"GET /a HTTP/1.1" 200 1.5`:                  logline.BadSize,
	origin + `"GET /a HTTP/1.1" 200 1,024`:                logline.BadSize,
	origin + `"GET /a HTTP/1.1" 200 1k "-" "curl" 200 7`:  logline.BadSize,
	origin + `"GET /a HTTP/1.1" 200 9223372036854775808`:  logline.BadSize,
	origin + `"GET /a HTTP/1.1" 200 18446744073709551623`: logline.BadSize,

	origin + `"GET /im` + origin + okGet:       logline.TwoRecords,
	origin + `"GET /a" 2` + origin + okGet:     logline.TwoRecords,
	"10.0.0.2 - - [05/Feb/20" + origin + okGet: logline.TwoRecords,
	origin + origin + okGet:                    logline.TwoRecords,
}

func TestFaults(t *testing.T) {
	for line, want := range faultCases {
		if got := logline.ReadCommon(line, new(logline.Entry)); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

// A writer that dies in mid-line leaves a stump, and the next record lands on the same line.
func TestRecordAppendedToStumpIsMalformed(t *testing.T) {
	whole := origin + okGet
	for cut := len("10.0.0.1 - - [05/"); cut <= len(whole); cut++ {
		if r, ok := Parse(whole[:cut] + whole); ok {
			t.Errorf("%q parsed as %+v", whole[:cut]+whole, r)
		}
	}
}

func TestTime(t *testing.T) {
	want := time.Date(2025, time.February, 5, 17, 30, 0, 0, time.UTC)
	for _, timestamp := range []string{
		stamp, "5/feb/2025:12:30:00.000 -0500", "05/Feb/2025 17:30:00", "2025-02-05T18:30:00+01:00", "2025-02-05 17:30:00",
	} {
		r, _ := Parse("10.0.0.1 - - [" + timestamp + "] " + okGet)
		if got, ok := r.Time(); !ok || !got.Equal(want) {
			t.Errorf("%s: got %v, %v", timestamp, got, ok)
		}
	}
	r, parsed := Parse("10.0.0.1 - - [05/févr./2025:18:30:00 +0100] " + okGet)
	if _, ok := r.Time(); ok || !parsed {
		t.Errorf("a timestamp in another language: parsed %v, understood %v", parsed, ok)
	}
}

func sampleLines() []string {
	lines := []string{combined}
	for head := range clientCases {
		lines = append(lines, head+at+okGet)
	}
	for _, c := range requestCases {
		lines = append(lines, origin+c.tail)
	}
	for line := range faultCases {
		lines = append(lines, line)
	}
	return lines
}

func TestParseDoesNotAllocate(t *testing.T) {
	for _, line := range sampleLines() {
		if n := testing.AllocsPerRun(10, func() { Parse(line) }); n != 0 {
			t.Errorf("%q: %v allocations", line, n)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, line := range sampleLines() {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		r, ok := Parse(line)
		if !ok {
			return
		}
		if r.Client == "" || strings.ContainsAny(r.Client, ", ") || r.Status < 0 || r.Status > 999 || r.Size < 0 ||
			(r.Method == "") != (r.Endpoint == "") || r.Endpoint != strings.Trim(r.Endpoint, " ") ||
			!strings.Contains(line, "["+r.Timestamp+`] "`) || !strings.Contains(line, r.Endpoint) {
			t.Fatalf("%q parsed as %+v", line, r)
		}
		if padded, _ := Parse("\x00\x00" + line); padded != r {
			t.Fatalf("%q parsed as %+v, but after NULs as %+v", line, r, padded)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for name, line := range map[string]string{"combined": combined, "vhost": "www.example.com:443 " + combined} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(line)))
			for b.Loop() {
				Parse(line)
			}
		})
	}
}
