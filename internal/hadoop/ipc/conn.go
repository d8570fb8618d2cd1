package ipc

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/hibana-go/hibana/internal/hadoop/pb"
)

const (
	dialTimeout  = 10 * time.Second
	replyTimeout = 2 * time.Minute

	rpcVersion = 9
	simpleAuth = 0
	saslAuthID = 0xDF
)

// conn carries one call at a time.
type conn struct {
	net.Conn
	// frames is the socket, or a stream over it that signs or encrypts.
	frames   io.ReadWriter
	address  string
	clientID []byte
	broken   bool
}

// guard makes I/O fail once ctx ends or the daemon is silent for too long, until done is called.
func (c *conn) guard(ctx context.Context) (done func()) {
	_ = c.SetDeadline(time.Now().Add(replyTimeout)) // a closed connection fails the next read
	stop := context.AfterFunc(ctx, func() { c.Close() })
	return func() { c.broken = !stop() || c.broken }
}

func (c *conn) remoteIP() string {
	ip, _, _ := net.SplitHostPort(c.RemoteAddr().String())
	return ip
}

func (c *conn) frame(callID, retries int32, messages ...any) []byte {
	frame := pb.AppendDelimited(make([]byte, 4, 256), rpcRequestHeader{protobufKind, 0, callID, c.clientID, retries})
	frame = pb.AppendDelimited(frame, messages...)
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	return frame
}

func (c *conn) send(callID, retries int32, messages ...any) error {
	_, err := c.frames.Write(c.frame(callID, retries, messages...))
	return err
}

// exchange sends messages and reads the reply.
func (c *conn) exchange(callID, retries int32, reply any, messages ...any) error {
	c.broken = true
	sendErr := c.send(callID, retries, messages...)
	header, body, err := c.receive(c.frames) // a daemon that hung up may have said why
	switch {
	case err != nil && sendErr != nil:
		return sendErr
	case err != nil:
		return err
	case header.Status != statusSuccess:
		c.broken = header.Status == statusFatal
		if strings.Contains(header.ErrorMsg, "SIMPLE authentication is not enabled") {
			return &AuthError{Err: ErrKerberos}
		}
		return NewRemoteError(header.ExceptionClassName, header.ErrorMsg)
	case header.CallID != callID:
		return fmt.Errorf("got the reply to call %d instead of %d", header.CallID, callID)
	}
	c.broken = false
	if _, err := pb.CutDelimited(body, reply); err != nil {
		return refusal{err}
	}
	return nil
}

func (c *conn) receive(from io.Reader) (header rpcResponseHeader, body []byte, err error) {
	var size uint32
	if err := binary.Read(from, binary.BigEndian, &size); err != nil {
		return header, nil, err
	}
	if size > pb.MaxSize { // as the first letters of any text protocol are
		return header, nil, refusal{fmt.Errorf("%s does not speak Hadoop's RPC; is it a web port?", c.address)}
	}
	body = make([]byte, size)
	if _, err := io.ReadFull(from, body); err != nil {
		return header, nil, err
	}
	body, err = pb.CutDelimited(body, &header)
	return header, body, err
}
