package process

import (
	"cmp"
	"io"
	"os"
	"time"
)

// drainLimit is how long the output of a child may outlast it: a program that the child started can hold the pipe.
const drainLimit = 2 * time.Second

// Output is a pipe that passes what a child prints to a writer.
type Output struct {
	// File is the end for [Spec.Stdout] or [Spec.Stderr].
	File    *os.File
	reader  *os.File
	drained chan struct{}
	failure error
}

// NewOutput returns an output that must be closed. What the writer refuses is dropped, so that a full disk or a
// closed terminal never leaves the child waiting on a full pipe.
func NewOutput(to io.Writer) (*Output, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	o := &Output{File: writer, reader: reader, drained: make(chan struct{})}
	go func() {
		defer close(o.drained)
		for buffer := make([]byte, 64<<10); ; {
			n, err := reader.Read(buffer)
			if err != nil {
				return
			}
			_, err = to.Write(buffer[:n])
			o.failure = cmp.Or(o.failure, err)
		}
	}()
	return o, nil
}

// Close passes on the last words of a child that has ended. It returns the writer's first error.
func (o *Output) Close() error {
	o.File.Close()
	select {
	case <-o.drained:
	case <-time.After(drainLimit):
	}
	o.reader.Close()
	<-o.drained
	return o.failure
}
