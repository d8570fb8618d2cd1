package access

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hibana-go/hibana/internal/conf"
)

// portsTried is how many ports from the one asked for are tried.
const portsTried = 100

// Options say where a server listens and whom it answers.
type Options struct {
	// Host is loopback if it is empty.
	Host string
	// Port is the first to try. With 0 the system chooses.
	Port int
	// Token is the owner's. It is random if empty.
	Token string
	// AllowedHosts are more names to answer to.
	AllowedHosts []string
}

// OptionsFrom returns the options that settings give.
func OptionsFrom(settings conf.Values) Options {
	return Options{
		Host:         conf.UIHost.Get(settings),
		Port:         conf.UIPort.Get(settings),
		Token:        conf.UIToken.Get(settings),
		AllowedHosts: strings.FieldsFunc(conf.UIAllowedHosts.Get(settings), func(r rune) bool { return r == ',' || r == ' ' }),
	}
}

// Server serves a read-only handler to those who may see it.
type Server struct {
	guard  guard
	root   string
	server http.Server
	done   chan struct{}
}

// Serve starts to serve handler in the background.
func Serve(o Options, handler http.Handler) (*Server, error) {
	host := strings.Trim(cmp.Or(o.Host, "127.0.0.1"), "[]")
	listener, err := listen(host, o.Port)
	if err != nil {
		return nil, fmt.Errorf("starting the web UI: %w", err)
	}
	s := newServer(o, host, listener.Addr().(*net.TCPAddr), handler)
	go func() {
		defer close(s.done)
		_ = s.server.Serve(listener) // it retries what can be retried, and otherwise ends at Close
	}()
	return s, nil
}

func newServer(o Options, host string, bound *net.TCPAddr, handler http.Handler) *Server {
	owner := cmp.Or(o.Token, rand.Text())
	s := &Server{done: make(chan struct{}), guard: guard{
		next: handler, owner: owner, viewer: viewerToken(owner),
		exposed: !bound.IP.IsLoopback(), hosts: append([]string{"localhost", host}, o.AllowedHosts...),
	}}
	if machine, err := os.Hostname(); err == nil && s.guard.exposed {
		s.guard.hosts = append(s.guard.hosts, machine)
		if bound.IP.IsUnspecified() {
			host = machine
		}
	}
	s.root = "http://" + net.JoinHostPort(host, strconv.Itoa(bound.Port))
	s.server = http.Server{Handler: &s.guard, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10}
	return s
}

func listen(host string, port int) (net.Listener, error) {
	const windowsAddressInUse = syscall.Errno(10048)
	last := min(port+portsTried-1, 65535)
	for next := port; next <= last; next++ {
		listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(next)))
		if !errors.Is(err, syscall.EADDRINUSE) && !errors.Is(err, windowsAddressInUse) {
			return listener, err
		}
	}
	return nil, fmt.Errorf("ports %d to %d of %s are all in use", port, last, host)
}

// URL returns the address of the pages, which is fit to publish: it opens no logs or profiles.
func (s *Server) URL() string {
	if s.guard.exposed {
		return s.root + tokenPrefix + s.guard.viewer + "/"
	}
	return s.root + "/"
}

// OwnerURL returns the address that opens everything.
func (s *Server) OwnerURL() string { return s.root + tokenPrefix + s.guard.owner + "/" }

// Close frees the port and drops every connection.
func (s *Server) Close() error {
	err := s.server.Close()
	<-s.done
	return err
}
