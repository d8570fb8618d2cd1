package main

import (
	"os"
	"runtime/debug"
	"syscall"
)

// forgetOwnPeak lowers this process's recorded peak, since a child's starts from it.
func forgetOwnPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // on failure, small peaks read too high
}

func peakBytes(process *os.ProcessState) float64 {
	return float64(process.SysUsage().(*syscall.Rusage).Maxrss) * 1024
}
