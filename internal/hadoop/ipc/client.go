// Package ipc is a client of Hadoop's RPC, with failover, and with authentication by name, token or Kerberos.
package ipc

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/hibana-go/hibana/internal/hadoop/sasl"
)

// Daemon says whom to call, and as whom.
type Daemon struct {
	Name     string // such as "NameNode"
	Protocol string // a Java interface's name
	// Addresses are tried in turn until one is active. Source says where they are configured.
	Addresses []string
	Source    string
	// User is whom the calls act as. RealUser is set if the caller is someone else, who may act for User.
	User, RealUser string
	// Credential is set on a cluster with Kerberos, and is called for each new connection.
	// AllowSimple permits calls by name alone to a daemon that turns out to have no Kerberos.
	Credential  func(context.Context, Server) (Credential, error)
	AllowSimple bool
	// Protection applies to connections that authenticate.
	Protection sasl.Policy
	// ConnectTimeout is how long a call keeps trying while no address has ever answered or
	// authentication fails, and FailoverTimeout how long otherwise. Each address is tried at least once.
	ConnectTimeout, FailoverTimeout time.Duration
}

// Client calls one daemon. It is safe for concurrent use, and connects when it needs to.
type Client struct {
	daemon Daemon
	id     [16]byte

	mu       sync.Mutex
	token    *Token
	lastCall int32
	active   int // index of the address that answered last
	answered bool
	simple   bool // the daemon has no Kerberos, though this end has
	idle     []*conn
	closed   bool
}

const (
	maxIdle      = 4
	firstBackoff = 20 * time.Millisecond
	maxBackoff   = 2 * time.Second
)

// NewClient does no I/O.
func NewClient(d Daemon) *Client {
	c := &Client{daemon: d}
	rand.Read(c.id[:])
	return c
}

// SetToken makes new connections authenticate with token instead of the user's name or credential.
func (c *Client) SetToken(token Token) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.token = &token
}

// IsSecure reports whether both ends use Kerberos, as far as the calls so far have shown.
func (c *Client) IsSecure() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.daemon.Credential != nil && !c.simple
}

// Call runs a method and decodes its result into reply. It rides out a restart or failover: every
// attempt has the same call id, by which a NameNode knows a change that it has already made.
func (c *Client) Call(ctx context.Context, method string, request, reply any) error {
	c.mu.Lock()
	c.lastCall = (c.lastCall + 1) & math.MaxInt32
	callID, first := c.lastCall, c.active
	c.mu.Unlock()

	start, backoff, addresses := time.Now(), firstBackoff, c.daemon.Addresses
	failures := make([]string, len(addresses))
	var unauthenticated time.Time // when authentication first failed
	for attempt := 0; ; attempt++ {
		at := (first + attempt) % len(addresses)
		err := c.try(ctx, at, func(conn *conn) error {
			return conn.exchange(callID, int32(attempt), reply, requestHeader{method, c.daemon.Protocol, 1}, request)
		})
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !worthRetrying(err) {
			return err
		}
		if _, ok := errors.AsType[*AuthError](err); ok {
			unauthenticated = cmp.Or(unauthenticated, time.Now())
			if time.Since(unauthenticated)+backoff > c.daemon.ConnectTimeout || time.Since(start)+backoff > c.patience() {
				return err
			}
		}
		if failures[at] = err.Error(); !strings.Contains(failures[at], addresses[at]) {
			failures[at] = addresses[at] + ": " + failures[at]
		}
		if (attempt+1)%len(addresses) != 0 {
			continue
		}
		if time.Since(start)+backoff > c.patience() {
			return fmt.Errorf("cannot reach the %s (%s): %s", c.daemon.Name, c.daemon.Source, strings.Join(failures, "; "))
		}
		if err := Sleep(ctx, backoff); err != nil {
			return err
		}
		backoff = min(2*backoff, maxBackoff)
	}
}

func worthRetrying(err error) bool {
	if _, refused := errors.AsType[refusal](err); refused || err == nil {
		return false
	}
	if failure, ok := errors.AsType[*AuthError](err); ok {
		return failure.MayPass
	}
	remote, ok := errors.AsType[*RemoteError](err)
	if !ok {
		return true
	}
	// A NameNode is in safe mode for a while after it starts. One that an administrator put there may stay for hours.
	if remote.Class == "SafeModeException" {
		return strings.Contains(remote.Message, "will be turned off automatically")
	}
	return IsRemote(err, "StandbyException", "ObserverRetryOnActiveException", "RetriableException",
		"NotReplicatedYetException", "NMNotYetReadyException")
}

func (c *Client) patience() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.answered {
		return c.daemon.FailoverTimeout
	}
	return c.daemon.ConnectTimeout
}

// try runs call on a connection to one address.
func (c *Client) try(ctx context.Context, at int, call func(*conn) error) error {
	address := c.daemon.Addresses[at]
	idle, token := c.take(address)
	cn := idle
	if cn == nil {
		dialer := net.Dialer{Timeout: dialTimeout}
		socket, err := dialer.DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		cn = &conn{Conn: socket, frames: socket, address: address, clientID: c.id[:]}
	}
	var err error
	done := cn.guard(ctx)
	if idle == nil {
		daemon := c.daemon
		if !c.IsSecure() {
			daemon.Credential = nil
		}
		err = cn.greet(ctx, daemon, token)
		cn.broken = err != nil
	}
	if err == nil {
		err = call(cn)
	}
	done()
	c.put(cn, at, err)
	if errors.Is(err, errInsecure) && c.daemon.AllowSimple {
		c.mu.Lock()
		c.simple = true
		c.mu.Unlock()
		return c.try(ctx, at, call)
	}
	return err
}

func (c *Client) take(address string) (*conn, *Token) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.idle) > 0 {
		last := c.idle[len(c.idle)-1]
		c.idle = c.idle[:len(c.idle)-1]
		if last.address == address {
			return last, c.token
		}
		last.Close()
	}
	return nil, c.token
}

// put keeps a connection for the next call, and notes what its outcome says of the daemon.
func (c *Client) put(cn *conn, at int, outcome error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, remote := errors.AsType[*RemoteError](outcome)
	c.answered = c.answered || remote || outcome == nil
	if !worthRetrying(outcome) {
		c.active = at
	}
	if cn.broken || c.closed || len(c.idle) == maxIdle {
		cn.Close()
		return
	}
	c.idle = append(c.idle, cn)
}

// Close closes the idle connections, and the others when their calls end.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, cn := range c.idle {
		cn.Close()
	}
	c.idle, c.closed = nil, true
	return nil
}

// Sleep waits between two attempts, or returns why ctx ended.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
