package local

import (
	"io"
	"os"
	"time"

	"github.com/hibana-go/hibana/internal/ui/inspect"
)

// drainLimit is how long the output of an executor may outlast it: a program that a task started can hold the pipe.
const drainLimit = 2 * time.Second

// output passes what an executor prints to the driver's standard error, since standard output is for
// results, and keeps the end for the web UI.
type output struct {
	reader, writer *os.File
	tail           inspect.Tail
	drained        chan struct{}
}

func newOutput() (*output, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	o := &output{reader: reader, writer: writer, drained: make(chan struct{})}
	go func() {
		defer close(o.drained)
		_, _ = io.Copy(o, reader) // it fails only once close has given up
	}()
	return o, nil
}

func (o *output) Write(p []byte) (int, error) {
	_, _ = os.Stderr.Write(p) // an executor must not wait on a full pipe for want of a terminal
	return o.tail.Write(p)
}

// close passes on the last words of an executor that has ended.
func (o *output) close() {
	o.writer.Close()
	select {
	case <-o.drained:
	case <-time.After(drainLimit):
	}
	o.reader.Close()
}
