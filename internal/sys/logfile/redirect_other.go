//go:build !unix

package logfile

import (
	"errors"
	"os"
)

// Executors, which are what rotates its own output, run only on Linux.
func redirect(_, _ *os.File) error { return errors.ErrUnsupported }
