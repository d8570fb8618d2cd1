package rpc

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
)

// Loopback is where a listener binds unless it is told otherwise.
const Loopback = "127.0.0.1"

// Server is a port that only holders of its key can use.
type Server struct {
	listener net.Listener
	address  string
	http     http.Server
}

// Listen binds to host, or to [Loopback] if host is empty. Port 0 takes a free one.
// Peers that connect wait until [Server.Serve] is called. Refused peers are logged at the debug level.
func Listen(key Key, host string, port int, log *slog.Logger) (*Server, error) {
	config, err := tlsConfig(key)
	if err != nil {
		return nil, err
	}
	host = cmp.Or(host, Loopback)
	name := host
	if net.ParseIP(host).IsUnspecified() {
		if name, err = os.Hostname(); err != nil {
			return nil, err
		}
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	if err != nil {
		return nil, err
	}
	s := &Server{listener: listener, http: http.Server{
		TLSConfig:         config,
		ReadHeaderTimeout: connectTimeout,
		MaxHeaderBytes:    maxHeader,
		ErrorLog:          slog.NewLogLogger(cmp.Or(log, slog.Default()).Handler(), slog.LevelDebug),
	}}
	s.address = net.JoinHostPort(name, strconv.Itoa(s.Port()))
	return s, nil
}

// Address returns the host:port to give to peers. A server bound to every interface goes by the machine's name.
func (s *Server) Address() string { return s.address }

// Port returns the port that s is bound to.
func (s *Server) Port() int { return s.listener.Addr().(*net.TCPAddr).Port }

// Serve starts to answer requests, in the background.
func (s *Server) Serve(handler http.Handler) {
	s.http.Handler = handler
	go s.http.ServeTLS(s.listener, "", "") //nolint:errcheck // it retries what can be retried, and ends at Close
}

// Shutdown lets running requests finish until ctx ends, and then closes s.
func (s *Server) Shutdown(ctx context.Context) error {
	_ = s.http.Shutdown(ctx) // Close deals with what is left
	return s.Close()
}

// Close frees the port and drops every connection, which cancels the contexts of running requests.
func (s *Server) Close() error {
	err := s.http.Close()
	s.listener.Close() // in case Serve has not taken it over
	return err
}
