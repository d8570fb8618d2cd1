package cluster

import "sync"

// Feed is a manager's stream of events. Sending never waits for the reader, so a manager may send
// under its lock while the reader is calling it.
type Feed struct {
	events  chan Event
	waiting chan struct{}
	closed  chan struct{}
	// Close drops what is unread and closes the channel. Later calls do nothing.
	Close func()

	mu    sync.Mutex
	queue []Event
}

// NewFeed returns a feed that must be closed.
func NewFeed() *Feed {
	f := &Feed{events: make(chan Event), waiting: make(chan struct{}, 1), closed: make(chan struct{})}
	f.Close = sync.OnceFunc(func() { close(f.closed) })
	go f.deliver()
	return f
}

// Events implements [Manager].
func (f *Feed) Events() <-chan Event { return f.events }

// Send queues an event.
func (f *Feed) Send(e Event) {
	f.mu.Lock()
	f.queue = append(f.queue, e)
	f.mu.Unlock()
	select {
	case f.waiting <- struct{}{}:
	default:
	}
}

func (f *Feed) deliver() {
	defer close(f.events)
	for {
		select {
		case <-f.waiting:
		case <-f.closed:
			return
		}
		f.mu.Lock()
		batch := f.queue
		f.queue = nil
		f.mu.Unlock()
		for _, e := range batch {
			select {
			case f.events <- e:
			case <-f.closed:
				return
			}
		}
	}
}
