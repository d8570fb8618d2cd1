package inspect

import (
	"bytes"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync"
)

// LogSize is how much of the end of a log is shown.
const LogSize = 256 << 10

// Tee returns a logger that writes to log and to the process's own record.
func (p *Process) Tee(log *slog.Logger) *slog.Logger {
	return slog.New(slog.NewMultiHandler(log.Handler(), slog.NewTextHandler(&p.logged, nil)))
}

// log prefers standard error where that is a file, as on a cluster: it also has what the user's code printed.
func (p *Process) log() []byte {
	if log, ok := endOfFile("/proc/self/fd/2"); ok {
		return log
	}
	return p.logged.Lines()
}

// withStandardOutput adds what an executor's tasks printed, which cluster managers put in a file of its own.
func withStandardOutput(log []byte, name string) []byte {
	printed, _ := endOfFile(name)
	return JoinStreams(log, printed)
}

// JoinStreams makes one log of a process's standard error and standard output.
func JoinStreams(stderr, stdout []byte) []byte {
	if len(stdout) == 0 {
		return stderr
	}
	return slices.Concat(stderr, []byte("\n--- standard output ---\n"), stdout)
}

// endOfFile reports false for all but a regular file, since reading a pipe or a terminal would take another's input.
func endOfFile(name string) ([]byte, bool) {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	f, err := os.Open(name)
	if err != nil {
		return nil, false
	}
	defer f.Close()
	end, err := io.ReadAll(io.NewSectionReader(f, max(info.Size()-LogSize-1, 0), LogSize+1))
	return LastLines(end), err == nil
}

// Tail is a writer that keeps the last [LogSize] bytes.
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

// Lines returns what it has kept, from the start of a line.
func (t *Tail) Lines() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	return bytes.Clone(LastLines(t.kept))
}

// LastLines returns at most [LogSize] bytes from the end of a log, from the start of a line if there is one.
func LastLines(log []byte) []byte {
	if len(log) <= LogSize {
		return log
	}
	log = log[len(log)-LogSize-1:]
	if _, rest, _ := bytes.Cut(log, []byte("\n")); len(rest) > 0 {
		return rest
	}
	return log[1:]
}
