package inspect

import (
	"bytes"
	"sync"
)

// LogSize is how much of the end of a log is shown.
const LogSize = 256 << 10

// Tail is a writer that keeps the last [LogSize] bytes. The zero value is ready.
type Tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.kept = append(t.kept, p...); len(t.kept) > 2*LogSize {
		t.kept = bytes.Clone(t.kept[len(t.kept)-LogSize-1:])
	}
	return len(p), nil
}

// Log returns what was kept, from the start of a line.
func (t *Tail) Log() ([]byte, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return bytes.Clone(lastLines(t.kept)), nil
}

func lastLines(log []byte) []byte {
	if len(log) <= LogSize {
		return log
	}
	log = log[len(log)-LogSize-1:]
	if _, rest, _ := bytes.Cut(log, []byte("\n")); len(rest) > 0 {
		return rest
	}
	return log[1:]
}
