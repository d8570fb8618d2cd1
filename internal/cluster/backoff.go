package cluster

import "time"

// Backoff spaces out the restarts of processes that keep failing. The zero value is ready to use.
type Backoff struct {
	failures int
	until    time.Time
}

// steadyAfter is how long a process must have run for its failure to start a new count.
const steadyAfter = 10 * time.Second

// Fail notes the failure of a process that was started at the given time, and returns how long to
// wait: not at all the first time, and then one step more each time, up to 60 steps.
func (b *Backoff) Fail(started time.Time, step time.Duration) time.Duration {
	if time.Since(started) >= steadyAfter {
		b.failures = 0
	}
	delay := time.Duration(min(b.failures, 60)) * step
	b.failures++
	b.until = time.Now().Add(delay)
	return delay
}

// Ready reports whether the wait is over.
func (b *Backoff) Ready() bool { return !time.Now().Before(b.until) }
