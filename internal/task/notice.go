package task

import (
	"log/slog"
	"sync"
	"time"
)

// Notice is a line that a task has for the driver's log.
type Notice struct {
	Level   slog.Level
	Message string
	// Attrs has each key followed by its value.
	Attrs []string
	// Dropped, if it is not zero, makes the notice only a count of others that were held back.
	Dropped int
}

// In each window, a [Throttle] passes on this many notices, and this many that have the same message.
const (
	noticeWindow      = 10 * time.Second
	noticesPerWindow  = 20
	noticesPerMessage = 5
)

// Throttle passes on notices at a rate that a person can read, and counts the rest. It is safe for concurrent use.
type Throttle struct {
	send func(Notice)

	mu        sync.Mutex
	windowEnd time.Time
	passed    int
	byMessage map[string]int
	dropped   int
	timer     *time.Timer // reports dropped when the window ends
}

// NewThrottle returns a throttle that passes notices, and counts of those that it dropped, to send.
func NewThrottle(send func(Notice)) *Throttle { return &Throttle{send: send} }

// Add passes on a notice, or counts it.
func (t *Throttle) Add(n Notice) {
	if t.admit(n) {
		t.send(n)
	}
}

func (t *Throttle) admit(n Notice) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if now := time.Now(); !now.Before(t.windowEnd) {
		t.windowEnd, t.passed, t.byMessage = now.Add(noticeWindow), 0, map[string]int{}
	}
	if n.Dropped == 0 && t.passed < noticesPerWindow && t.byMessage[n.Message] < noticesPerMessage {
		t.passed++
		t.byMessage[n.Message]++
		return true
	}
	if t.dropped == 0 {
		t.timer = time.AfterFunc(time.Until(t.windowEnd), t.Flush)
	}
	t.dropped += max(n.Dropped, 1)
	return false
}

// Flush sends the count of the notices that were dropped since it last did, if there are any.
func (t *Throttle) Flush() {
	t.mu.Lock()
	dropped := t.dropped
	if dropped > 0 {
		t.dropped = 0
		t.timer.Stop()
	}
	t.mu.Unlock()
	if dropped > 0 {
		t.send(Notice{Level: slog.LevelWarn, Dropped: dropped})
	}
}
