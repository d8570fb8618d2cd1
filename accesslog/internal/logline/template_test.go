package logline

import (
	"strings"
	"testing"
)

const (
	nginxCombined  = `$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"`
	apacheCombined = `%h %l %u %t \"%r\" %>s %b \"%{Referer}i\" \"%{User-agent}i\"`
)

var templateSamples = map[string]sample{
	nginxCombined:              is(Custom, combinedLine+" added later", browser),
	"'" + nginxCombined + "';": is(Custom, strings.Replace(combinedLine, "- - [", "- Ann Lee [", 1), browser),
	`log_format  main  '$remote_addr - $remote_user [$time_local] "$request" '  # it's the default
	                   '$status $body_bytes_sent "$http_referer" '
	                   "\"$http_user_agent\" \"${http_x_forwarded_for}\"";`: is(Custom, combinedLine+` "203.0.113.9"`, browser, forwarded),
	`'$remote_addr [$time_local] ' '"$request" $status $body_bytes_sent'`: is(Custom, `192.0.2.7 [04/Mar/2026:11:00:05 +0100] "GET /a?b=1 HTTP/1.1" 503 512`),
	`"$time_iso8601" "$remote_addr" "$request" "$status"`:                 is(Custom, `"2026-03-04T11:00:05+01:00" "192.0.2.7" "GET /a?b=1 HTTP/1.1" "503"`, sizeless),
	`$http_x_forwarded_for $upstream_addr $time_local $request $status $bytes_sent $request_time`: is(Custom,
		`203.0.113.9, 10.0.0.2 10.1.0.4:80, 10.1.0.5:80 : 10.1.0.6:80 04/Mar/2026:11:00:05 +0100 GET /a?b=1 HTTP/1.1 503 512 0.025`, forwarded, timed, client("203.0.113.9")),
	`$msec|$remote_addr:$remote_port|$request_method|$scheme://$host$uri$is_args$args|$status|$body_bytes_sent|$http_user_agent`: is(Custom,
		`1772618405.310|2001:db8::7:5000|GET|https://shop.example/a?b=1|503|512|`+firefox, agent, host, client("2001:db8::7")),
	`time:$time_iso8601\thost:$remote_addr\treq:$request\tstatus:$status\tsize:$body_bytes_sent`: is(Custom,
		"time:2026-03-04T10:00:05+00:00\thost:192.0.2.7\treq:GET /a?b=1 HTTP/1.1\tstatus:503\tsize:512"),
	`log_format j escape=json '{"t":"$time_iso8601","who":"$remote_addr","r":"$request",' '"s":$status,"n":$body_bytes_sent}';`: is(Custom,
		`{"t":"2026-03-04T10:00:05+00:00","who":"192.0.2.7","r":"GET /\",\"s\":200 HTTP/1.1","s":503,"n":512}`, endpoint(`/","s":200`)),

	apacheCombined:                                is(Custom, combinedLine, browser),
	`"` + apacheCombined + `" combined`:           is(Custom, combinedLine, browser),
	strings.ReplaceAll(apacheCombined, `\"`, `"`): is(Custom, combinedLine, browser),
	`LogFormat "%v:%p %h %l %u %t \"%r\" %>s %O \` + "\n" + `%T/%D" vhost`: is(Custom, "shop.example:443 "+commonStart+" 0/25000", host, timed),
	`%a %{c}a %{X-Forwarded-For}i [%{%d/%b/%Y %T}t.%{msec_frac}t %{%z}t] %m %U%q %s %>s %B %{ms}T 100%% %!200,304{Referer}i`: is(Custom,
		`192.0.2.7 10.0.0.2 203.0.113.9 [04/Mar/2026 11:00:05.310 +0100] GET /a?b=1 302 503 512 25 100% -`, timed, forwarded),
	`%{%Y-%m-%d %H:%M:%S}t %h "%r" %s %b`: is(Custom, `2026-03-04 10:00:05 192.0.2.7 "GET /a?b=1 HTTP/1.1" 503 512`),
	`%{end:usec}t %h "%r" %s %b`:          is(Custom, `1772618405310000 192.0.2.7 "GET /a?b=1 HTTP/1.1" 503 512`),
}

func TestFormatStringsAsTheyArePasted(t *testing.T) {
	for format, s := range templateSamples {
		r := newReader(t, format)
		s.checkWrapped(t, r, nil)
		for _, other := range []string{"starting up", envoyStart + `- 0 512 25 24 "-" "-" "id" "shop.example" "-"`} {
			if e := new(Entry); r.Read(other, nil, e) == NoFault {
				t.Errorf("%s\nread %s as %+v", format, other, e)
			}
		}
	}
}

func TestFormatStringThatStartsLikeAWrapper(t *testing.T) {
	s := is(Custom, `2026-03-04T10:00:05+00:00 shop.example 192.0.2.7: "GET /a?b=1 HTTP/1.1" 503 512`, host)
	s.check(t, newReader(t, `$time_iso8601 $host $remote_addr: "$request" $status $body_bytes_sent`), nil, s.line, Unwrapped)
	s = is(Custom, `shop.example | 192.0.2.7 | 1772618405 | GET /a?b=1 HTTP/1.1 | 503 | 512 | 700`, host)
	s.check(t, newReader(t, `$host | $remote_addr | $msec | $request | $status | $body_bytes_sent`), nil, s.line, Unwrapped)
}

func TestBadFormatsSayWhatIsWrong(t *testing.T) {
	for format, want := range map[string]string{
		"ngnix":                                  "one of alb, apache, caddy",
		` -  [] ""`:                              "neither a format string",
		`$remote_addr "$request"`:                "no status",
		`%h %t %>s`:                              "no request",
		`"$request" $status$body_bytes_sent`:     "nothing separates $status from $body_bytes_sent",
		`log_format main $request $status;`:      "no format in quotes",
		`log_format main '"$request" ' $status'`: "do not pair up",
		`%{%U}t "%r" %s`:                         "cannot read the time %{%U}t",
		"#Fields: date time":                     "needs sc-status",
	} {
		if _, err := NewReader(format); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q in it", format, err, want)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	for format, s := range templateSamples {
		f.Add(format, s.line)
	}
	f.Fuzz(func(t *testing.T, format, line string) {
		var e Entry
		if r, err := NewReader(format); err == nil && r.Read(line, nil, &e) == NoFault {
			checkSane(t, line, &e)
		}
	})
}
