package sasl

import (
	"errors"
	"slices"
)

// maxMessage stays within the 64 KiB that Hadoop's daemons announce, with room for a layer's own bytes.
const maxMessage = 63 << 10

// ErrTampered reports a message that fails its layer's check.
var ErrTampered = errors.New("a protected message was changed, replayed or lost on its way")

// Stream is a stream of bytes that travels as wrapped messages. One goroutine may read while another writes.
type Stream struct {
	Layer Layer
	// Receive and Send carry one wrapped message.
	Receive func() ([]byte, error)
	Send    func([]byte) error

	unread []byte
}

func (s *Stream) Read(p []byte) (int, error) {
	for len(s.unread) == 0 {
		wrapped, err := s.Receive()
		if err != nil {
			return 0, err
		}
		if s.unread, err = s.Layer.Unwrap(wrapped); err != nil {
			return 0, err
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *Stream) Write(p []byte) (int, error) {
	written := 0
	for message := range slices.Chunk(p, maxMessage) {
		wrapped, err := s.Layer.Wrap(message)
		if err == nil {
			err = s.Send(wrapped)
		}
		if err != nil {
			return written, err
		}
		written += len(message)
	}
	return written, nil
}
