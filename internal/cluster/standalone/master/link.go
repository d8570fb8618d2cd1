package master

import (
	"context"
	"errors"
	"io"
	"time"

	"connectrpc.com/connect"

	"github.com/hibana-go/hibana/internal/sys/mailbox"
)

// link is the master's end of a stream. The master's lock guards it, and sending only queues.
type link[Down any] struct {
	outbox     *mailbox.Mailbox[*Down]
	unanswered int
	heard      time.Time // when the last message came
	closed     bool
}

// newLink starts with a ping, which tells the peer that it is accepted.
func newLink[Down any]() *link[Down] {
	l := &link[Down]{outbox: mailbox.New[*Down]()}
	l.send(new(Down))
	return l
}

// send and close do nothing on a nil link: a peer that returns says what it has missed.
func (l *link[Down]) send(message *Down) {
	if l != nil {
		l.outbox.Put(message)
	}
}

// close ends the stream after what is queued.
func (l *link[Down]) close() {
	if l != nil {
		l.closed = true
		l.outbox.Wake()
	}
}

// ping reports false if the peer has stopped answering.
func (l *link[Down]) ping() bool {
	l.unanswered++
	l.send(new(Down))
	return l.unanswered <= pings
}

// ifOpen applies an event from the link's peer, unless the master has already given the stream up.
func (l *link[Down]) ifOpen(m *Master, event func()) {
	m.do(func() {
		if !l.closed {
			event()
		}
	})
}

// peer is what the master does with one stream, each under its lock.
type peer[Up any] struct {
	// idle reports that a message only answers a ping.
	idle  func(*Up) bool
	heard func(*Up)
	// gone is called if the stream ends before its link is closed.
	gone func()
}

// receive handles a message that follows the first. Any message counts as the answer to a ping.
func (p peer[Up]) receive[Down any](m *Master, l *link[Down], message *Up) {
	m.mu.Lock()
	l.unanswered, l.heard = 0, time.Now()
	idle := p.idle(message)
	m.mu.Unlock()
	if !idle {
		l.ifOpen(m, func() { p.heard(message) })
	}
}

// serve runs a stream. join decides on the first message.
func serve[Up, Down any](ctx context.Context, m *Master, stream *connect.BidiStream[Up, Down], join func(*Up, *link[Down]) (peer[Up], error)) error {
	first, err := stream.Receive()
	if err != nil {
		return err
	}
	l := newLink[Down]()
	var p peer[Up]
	if err := m.change(func() (err error) { p, err = join(first, l); return err }); err != nil {
		return err
	}
	defer l.ifOpen(m, p.gone)

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for {
			message, err := stream.Receive()
			if err != nil {
				cancel(err)
				return
			}
			p.receive(m, l, message)
		}
	}()
	return l.deliver(ctx, m, stream.Send)
}

func (l *link[Down]) deliver(ctx context.Context, m *Master, send func(*Down) error) error {
	for {
		select {
		case <-l.outbox.Ready():
		case <-ctx.Done():
			if err := context.Cause(ctx); !errors.Is(err, io.EOF) {
				return err
			}
			return nil
		}
		m.mu.Lock()
		batch, closed := l.outbox.Take(nil), l.closed
		m.mu.Unlock()
		for _, message := range batch {
			if err := send(message); err != nil {
				return err
			}
		}
		if closed {
			return nil
		}
	}
}
