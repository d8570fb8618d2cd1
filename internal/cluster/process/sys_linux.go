package process

import (
	"os"
	"syscall"
)

// The signal also ends a child that is stopped, or that does not watch its standard input.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func killGroup(leader *os.Process) {
	_ = syscall.Kill(-leader.Pid, syscall.SIGKILL) // most groups are empty by now
}
