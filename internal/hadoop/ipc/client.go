// Package ipc is a client of Hadoop's RPC, with simple and token authentication and failover.
package ipc

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"net"
	"strings"
	"sync"
	"time"
)

// Daemon says whom to call, and as whom.
type Daemon struct {
	Name     string // such as "NameNode"
	Protocol string // a Java interface's name
	// Addresses are tried in turn until one is active. Source says where they are configured.
	Addresses []string
	Source    string
	User      string
	// ConnectTimeout is how long a call keeps trying while no address has ever answered, and
	// FailoverTimeout how long once one has. Each address is tried at least once.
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

// SetToken makes new connections authenticate with token instead of the user's name.
func (c *Client) SetToken(token Token) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.token = &token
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
	if _, remote := errors.AsType[*RemoteError](err); !remote {
		return true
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
		cn = &conn{Conn: socket, address: address, clientID: c.id[:]}
	}
	var err error
	done := cn.guard(ctx)
	if idle == nil {
		err = cn.greet(c.daemon.Protocol, c.daemon.User, token)
		cn.broken = err != nil
	}
	if err == nil {
		err = call(cn)
	}
	done()
	c.put(cn, at, err)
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
