//go:build !linux

package process

import (
	"os"
	"syscall"
)

// Executors run only on Linux, so elsewhere the pipe is the only tie to a child.
func attributes() *syscall.SysProcAttr { return nil }

func killGroup(*os.Process) {}
