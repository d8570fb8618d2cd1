//go:build unix

package pipe

import (
	"os/exec"
	"syscall"
)

// killAsGroup has cancellation reach the children of a script too.
func killAsGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
