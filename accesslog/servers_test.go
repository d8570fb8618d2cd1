//go:build logs

package accesslog

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Each server stands in front of a backend that answers as the request asks, and logs the same
// requests in several formats.

// slowAnswer is how long the backend takes for /slow.
const slowAnswer = 120 * time.Millisecond

var requestsToSend = []Request{
	{Client: "127.0.0.2", Method: "GET", Endpoint: "/", Status: 200, Size: 5120, Host: "shop.example", UserAgent: firefox},
	{Client: "127.0.0.2", Method: "GET", Endpoint: "/shop?item=4&q=a%20b", Status: 200, Size: 20480, Host: "shop.example", UserAgent: firefox, Referrer: "https://r.example/?a=1&b=2"},
	{Client: "127.0.0.3", Method: "POST", Endpoint: "/login", Status: 302, Size: 64, Host: "shop.example", UserAgent: firefox, Forwarded: "203.0.113.7"},
	{Client: "127.0.0.3", Method: "GET", Endpoint: "/cached", Status: 304, Host: "cdn.example", UserAgent: crawler},
	{Client: "127.0.0.4", Method: "GET", Endpoint: "/missing", Status: 404, Size: 153, Host: "shop.example", Forwarded: "2001:db8::7"},
	{Client: "127.0.0.2", Method: "DELETE", Endpoint: "/slow", Status: 503, Size: 977, Host: "cdn.example", UserAgent: "curl/8.12.1"},
}

// What a format logs beside the client, time, request and status.
const (
	hasAgent = 1 << iota
	hasHost
	hasForwarded
	hasDuration
	countsHeaders
	hasAll = hasAgent | hasHost | hasForwarded | hasDuration
)

type serverLog struct {
	// file is in the server's folder. Syslog messages to port SYSLOG1 are collected in "SYSLOG1", and so on.
	file string
	// pasted is given as the LogFormat.
	pasted, format, wrapper string
	has                     int
}

const (
	nginxOwnFormat = `log_format own escape=json '$msec $host $remote_addr $http_x_forwarded_for $upstream_addr "$request_method $uri$is_args$args" '
		'$status $body_bytes_sent $request_time "$http_referer" "$http_user_agent"';`
	apacheOwnFormat = `LogFormat "[%{%Y-%m-%d %H:%M:%S}t.%{usec_frac}t %{%z}t] %V %a \"%{X-Forwarded-For}i\" %D %m %U%q %>s %B \"%{Referer}i\" \"%{User-Agent}i\"" own`
)

var realServers = map[string]struct {
	command, config string
	logs            []serverLog
}{
	"nginx": {"ROOT/usr/sbin/nginx -e stderr -p DIR -c DIR/config", `
daemon off; master_process off; pid DIR/pid; events {}
http {
	client_body_temp_path DIR; proxy_temp_path DIR; fastcgi_temp_path DIR; uwsgi_temp_path DIR; scgi_temp_path DIR;
	log_format main escape=json '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent '
		'"$http_referer" "$http_user_agent" "$http_x_forwarded_for" $request_time';
	log_format ingress '$remote_addr - [$remote_addr] - $remote_user [$time_local] "$request" $status $body_bytes_sent '
		'"$http_referer" "$http_user_agent" $request_length $request_time [$proxy_host] $upstream_addr $upstream_status';
	log_format json escape=json '{"time":"$time_iso8601","remote_addr":"$remote_addr","request":"$request","status":$status,'
		'"body_bytes_sent":$body_bytes_sent,"request_time":$request_time,"host":"$host","http_referer":"$http_referer",'
		'"http_user_agent":"$http_user_agent","http_x_forwarded_for":"$http_x_forwarded_for"}';
	` + nginxOwnFormat + `
	access_log DIR/combined; access_log DIR/main main; access_log DIR/ingress ingress; access_log DIR/json json; access_log DIR/own own;
	access_log syslog:server=SYSLOG1 json; access_log syslog:server=SYSLOG2,nohostname;
	server { listen ADDRESS; location / { proxy_pass http://BACKEND; } }
}`, []serverLog{
		{"combined", "", "combined", "", hasAgent},
		{"main", "", "combined", "", hasAgent | hasForwarded | hasDuration},
		{"ingress", "", "ingress-nginx", "", hasAgent | hasDuration},
		{"json", "", "json", "", hasAll},
		{"own", nginxOwnFormat, "custom", "", hasAll},
		{"SYSLOG1", "", "json", "syslog", hasAll},
		{"SYSLOG2", "", "combined", "syslog", hasAgent},
	}},

	"apache": {"ROOT/usr/sbin/apache2 -X -d DIR -f DIR/config", `
LoadModule mpm_event_module ROOT/usr/lib/apache2/modules/mod_mpm_event.so
LoadModule authz_core_module ROOT/usr/lib/apache2/modules/mod_authz_core.so
LoadModule proxy_module ROOT/usr/lib/apache2/modules/mod_proxy.so
LoadModule proxy_http_module ROOT/usr/lib/apache2/modules/mod_proxy_http.so
ServerName localhost
Listen ADDRESS
PidFile DIR/pid
ErrorLog DIR/errors
ProxyPass / http://BACKEND/
` + apacheOwnFormat + `
CustomLog DIR/own own
CustomLog DIR/common "%h %l %u %t \"%r\" %>s %b"
CustomLog DIR/vhost "%V:80 %h %l %u %t \"%r\" %>s %O \"%{Referer}i\" \"%{User-Agent}i\""
`, []serverLog{
		{"common", "", "common", "", 0},
		{"vhost", "", "combined", "", hasAgent | hasHost | countsHeaders},
		{"own", apacheOwnFormat, "custom", "", hasAll},
	}},

	"haproxy": {"ROOT/usr/sbin/haproxy -db -f DIR/config", `
global
	maxconn 50
	log stdout format raw local0
	log SYSLOG1 local0
	log SYSLOG2 format rfc5424 local0
listen web
	mode http
	bind ADDRESS
	log global
	option httplog
	capture request header User-Agent len 64
	timeout connect 1m
	timeout client 1m
	timeout server 1m
	server one BACKEND
`, []serverLog{
		{"stdout", "", "haproxy", "", hasDuration | countsHeaders},
		{"SYSLOG1", "", "haproxy", "syslog", hasDuration | countsHeaders},
		{"SYSLOG2", "", "haproxy", "syslog", hasDuration | countsHeaders},
	}},

	"caddy": {"ROOT/usr/bin/caddy run --adapter caddyfile --config DIR/config", `
{
	admin off
	auto_https off
}
http://:PORT {
	bind 127.0.0.1
	log {
		output file DIR/json
	}
	reverse_proxy BACKEND
}`, []serverLog{{"json", "", "caddy", "", hasAll}}},
}

func TestRealServers(t *testing.T) {
	backend := httptest.NewServer(http.HandlerFunc(answerAsAsked))
	defer backend.Close()
	for name, server := range realServers {
		t.Run(name, func(t *testing.T) {
			dir, address := t.TempDir(), freeAddress(t)
			_, port, _ := net.SplitHostPort(address)
			fill := strings.NewReplacer("ROOT", os.Getenv("WEB_SERVERS"), "DIR", dir, "ADDRESS", address, "PORT", port,
				"BACKEND", backend.Listener.Addr().String(),
				"SYSLOG1", collectSyslog(t, filepath.Join(dir, "SYSLOG1")), "SYSLOG2", collectSyslog(t, filepath.Join(dir, "SYSLOG2")))
			startServer(t, dir, strings.Fields(fill.Replace(server.command)), fill.Replace(server.config))

			began := time.Now()
			for _, r := range requestsToSend {
				send(t, address, r)
			}
			for _, log := range server.logs {
				t.Run(log.file, func(t *testing.T) {
					path := filepath.Join(dir, log.file)
					log.checkLines(t, awaitLines(t, path), began)
					log.checkReport(t, path)
				})
			}
		})
	}
}

func answerAsAsked(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/slow" {
		time.Sleep(slowAnswer)
	}
	status, _ := strconv.Atoi(r.Header.Get("Want-Status"))
	size, _ := strconv.Atoi(r.Header.Get("Want-Size"))
	w.Header().Set("Content-Length", strconv.Itoa(size))
	w.WriteHeader(status)
	fmt.Fprint(w, strings.Repeat("x", size))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// collectSyslog writes each message that it gets as a line of a file, and returns its address.
func collectSyslog(t *testing.T, path string) string {
	conn, file := must(net.ListenPacket("udp", "127.0.0.1:0")), must(os.Create(path))
	t.Cleanup(func() { conn.Close() })
	go func() {
		defer file.Close()
		message := make([]byte, 1<<16)
		for n, _, err := conn.ReadFrom(message); err == nil; n, _, err = conn.ReadFrom(message) {
			fmt.Fprintln(file, strings.TrimSpace(string(message[:n])))
		}
	}()
	return conn.LocalAddr().String()
}

func startServer(t *testing.T, dir string, command []string, config string) {
	if err := os.WriteFile(filepath.Join(dir, "config"), []byte(config+"\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	libraries := must(filepath.Glob(os.Getenv("WEB_SERVERS") + "/usr/lib/*-linux-*"))
	stdout, stderr := must(os.Create(filepath.Join(dir, "stdout"))), new(strings.Builder)
	defer stdout.Close()
	server := exec.Command(command[0], command[1:]...)
	server.Stdout, server.Stderr = stdout, stderr
	server.Env = []string{"HOME=" + dir, "TZ=UTC", "LD_LIBRARY_PATH=" + strings.Join(libraries, ":")}
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Apache signals its whole group.
	if err := server.Start(); err != nil {
		t.Fatalf("%v; make test-logs installs the servers", err)
	}
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait() // It reports the kill.
		if t.Failed() {
			t.Logf("the server said:\n%s", stderr)
		}
	})
}

// send waits for the server to listen, as a probe before it would be logged too.
func send(t *testing.T, address string, r Request) {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(r.Client)}}
	transport := &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}
	request := must(http.NewRequestWithContext(t.Context(), r.Method, "http://"+address+r.Endpoint, nil))
	request.Host = r.Host
	request.Header = http.Header{"Want-Status": {fmt.Sprint(r.Status)}, "Want-Size": {fmt.Sprint(r.Size)}, "User-Agent": {r.UserAgent}}
	if r.Referrer != "" {
		request.Header.Set("Referer", r.Referrer)
	}
	if r.Forwarded != "" {
		request.Header.Set("X-Forwarded-For", r.Forwarded+", 10.0.0.2")
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		response, err := transport.RoundTrip(request)
		if errors.Is(err, syscall.ECONNREFUSED) && time.Now().Before(deadline) {
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		if err != nil || response.StatusCode != r.Status || int64(len(body)) != r.Size {
			t.Fatalf("%s: got %s with %d bytes, %v", r.Endpoint, response.Status, len(body), err)
		}
		return
	}
}

func awaitLines(t *testing.T, path string) []string {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		text, _ := os.ReadFile(path)
		if strings.Count(string(text), "\n") >= len(requestsToSend) {
			return strings.Split(strings.TrimSpace(string(text)), "\n")
		} else if time.Now().After(deadline) {
			t.Fatalf("the log has only:\n%s", text)
		}
	}
}

func (log serverLog) checkLines(t *testing.T, lines []string, began time.Time) {
	parser := must(NewParser(log.pasted))
	for _, line := range lines {
		got, _ := parser.Parse(line)
		i := slices.IndexFunc(requestsToSend, func(r Request) bool { return r.Endpoint == got.Endpoint })
		if i < 0 {
			t.Errorf("%s\nwas read as %+v", line, got)
			continue
		}
		want := requestsToSend[i]
		want.Format, want.HasDuration = log.format, log.has&hasDuration != 0
		if log.has&hasAgent == 0 {
			want.UserAgent, want.Referrer = "", ""
		}
		if log.has&hasHost == 0 {
			want.Host = ""
		}
		if log.has&hasForwarded == 0 {
			want.Forwarded = ""
		}
		// Of these, only the range is known.
		const clockError, longestHeaders = 10 * time.Millisecond, 400
		if got.Time.After(began.Add(-2*time.Second)) && got.Time.Before(time.Now().Add(time.Second)) {
			want.Time = got.Time
		} else {
			want.Time = began
		}
		if got.Duration <= time.Since(began)+clockError && (want.Endpoint != "/slow" || !want.HasDuration || got.Duration >= slowAnswer-clockError) {
			want.Duration = got.Duration
		} else {
			want.Duration = slowAnswer
		}
		if log.has&countsHeaders != 0 && got.Size > want.Size && got.Size < want.Size+longestHeaders {
			want.Size = got.Size
		}
		if got != want {
			t.Errorf("%s\n got %+v\nwant %+v", line, got, want)
		}
	}
}

func (log serverLog) checkReport(t *testing.T, path string) {
	r := analyze(t, openContext(t, splitEvery("300")).Lines(path), Options{Top: 10, LogFormat: log.pasted})
	statuses := map[int]int64{}
	for _, sent := range requestsToSend {
		statuses[sent.Status]++
	}
	if r.Malformed != 0 || !maps.Equal(r.Status, statuses) || len(r.Formats) != 1 || r.Formats[0].Wrapper != log.wrapper ||
		!slices.Equal(r.Clients.Top, []Count{{"127.0.0.2", 3}, {"127.0.0.3", 2}, {"127.0.0.4", 1}}) ||
		r.ServerErrors.Top[0].Endpoint != "/slow" || r.ClientErrors.Top[0].Endpoint != "/missing" || log.has&hasAgent != 0 && r.Bots.Hits != 1 {
		t.Errorf("got %s", asJSON(t, r))
	}
}
