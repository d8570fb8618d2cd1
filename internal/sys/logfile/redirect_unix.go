//go:build unix

package logfile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// redirect makes stream's descriptor write to another file. It waits for a write that is under way.
func redirect(stream, to *os.File) error {
	raw, err := stream.SyscallConn()
	if err != nil {
		return err
	}
	var failure error
	err = raw.Write(func(fd uintptr) bool {
		failure = unix.Dup2(int(to.Fd()), int(fd))
		return true
	})
	return errors.Join(err, failure)
}
