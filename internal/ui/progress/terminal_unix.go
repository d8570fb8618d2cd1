//go:build unix

package progress

import (
	"os"

	"golang.org/x/sys/unix"
)

func enableControls(*os.File) bool { return true }

// inForeground is false for a program sent to the background, whose bars would be drawn over the shell.
func inForeground(f *os.File) bool {
	foreground, err := unix.IoctlGetInt(int(f.Fd()), unix.TIOCGPGRP)
	if err != nil {
		return true // not the controlling terminal, so there is no job control
	}
	own, err := unix.Getpgid(0)
	return err != nil || own == foreground
}
