package cluster

import (
	"fmt"
	"os"
)

// Executable is a program's file, held open so that rebuilding the program while it runs does not
// change what its executors run.
type Executable struct{ *os.File }

// OpenExecutable opens [Application.Binary].
func OpenExecutable(path string) (Executable, error) {
	f, err := os.Open(path)
	if err != nil {
		return Executable{}, fmt.Errorf("opening the program for its executors: %w", err)
	}
	return Executable{f}, nil
}

// Path returns a name under which the file can be run: its own, unless it was replaced or removed.
func (e Executable) Path() string {
	held, heldErr := e.Stat()
	named, namedErr := os.Stat(e.Name())
	if heldErr == nil && namedErr == nil && os.SameFile(held, named) {
		return e.Name()
	}
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), e.Fd())
}
