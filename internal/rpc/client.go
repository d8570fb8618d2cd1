package rpc

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

// ErrForeignPeer reports a port that accepts connections but does not complete a handshake.
var ErrForeignPeer = errors.New("it does not speak Hibana's protocol")

// Client reaches any server that holds its key. It keeps connections open, and ignores HTTP proxies.
type Client struct {
	// Control is for Connect. Calls and streams to one peer share an HTTP/2 connection.
	Control *http.Client
	// bulk uses HTTP/1.1: a connection for each transfer, which never holds up a control message.
	bulk *http.Client
}

// NewClient does no I/O.
func NewClient(key Key) (*Client, error) {
	config, err := tlsConfig(key)
	if err != nil {
		return nil, err
	}
	var http1, http2 http.Protocols
	http1.SetHTTP1(true)
	http2.SetHTTP2(true)
	return &Client{Control: httpClient(config, "h2", &http2), bulk: httpClient(config, "http/1.1", &http1)}, nil
}

func httpClient(config *tls.Config, alpn string, protocols *http.Protocols) *http.Client {
	config = config.Clone()
	config.NextProtos = []string{alpn}
	return &http.Client{Transport: &http.Transport{
		Protocols: protocols,
		DialTLSContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			return dial(ctx, config, address)
		},
		DisableCompression:     true,
		MaxIdleConns:           256, // or an executor would keep some open to each of a thousand peers
		MaxIdleConnsPerHost:    16,
		IdleConnTimeout:        2 * time.Minute,
		MaxResponseHeaderBytes: maxHeader,
	}}
}

func dial(ctx context.Context, config *tls.Config, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	tcp, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	conn := tls.Client(tcp, config)
	if err := conn.HandshakeContext(ctx); err != nil {
		tcp.Close()
		if ctx.Err() == nil && !errors.Is(err, ErrWrongKey) {
			err = fmt.Errorf("%w (%s)", ErrForeignPeer, err.Error()) // Connect replaces any error that matches io.EOF
		}
		return nil, fmt.Errorf("handshake with %s: %w", address, err)
	}
	return conn, nil
}

// Close drops the connections that are not in use.
func (c *Client) Close() {
	c.Control.CloseIdleConnections()
	c.bulk.CloseIdleConnections()
}

// Bulk sends body, which may be nil, to an escaped path on the server at address. The caller closes the
// body of the response. A status other than 2xx is a [*StatusError].
func (c *Client) Bulk(ctx context.Context, method, address, path string, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, URL(address)+path, body)
	if err != nil {
		return nil, err
	}
	response, err := c.bulk.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 != 2 {
		return nil, refusal(response)
	}
	return response, nil
}

func refusal(response *http.Response) error {
	defer response.Body.Close()
	message, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10)) // the status alone will do
	return &StatusError{response.StatusCode, strings.TrimSpace(string(message))}
}

// StatusError is a server's refusal of a bulk request, as written by [http.Error].
type StatusError struct {
	Code    int
	Message string
}

func (e *StatusError) Error() string { return fmt.Sprintf("%s (HTTP status %d)", e.Message, e.Code) }

// HostToward returns this machine's address on the route to the first host:port that has one: loopback
// for a peer on loopback, and otherwise an address at which the peer's network can call back. It sends nothing.
func HostToward(addresses ...string) (host string, err error) {
	for _, address := range addresses {
		var conn net.Conn
		if conn, err = net.Dial("udp", address); err == nil {
			return conn.LocalAddr().(*net.UDPAddr).IP.String(), conn.Close()
		}
	}
	return "", err
}
