package rpc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

const upgradeToken = "hibana"

// Upgrade asks for a path and takes over the connection, which outlives ctx. A small message then costs
// one write and one read, where an HTTP/2 stream passes it through several goroutines at each end.
func (c *Client) Upgrade(ctx context.Context, address, path string) (io.ReadWriteCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, URL(address)+path, nil)
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {upgradeToken}}
	response, err := c.bulk.Do(request)
	if err != nil {
		return nil, err
	}
	if conn, ok := response.Body.(io.ReadWriteCloser); ok && response.StatusCode == http.StatusSwitchingProtocols {
		return conn, nil
	}
	return nil, refusal(response)
}

// AcceptUpgrade is the server's side of [Client.Upgrade]. [Server.Close] does not close the connection.
func AcceptUpgrade(w http.ResponseWriter, r *http.Request) (io.ReadWriteCloser, error) {
	if r.Header.Get("Upgrade") != upgradeToken {
		err := errors.New("this route takes over the connection")
		http.Error(w, err.Error(), http.StatusUpgradeRequired)
		return nil, err
	}
	conn, _, err := http.NewResponseController(w).Hijack() // nothing is buffered: the client waits for the response
	if err != nil {
		return nil, err
	}
	_, err = fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n", upgradeToken)
	if err := errors.Join(err, conn.SetDeadline(time.Time{})); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}
