package cluster

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/sys/printable"
	"github.com/hibana-go/hibana/internal/task"
)

// CrashStatus is the exit status of a Go program after a fatal error or a panic.
const CrashStatus = 2

// maxCrashLine is how much of a line a [CrashFinder] looks at.
const maxCrashLine = 1 << 10

// A CrashFinder is written an executor's standard error, and finds in it why Go ended the process.
//
// Nothing in the process can report that: the runtime stops every goroutine first, and leaves the cause out of the
// file of debug.SetCrashOutput. So each manager reads the executor's output, and adds the finding to [Exited.Reason].
type CrashFinder struct {
	partial  []byte
	previous string
	// announced is a line that may start the report of a crash. It does if a running goroutine's stack follows.
	announced string

	cause string
	// frame is the innermost of the user's in that stack, which is being read while inStack is set.
	frame   *runtime.Frame
	inStack bool
}

// Write never fails.
func (c *CrashFinder) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		text, whole := bytes.CutSuffix(line, []byte("\n"))
		c.partial = append(c.partial, text[:min(len(text), maxCrashLine-len(c.partial))]...)
		if whole {
			c.read(string(c.partial))
			c.partial = c.partial[:0]
		}
	}
	return len(p), nil
}

func (c *CrashFinder) read(line string) {
	// Threads that crash together write over one another, and the program may have left a line unfinished.
	const fatal = "fatal error: "
	switch at := strings.LastIndex(line, fatal); {
	case at >= 0 && len(line) > at+len(fatal):
		c.announced = line[at:]
	case strings.HasPrefix(line, "panic: "):
		c.announced = line
	case strings.HasPrefix(line, "goroutine "):
		if c.inStack = c.announced != "" && strings.Contains(line, " [running"); c.inStack {
			c.cause, c.frame, c.announced = c.announced, nil, ""
		}
	case c.inStack:
		if f, ok := task.ParseFrame(c.previous, line); ok && isUsers(f) {
			c.frame, c.inStack = &f, false
		}
	}
	c.previous = line
}

func isUsers(f runtime.Frame) bool {
	folder := strings.LastIndexByte(f.Function, '/') + 1
	pkg, _, qualified := strings.Cut(f.Function[folder:], ".")
	return qualified && task.IsUserFrame(f) && !codec.IsStandard(f.Function[:folder]+pkg)
}

// Cause returns one line with Go's words for the crash and the user's function in which it came, or "" if there was none.
func (c *CrashFinder) Cause() string {
	cause := c.cause
	if cause == "" {
		cause = c.announced
	}
	var advice string
	switch {
	case !strings.HasPrefix(cause, "fatal error: "):
	case strings.Contains(cause, "stack overflow"):
		advice = fmt.Sprintf("; look for endless recursion, or raise %s, half of which a stack may take", conf.ExecutorMemory.Name)
	case strings.Contains(cause, "concurrent map"):
		advice = "; tasks run at once and share what their functions capture, so give each its own map or use an Accumulator"
	case strings.Contains(cause, "out of memory") || strings.Contains(cause, "cannot allocate memory"):
		advice = "; hold less at once, or use a machine with more memory; more partitions help unless one key has most of the data"
	}
	if c.frame != nil {
		cause += fmt.Sprintf(", in %s (%s:%d)", c.frame.Function, c.frame.File, c.frame.Line)
	}
	return printable.Line(cause + advice)
}
