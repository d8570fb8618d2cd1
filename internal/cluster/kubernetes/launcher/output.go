package launcher

import (
	"bytes"
	"io"
	"sync"
)

// A pod has one log, but "hibana submit" must pass on the driver's standard output and error apart. So the lines of
// standard output get an ending of white space, which does not disturb "kubectl logs" or a collector that parses JSON.
const (
	// lineMark ends a whole line of standard output.
	lineMark = " \t\n"
	// pieceMark ends standard output that had no newline there.
	pieceMark = "\t\t\n"
	// longestPiece bounds the memory that an endless line takes.
	longestPiece = 1 << 20
)

// OutputSizeFormat is the form of the message with which a driver's container ends. It lets a reader of the log tell
// whether the kubelet has dropped a part.
const OutputSizeFormat = "the driver wrote %d bytes to standard output"

// stream writes one of a program's outputs to the log, a line at a time.
type stream struct {
	log      io.Writer
	lock     *sync.Mutex
	isStdout bool
	pending  []byte
	// written counts the program's bytes.
	written int64
}

func merge(log io.Writer) (stdout, stderr *stream) {
	lock := new(sync.Mutex)
	return &stream{log: log, lock: lock, isStdout: true}, &stream{log: log, lock: lock}
}

func (s *stream) Write(p []byte) (int, error) {
	s.written += int64(len(p))
	for line := range bytes.Lines(p) {
		text, whole := bytes.CutSuffix(line, []byte("\n"))
		s.pending = append(s.pending, text...)
		var err error
		if whole {
			err = s.emit(lineMark)
		} else if len(s.pending) >= longestPiece {
			err = s.flush()
		}
		if err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// flush writes what has come since the last newline.
func (s *stream) flush() error {
	if len(s.pending) == 0 {
		return nil
	}
	return s.emit(pieceMark)
}

func (s *stream) emit(ending string) error {
	if !s.isStdout {
		ending = "\n"
		if bytes.HasSuffix(s.pending, []byte("\t")) { // which could pass for a mark
			ending = " \n"
		}
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	line := append(s.pending, ending...)
	s.pending = line[:0]
	_, err := s.log.Write(line)
	return err
}

// Unmerge returns what a program wrote for a line of a pod's log, and whether it went to standard output. It may change line.
func Unmerge(line []byte) (written []byte, isStdout bool) {
	if text, ok := bytes.CutSuffix(line, []byte(lineMark)); ok {
		return append(text, '\n'), true
	}
	return bytes.CutSuffix(line, []byte(pieceMark))
}
