package logline

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

const (
	firefox      = "Mozilla/5.0 (X11; Linux x86_64) Firefox/128.0"
	commonStart  = `192.0.2.7 - - [04/Mar/2026:11:00:05 +0100] "GET /a?b=1 HTTP/1.1" 503 512`
	combinedLine = commonStart + ` "https://r.example/" "` + firefox + `"`
	envoyStart   = `[2026-03-04T10:00:05.310Z] "GET /a?b=1 HTTP/2" 503 `
)

var sampleTime = time.Date(2026, 3, 4, 10, 0, 5, 0, time.UTC)

// A change says how the entry of a sample differs from the least that any format logs.
type change func(*Entry)

func agent(e *Entry)     { e.UserAgent = firefox }
func browser(e *Entry)   { e.Referrer, e.UserAgent = "https://r.example/", firefox }
func host(e *Entry)      { e.Host = "shop.example" }
func forwarded(e *Entry) { e.Forwarded = "203.0.113.9" }
func timed(e *Entry)     { e.Duration, e.Timed = 25*time.Millisecond, true }
func noRequest(e *Entry) { e.Method, e.Endpoint = "", "" }
func noStatus(e *Entry)  { e.Status = 0 }
func sizeless(e *Entry)  { e.Size, e.Sizeless = 0, true }

func client(name string) change { return func(e *Entry) { e.Client = name } }
func endpoint(s string) change  { return func(e *Entry) { e.Endpoint = s } }

type sample struct {
	format  Format
	line    string
	changes []change
}

func is(format Format, line string, changes ...change) sample { return sample{format, line, changes} }

func (s sample) check(t *testing.T, r *Reader, header *Header, line string, wrapper Wrapper) {
	t.Helper()
	want := Entry{Format: s.format, Wrapper: wrapper, Client: "192.0.2.7", Method: "GET", Endpoint: "/a?b=1", Status: 503, Size: 512}
	for _, change := range s.changes {
		change(&want)
	}
	var got Entry
	if f := r.Read(line, header, &got); f != NoFault {
		t.Errorf("%s\n%v", line, f)
		return
	}
	when, _ := got.Time()
	if unix, ok := new(Clock).Unix(&got); !ok || unix != sampleTime.Unix() || when.Unix() != unix {
		t.Errorf("%s\nthe time %q was read as %v and %d", line, got.Timestamp, when, unix)
	}
	if got.Timestamp, got.TimeLayout = "", ""; got != want {
		t.Errorf("%s\n got %+v\nwant %+v", line, got, want)
	}
}

var samples = []sample{
	is(Common, commonStart),
	is(Common, commonStart+" 25000"),
	is(Common, commonStart+" 0.025", timed),
	is(Combined, combinedLine, browser),
	is(Combined, commonStart+` "-" "-" "-"`),
	is(Combined, commonStart+` "-" "say \"hi\" twice"`, func(e *Entry) { e.UserAgent = `say \"hi\" twice` }),
	is(Combined, strings.TrimSuffix(combinedLine, `"`), browser),
	is(Combined, strings.Replace(combinedLine, " 503", "  503", 1), browser),
	is(Combined, strings.Replace(combinedLine, "- - [", "-  [", 1), browser),
	is(Combined, "shop.example:443 "+combinedLine, browser, host),
	is(Combined, "shop.example "+strings.Replace(combinedLine, "- - [", "-  [", 1), browser, host),
	is(Combined, "203.0.113.9 "+combinedLine, browser, forwarded),
	is(Combined, strings.Replace(combinedLine, "192.0.2.7", `"192.0.2.7"`, 1), browser),
	is(Combined, strings.Replace(combinedLine, "192.0.2.7", `"192.0.2.7, 10.0.0.2"`, 1), browser),
	is(Combined, strings.Replace(combinedLine, "192.0.2.7", `192.0.2.7 "203.0.113.9, 10.0.0.2"`, 1), browser, forwarded),
	is(Combined, combinedLine+` "unknown, 203.0.113.9:5000, 10.0.0.2"`, browser, forwarded),
	is(Combined, combinedLine+` "10.0.0.5:8080"`, browser),
	is(Combined, combinedLine+` "203.0.113.9" 0.025 0.020`, browser, forwarded, timed),
	is(Combined, combinedLine+` uct="0.001" 0.020 rt=0.025 urt="0.010, 0.014"`, browser, timed),
	is(Combined, combinedLine+` 1772618405.310`, browser),

	is(IngressNginx, combinedLine+` 80 0.025 [shop-web-80] [] 10.1.0.4:80, 10.1.0.5:80 0, 512 0.010, 0.014 502, 503 4f1c`, browser, timed),
	is(IngressNginx, "192.0.2.7 - [192.0.2.7]"+combinedLine[9:]+` 80 0.025 [shop-web-80] 10.1.0.4:80 512 0.024 503`, browser, timed),
	is(IngressNginx, "[192.0.2.7]"+combinedLine[9:]+` 80 0.025 [shop-web-80] 10.1.0.4:80 512 0.024 503`, browser, timed),
	is(Traefik, combinedLine+` 41 "web@docker" "http://10.1.0.4:80" 25ms`, browser, timed),
	is(Traefik, strings.Replace(combinedLine, "503 512", "- -", 1)+` 41 "-" "-" 25ms`, browser, timed, noStatus, func(e *Entry) { e.Size = 0 }),

	is(HAProxy, `192.0.2.7:5000 [04/Mar/2026:10:00:05.310] web app/s1 1/0/2/20/25 503 512 - - ---- 1/1/0/0/0 0/0 "GET /a?b=1 HTTP/1.1"`, timed),
	is(HAProxy, `2001:db8::7:5000 [04/Mar/2026:10:00:05.310] web~ app/<NOSRV> 1/-1/-1/-1/+25 503 +512 - - SC-- 1/1/0/0/0 0/0 {a "b"|c} {d} "GET https://shop.example/a?b=1 HTTP/2.0" 0/0/0/0/0 shop.example/TLSv1.3/X`,
		timed, host, client("2001:db8::7")),
	is(HAProxy, `192.0.2.7:5000 [04/Mar/2026:10:00:05.310] web web/<NOSRV> -1/-1/-1/-1/25 -1 512 - - CR-- 1/1/0/0/0 0/0 "<BADREQ>"`, timed, noRequest, noStatus),

	is(ALB, `h2 2026-03-04T10:00:05.310000Z app/web/50dc 192.0.2.7:5000 10.1.0.4:80 0.001 0.023 0.001 503 200 34 512 "GET https://shop.example:443/a?b=1 HTTP/2.0" "`+firefox+`" ECDHE TLSv1.2 arn:aws:x "Root=1-58"`,
		agent, host, timed),
	is(ALB, `http 2026-03-04T10:00:05.310000Z app/web/50dc 2001:db8::7:5000 - -1 -1 -1 503 - 34 512 "GET http://shop.example:80?b=1 HTTP/1.1" "-" - -`,
		host, client("2001:db8::7"), endpoint("/?b=1")),
	is(ALB, `http 2026-03-04T10:00:05.310000Z app/web/50dc 192.0.2.7:5000 - -1 -1 -1 - - 0 512 "- http://shop.example:80- -" "-" - -`, noRequest, noStatus),
	is(ALB, `2026-03-04T10:00:05.310000Z classic 192.0.2.7:5000 10.1.0.4:80 0.0005 0.024 0.0005 503 503 0 512 "GET http://shop.example:80/a?b=1 HTTP/1.1" "-" - -`, host, timed),

	is(S3, `79a5 photos [04/Mar/2026:10:00:05 +0000] 192.0.2.7 arn:aws:iam::1:user/ann 3E57 REST.GET.OBJECT a "GET /a?b=1 HTTP/1.1" 503 SlowDown 512 9000 25 20 "https://r.example/" "`+firefox+`" - s9lz= SigV4 ECDHE AuthHeader shop.example TLSv1.2 - -`,
		browser, host, timed),
	is(S3, `79a5 shop.example [04/Mar/2026:10:00:05 +0000] - AmazonS3 3E57 S3.EXPIRE.OBJECT a - - - 512 9000 - - - - -`, host, client("-"), noRequest, noStatus),

	is(Envoy, envoyStart+`UF 0 512 25 - "192.0.2.7,10.0.0.2" "`+firefox+`" "id" "shop.example" "10.1.0.4:80"`, agent, host, timed, func(e *Entry) { e.Forwarded = e.Client }),
	is(Envoy, envoyStart+`- 0 512 25 24 "-" "-" "id" "shop.example" "-"`, host, timed, client("-")),
	is(Envoy, "shop web-7d9 proxy "+envoyStart+`- 0 512 25 24 "-" "-" "id" "shop.example" "-"`, host, timed, client("-")),
	is(Istio, envoyStart+`UF upstream_reset{connection_failure} - "delayed connect error: 111" 0 512 25 - "203.0.113.9" "`+firefox+`" "id" "shop.example" "10.1.0.4:80" outbound|80||web - 10.1.0.2:8080 192.0.2.7:5000 - default`,
		agent, host, timed, forwarded),
	is(Istio, envoyStart+`- "-" "-" 0 512 25 24 "-" "-" "id" "shop.example" "10.1.0.4:80" inbound|80|| - 10.1.0.2:80 [2001:db8::7]:5000 -`, host, timed, client("2001:db8::7")),
	is(Istio, `[2026-03-04T10:00:05.310Z] "- - -" 0 - - - "-" 90 512 25 - "-" "-" "-" "-" "10.1.0.4:5432" outbound|5432||db 10.1.0.2:4 10.1.0.3:5432 192.0.2.7:5000 - -`, timed, noRequest, noStatus),

	is(Caddy, `{"level":"error","ts":1772618405.31,"msg":"handled request","request":{"remote_ip":"10.0.0.2","client_ip":"192.0.2.7","method":"GET","host":"shop.example","uri":"/a?b=1","headers":{"Referer":["https://r.example/"],"Accept":[],"User-Agent":["`+firefox+`","x"],"X-Forwarded-For":["203.0.113.9"]},"tls":{"resumed":false,"server_name":"other"}},"duration":0.025,"size":512,"status":503,"resp_headers":{"Status":["1}"],"Host":["x"]}}`,
		browser, host, timed, forwarded),
	is(Caddy, `{"ts":"2026/03/04 10:00:05.310","request":{"remote_addr":"[2001:db8::7]:5000","method":"GET","uri":"/a?b=1","headers":{}},"duration":"25ms","size":512,"status":503}`, timed, client("2001:db8::7")),
	is(TraefikJSON, `{"ClientAddr":"10.0.0.2:5000","ClientHost":"192.0.2.7","DownstreamContentSize":512,"DownstreamStatus":503,"Duration":25000000,"OriginStatus":200,"RequestHost":"shop.example","RequestMethod":"GET","RequestPath":"/a?b=1","StartUTC":"2026-03-04T10:00:05.31Z","request_User-Agent":"`+firefox+`","time":"2026-03-04T10:00:09Z"}`,
		agent, host, timed),
	is(EnvoyJSON, `{"authority":"shop.example","bytes_sent":512,"downstream_remote_address":"192.0.2.7:5000","duration":25,"method":"GET","path":"/a?b=1","response_code":503,"response_flags":"UF","start_time":"2026-03-04T10:00:05.310Z","user_agent":null,"x_forwarded_for":null}`,
		host, timed),
	is(EnvoyJSON, `{":authority":"shop.example","bytes_sent":512,"downstream_remote_address":"192.0.2.7:5000","duration":25,"method":"GET","response_code":503,"response_flags":"UF","start_time":"2026-03-04T10:00:05.310Z","user-agent":"`+firefox+`","x-envoy-origin-path":"/a?b=1","x-forwarded-for":"203.0.113.9"}`,
		agent, host, timed, forwarded),
	is(CloudFrontJSON, `{"date":"2026-03-04","time":"10:00:05","x-edge-location":"FRA1","sc-bytes":"512","c-ip":"192.0.2.7","cs-method":"GET","cs(Host)":"d1.example","cs-uri-stem":"/a","sc-status":"503","cs(Referer)":"https://r.example/","cs(User-Agent)":"`+strings.ReplaceAll(firefox, " ", "%20")+`","cs-uri-query":"b=1","x-host-header":"shop.example","cs-bytes":"90","time-taken":"0.025","x-forwarded-for":"-"}`,
		browser, host, timed),
	is(JSON, `{"date":"2026-03-04T10:00:05Z","httpRequest":{"requestMethod":"GET","requestUrl":"https://shop.example/a?b=1","status":503,"responseSize":"512","userAgent":"`+firefox+`","remoteIp":"192.0.2.7","latency":"0.025s"}}`,
		agent, host, timed),
	is(JSON, `{"time":"04/Mar/2026:10:00:05 +0000","remote_ip":"192.0.2.7","request":"GET /a?b=1 HTTP/1.1","response":503,"bytes":512}`),
	is(JSON, `{"time_local":"04/Mar/2026:11:00:05 +0100","remote_addr":"192.0.2.7","remote_user":"","request":"GET /a?b=1 HTTP/1.1","status":"503","bytes_sent":"700","body_bytes_sent":"512","request_time":"0.025","http_referrer":"","http_user_agent":"`+firefox+`"}`,
		agent, timed),
	is(JSON, `{ "msec": 1772618405.310, "ip": "192.0.2.7", "method": "GET", "uri": "\/a", "args": "b\u003d1", "upstream_time": , "status": 503, "size": 512, "duration": 25 }`),
	is(JSON, `{"timestamp":1772618405310,"client":"192.0.2.7","request":"GET /\x22\ud83d\ude00`+"\xff"+`\\ HTTP/1.1","status":503}`, sizeless, endpoint("/\\x22😀\xff\\")),
}

func inDocker(line string) string {
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "<", `\u003c`, "\t", `\t`).Replace(line)
	return `{"log":"` + escaped + `\r\n","stream":"stdout","time":"2030-01-01T00:00:00.1Z"}`
}

var prefixes = map[string]Wrapper{
	"":           Unwrapped,
	"\x00\ufeff": Unwrapped,
	"2030-01-01T00:00:00.123456789Z stdout F ":                 Containerd,
	"2030-01-01T00:00:00.1+02:00 stderr P ":                    Containerd,
	"2030-01-01T00:00:00.123456789Z ":                          Viewer,
	"[pod/web-7d9/proxy] 2030-01-01T00:00:00.123456789+02:00 ": Viewer,
	"web-1  | ": Viewer,
	"web-1  | 2030-01-01T00:00:00.123456789Z ":                     Viewer,
	"Jan  1 00:00:00 edge1 web[9]: ":                               Syslog,
	"<134>Jan 11 00:00:00 haproxy[9]: ":                            Syslog,
	"2030-01-01T00:00:00.123456+00:00 edge1 nginx: ":               Syslog,
	"<134>1 2030-01-01T00:00:00Z edge1 web 9 - - ":                 Syslog,
	`<134>1 2030-01-01T00:00:00Z edge1 web 9 id [a b="c\] d"][e] `: Syslog,
}

func (s sample) checkWrapped(t *testing.T, r *Reader, header *Header) {
	t.Helper()
	for prefix, wrapper := range prefixes {
		s.check(t, r, header, prefix+s.line, wrapper)
	}
	s.check(t, r, header, inDocker(s.line), Docker)
	s.check(t, r, header, "Jan  1 00:00:00 edge1 web: "+inDocker(s.line), Syslog)
}

func newReader(t *testing.T, logFormat string) *Reader {
	t.Helper()
	r, err := NewReader(logFormat)
	if err != nil {
		t.Fatalf("%s: %v", logFormat, err)
	}
	return r
}

func TestEveryFormatInEveryWrapper(t *testing.T) {
	for _, s := range samples {
		s.checkWrapped(t, new(Reader), nil)
	}
}

func TestANameAcceptsItsFormatAndNoStranger(t *testing.T) {
	for _, s := range samples {
		s.check(t, newReader(t, s.format.String()), nil, s.line, Unwrapped)
		if f := newReader(t, "IIS").Read(s.line, nil, new(Entry)); f != OtherFormat {
			t.Errorf("%s\ngave %q as IIS", s.line, f)
		}
	}
}

var w3cSamples = map[string]sample{
	"date time s-ip cs-method cs-uri-stem cs-uri-query s-port cs-username c-ip cs(User-Agent) cs(Referer) sc-status sc-substatus sc-win32-status time-taken": is(W3C,
		`2026-03-04 10:00:05 10.1.0.4 GET /a b=1 443 - 192.0.2.7 `+strings.ReplaceAll(firefox, " ", "+")+` https://r.example/ 503 2 0 25 `, browser, timed, sizeless),
	"c-ip date time cs-method cs-uri cs(User-Agent) sc-status bytes time-taken cs-host X-Forwarded-For": is(W3C,
		`192.0.2.7 2026-03-04 10:00:05 GET /a?b=1 "`+firefox+`" 503 512 0.025 shop.example 203.0.113.9,+10.0.0.2`, agent, timed, host, forwarded),
	"date time x-edge-location sc-bytes c-ip cs-method cs(Host) cs-uri-stem sc-status cs(Referer) cs(User-Agent) cs-uri-query x-host-header time-taken x-forwarded-for": is(CloudFront,
		"2026-03-04\t10:00:05\tFRA1\t512\t192.0.2.7\tGET\td1.example\t/a\t503\t-\t"+strings.ReplaceAll(firefox, " ", "%20")+"\tb=1\tshop.example\t0.025\t203.0.113.9,%2010.0.0.2", agent, host, timed, forwarded),
}

func TestW3CFollowsTheLatestFields(t *testing.T) {
	r, header := new(Reader), NewHeader("")
	for fields, s := range w3cSamples {
		if f := r.Read(s.line, header, new(Entry)); f == NoFault {
			t.Errorf("%s\nwas read by the fields %q", s.line, header.Fields)
		}
		for _, directive := range []string{"#Version: 1.0", inDocker("#Fields: " + fields + " "), "#Date: 2026-03-04 10:00:00"} {
			if f := r.Read(directive, header, new(Entry)); f != Blank {
				t.Errorf("%s: %v", directive, f)
			}
		}
		s.checkWrapped(t, r, header)
		s.check(t, newReader(t, "#Fields: "+fields), nil, s.line, Unwrapped)
		for _, line := range []string{s.line[:40], s.line + "\tmore and more"} {
			if f := r.Read(line, header, new(Entry)); f == NoFault {
				t.Errorf("%s\nwas read, with the wrong number of values", line)
			}
		}
	}
}

var faults = map[string]Fault{
	inDocker(""):                                       Blank,
	"2030-01-01T00:00:00.1Z stdout F ":                 Blank,
	strings.Replace(combinedLine, "503 512", "- -", 1): BadStatus,
	"# a comment":                                      NoTime,
	inDocker("2026/03/04 10:00:05 [error] 7#7: no live upstreams"):                   NoTime,
	"2030-01-01T00:00:00.1Z stdout F " + envoyStart + "- 0":                          NoClient,
	`192.0.2.7:5000 [04/Mar/2026:10:00:05.310] db db/s1 0/0/25 512 -- 1/1/0/0/0 0/0`: NoTime,

	`{"request":"GET / HTTP/1.1","status":200`:                                                   BadJSON,
	`{"request":"GET / HT{"request":"GET / HTTP/1.1","status":200}`:                              BadJSON,
	`{"uri":"/","status":200}{"uri":"/","status":200}`:                                           BadJSON,
	`{"level":"info","msg":"serving","status":200}`:                                              NoRequestInJSON,
	`{"uri":"/","status":"ok"}`:                                                                  BadStatus,
	`{"uri":"/","status":200,"size":-1}`:                                                         BadSize,
	`{"uri":"/","status":200,"size":9223372036854775808}`:                                        BadSize,
	`{"logger":"http.log.error","request":{"uri":"/","headers":{}},"duration":0.1,"status":502}`: NoRequestInJSON,
}

func TestFaults(t *testing.T) {
	for line, want := range faults {
		if got := new(Reader).Read(line, nil, new(Entry)); got != want {
			t.Errorf("%s\ngot %q, want %q", line, got, want)
		}
	}
}

// A line that is cut short may still be read, but never with another client, status or endpoint.
func TestCutLinesAreNotMisread(t *testing.T) {
	for _, s := range samples {
		if s.format == Istio || s.format == Envoy || s.format == HAProxy || s.format == ALB {
			continue // They log the client or the request after the size, where it may be cut like any text.
		}
		var whole, cut Entry
		new(Reader).Read(s.line, nil, &whole)
		for end := range len(s.line) {
			if new(Reader).Read(s.line[:end], nil, &cut) == NoFault &&
				(cut.Status != whole.Status || cut.Endpoint != whole.Endpoint || strings.Trim(cut.Client, "[]") != whole.Client) {
				t.Errorf("%s\nwas read as %+v", s.line[:end], cut)
			}
		}
	}
}

func TestUsualLinesDoNotAllocate(t *testing.T) {
	var e Entry
	for _, s := range samples {
		if strings.Contains(s.line, `\`) || strings.Contains(s.line, "80?") || s.format == CloudFrontJSON {
			continue // These need text that is not in the line.
		}
		if n := testing.AllocsPerRun(5, func() { new(Reader).Read(s.line, nil, &e) }); n != 0 {
			t.Errorf("%s\n%v allocations", s.line, n)
		}
	}
}

func checkSane(t *testing.T, line string, e *Entry) {
	if e.Client == "" || e.Status < 0 || e.Status > 999 || e.Size < 0 || e.Duration < 0 || e.Duration > 0 && !e.Timed ||
		e.Forwarded != "" && !isAddress(e.Forwarded) {
		t.Fatalf("%q was read as %+v", line, e)
	}
	when, known := e.Time()
	if unix, ok := new(Clock).Unix(e); e.Format != HAProxy && (ok != known || ok && unix != when.Unix()) {
		t.Fatalf("%q has the time %v, but the clock says %d", line, when, unix)
	}
}

func FuzzRead(f *testing.F) {
	for _, s := range samples {
		f.Add("", s.line)
	}
	for prefix := range prefixes {
		f.Add("", prefix+inDocker(combinedLine))
	}
	for fields, s := range w3cSamples {
		f.Add(fields, s.line)
	}
	f.Fuzz(func(t *testing.T, fields, line string) {
		var e, wrapped Entry
		if new(Reader).Read(line, NewHeader(fields), &e) != NoFault {
			return
		}
		checkSane(t, line, &e)
		if e.Wrapper != Unwrapped || strings.ContainsAny(line, "\r\n") {
			return
		}
		new(Reader).Read(inDocker(line), NewHeader(fields), &wrapped)
		if e.Wrapper = Docker; wrapped != e {
			t.Fatalf("%q was read as %+v, but in Docker's JSON as %+v", line, e, wrapped)
		}
	})
}

func FuzzJSONAgreesWithTheLibrary(f *testing.F) {
	f.Add(`"a\"\\\/\b\f\n\r\t\u00e9\ud83d\ude00\ud83d."`, `[{"uri":"]}"},[1e3,null],"\\"]`)
	f.Add(`"/"`, ` true `)
	f.Fuzz(func(t *testing.T, text, other string) {
		var want string
		if !strings.HasPrefix(text, `"`) || json.Unmarshal([]byte(text), &want) != nil || strings.ToValidUTF8(text, "") != text || !json.Valid([]byte(other)) {
			return
		}
		line := `{"other":` + other + `,"ua":` + text + `,"uri":"/","status":200}`
		var e Entry
		if f := new(Reader).Read(line, nil, &e); f != NoFault || e.UserAgent != present(want) || e.Endpoint != "/" {
			t.Fatalf("%s\nwas read as %+v, %q", line, e, f)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	seen := map[Format]bool{}
	for _, s := range samples {
		if seen[s.format] {
			continue
		}
		seen[s.format] = true
		b.Run(s.format.String(), func(b *testing.B) {
			var e Entry
			b.SetBytes(int64(len(s.line)))
			for b.Loop() {
				new(Reader).Read(s.line, nil, &e)
			}
		})
	}
}
