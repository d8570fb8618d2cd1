package rpc

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func serve(t testing.TB, key Key, handler http.Handler) string {
	server := must(Listen(key, "", 0, nil))
	server.Serve(handler)
	t.Cleanup(func() { server.Close() })
	return server.Address()
}

func client(t testing.TB, key Key) *Client {
	c := must(NewClient(key))
	t.Cleanup(c.Close)
	return c
}

func TestBulk(t *testing.T) {
	key := NewKey()
	mux := http.NewServeMux()
	mux.HandleFunc("PUT /echo", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%s %s", r.Proto, must(io.ReadAll(r.Body)))
	})
	address, c := serve(t, key, mux), client(t, key)
	if !strings.HasPrefix(address, "127.0.0.1:") {
		t.Errorf("listening on %s, want loopback", address)
	}
	response, err := c.Bulk(t.Context(), http.MethodPut, address, "/echo", strings.NewReader("hello"))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if got := string(must(io.ReadAll(response.Body))); got != "HTTP/1.1 hello" {
		t.Errorf("got %q", got)
	}
	if status, ok := errors.AsType[*StatusError](get(t, c, address)); !ok || status.Code != http.StatusNotFound {
		t.Errorf("a missing route gave %v", status)
	}
}

func get(t testing.TB, c *Client, address string) error {
	response, err := c.Bulk(t.Context(), http.MethodGet, address, "/", nil)
	if err == nil {
		response.Body.Close()
	}
	return err
}

func TestStreamsRunBothWaysWithinTheSizeLimit(t *testing.T) {
	type message = wrapperspb.BytesValue
	const route, limit = "/test.Echo/Echo", 1000
	key := NewKey()
	address := serve(t, key, connect.NewBidiStreamHandler(route, func(_ context.Context, s *connect.BidiStream[message, message]) error {
		for {
			m, err := s.Receive()
			if err == nil {
				err = s.Send(m)
			}
			if err != nil {
				return err
			}
		}
	}, HandlerOptions(limit)))

	stream := connect.NewClient[message, message](client(t, key).Control, URL(address)+route, ClientOptions(MaxMessage)).CallBidiStream(t.Context())
	defer func() { _ = stream.CloseResponse() }()
	for _, size := range []int{1, limit - 10} {
		sent := bytes.Repeat([]byte{7}, size)
		if err := stream.Send(wrapperspb.Bytes(sent)); err != nil {
			t.Fatal(err)
		}
		if got, err := stream.Receive(); err != nil || !bytes.Equal(got.Value, sent) {
			t.Fatalf("echo of %d bytes: %v, %v", size, got, err)
		}
	}
	_ = errors.Join(stream.Send(wrapperspb.Bytes(make([]byte, limit+1))), stream.CloseRequest())
	if _, err := stream.Receive(); connect.CodeOf(err) != connect.CodeResourceExhausted {
		t.Errorf("an oversized message gave %v", err)
	}
}

func TestNoRequestIsServedWithoutTheKey(t *testing.T) {
	key := NewKey()
	var served atomic.Int32
	address := serve(t, key, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { served.Add(1) }))

	right, other := must(tlsConfig(key)).Certificates, must(tlsConfig(NewKey())).Certificates
	borrowed := []tls.Certificate{{Certificate: right[0].Certificate, PrivateKey: other[0].PrivateKey}}
	try := func(url string, certificates []tls.Certificate) bool {
		transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true, Certificates: certificates}}
		defer transport.CloseIdleConnections()
		response, err := (&http.Client{Transport: transport}).Get(url)
		if err != nil {
			return false
		}
		response.Body.Close()
		return response.StatusCode == http.StatusOK
	}
	for name, accepted := range map[string]bool{
		"plain HTTP":                      try("http://"+address, nil),
		"no certificate":                  try(URL(address), nil),
		"another key":                     try(URL(address), other),
		"the certificate without its key": try(URL(address), borrowed),
	} {
		if accepted || served.Load() != 0 {
			t.Errorf("%s was served", name)
		}
	}
	if !try(URL(address), right) {
		t.Error("the right key was refused")
	}
}

func TestClientNamesTheWrongPeer(t *testing.T) {
	c := client(t, NewKey())
	if err := get(t, c, serve(t, NewKey(), http.NotFoundHandler())); !errors.Is(err, ErrWrongKey) {
		t.Errorf("a server with another key gave %v", err)
	}

	foreign := must(net.Listen("tcp", "127.0.0.1:0"))
	defer foreign.Close()
	go func() {
		if conn, err := foreign.Accept(); err == nil {
			conn.Close()
		}
	}()
	if err := get(t, c, foreign.Addr().String()); !errors.Is(err, ErrForeignPeer) {
		t.Errorf("a server that hangs up gave %v", err)
	}
}

// Releases must derive the same identity to work together. The value is from OpenSSL.
func TestIdentityIsStable(t *testing.T) {
	private := must(tlsConfig(Key(strings.Repeat("k", 32)))).Certificates[0].PrivateKey.(ed25519.PrivateKey)
	if got := fmt.Sprintf("%x", private.Seed()); got != "7d1cf9d0365ddd1f6da0e4f5639ab4a47eff1bb24c3aae8e44c3d491db315184" {
		t.Errorf("seed %s", got)
	}
}

func TestHostTowardLoopbackIsLoopback(t *testing.T) {
	if host, err := HostToward(serve(t, NewKey(), http.NotFoundHandler())); host != Loopback {
		t.Errorf("got %q, %v", host, err)
	}
}

// BenchmarkFirstRequest measures a start: deriving both identities, listening, the handshake and a request.
func BenchmarkFirstRequest(b *testing.B) {
	key := NewKey()
	for b.Loop() {
		server, c := must(Listen(key, "", 0, nil)), must(NewClient(key))
		server.Serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		if err := get(b, c, server.Address()); err != nil {
			b.Fatal(err)
		}
		c.Close()
		server.Close()
	}
}
