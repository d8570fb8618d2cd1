package access

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"
)

const token = "the-owners-own-token"

var echo = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Path, " ", IsOwner(r)) })

func TestGuard(t *testing.T) {
	options := Options{Token: token, AllowedHosts: []string{"ui.example"}}
	local := newServer(options, "127.0.0.1", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 4040}, echo)
	exposed := newServer(options, "node.example", &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 4040}, echo) // never bound
	if strings.Contains(exposed.URL(), token) {
		t.Fatalf("the address to publish has the owner's token: %s", exposed.URL())
	}
	for _, c := range []struct {
		server              *Server
		method, url, bearer string
		status              int
		want                string
	}{
		{local, "GET", local.URL() + "jobs", "", 200, "/jobs false"},
		{local, "GET", local.OwnerURL() + "jobs", "", 200, "/jobs true"},
		{local, "GET", "http://LocalHost:9999/", token, 200, "/ true"},
		{local, "GET", "http://[::1]:4040/t/wrong/", "", 200, "/ false"},
		{local, "GET", "http://ui.example/", "", 200, "/ false"},
		{local, "GET", "http://rebound.example:4040/", token, 403, "hibana.ui.allowedHosts"},
		{local, "GET", "http://localhost.rebound.example/", "", 403, ""},
		{local, "GET", "http://192.0.2.1/", "", 403, ""},
		{local, "POST", local.OwnerURL(), "", 405, ""},
		{local, "GET", strings.TrimSuffix(local.OwnerURL(), "/") + "?a=b", "", 302, "./" + token + "/?a=b"},
		{exposed, "GET", "http://node.example:4040/jobs", "", 401, "needs the token"},
		{exposed, "GET", "http://localhost/t/wrong/metrics", "wrong", 401, ""},
		{exposed, "GET", "http://192.0.2.1/t//", "", 401, ""},
		{exposed, "GET", "http://192.0.2.1/metrics", token, 200, "/metrics true"},
		{exposed, "GET", "http://rebound.example/", token, 403, ""},
		{exposed, "GET", exposed.URL() + "jobs", "", 200, "/jobs false"},
		{exposed, "GET", exposed.URL() + "t/" + token + "/jobs", "", 200, "/jobs true"},
	} {
		request, response := httptest.NewRequest(c.method, c.url, nil), httptest.NewRecorder()
		if c.bearer != "" {
			request.Header.Set("Authorization", "Bearer "+c.bearer)
		}
		c.server.guard.ServeHTTP(response, request)
		if got := response.Header().Get("Location") + response.Body.String(); response.Code != c.status || !strings.Contains(got, c.want) {
			t.Errorf("%s %s: %d %q, want %d %q", c.method, c.url, response.Code, got, c.status, c.want)
		}
	}
}

func TestServeTakesTheNextFreePort(t *testing.T) {
	serve := func(port int) (*Server, int) {
		s, err := Serve(Options{Port: port}, echo)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { s.Close() })
		address, _ := url.Parse(s.URL())
		port, _ = strconv.Atoi(address.Port())
		return s, port
	}
	first, taken := serve(0)
	second, next := serve(taken)
	if next <= taken || next >= taken+portsTried || !strings.HasPrefix(second.URL(), "http://127.0.0.1:") {
		t.Errorf("with %d taken, got %s", taken, second.URL())
	}
	if first.guard.owner == second.guard.owner {
		t.Error("two servers have the same token")
	}
	response, err := http.Get(second.OwnerURL())
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); string(body) != "/ true" {
		t.Errorf("got %q", body)
	}
}
