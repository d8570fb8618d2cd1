package main

import (
	"fmt"
	"math"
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

// bytesWritten returns what this process has written, with the children that it has waited for.
func bytesWritten() float64 {
	counts, _ := os.ReadFile("/proc/self/io") // the scan fails too
	var read, written float64
	if _, err := fmt.Sscanf(string(counts), "rchar: %f\nwchar: %f", &read, &written); err != nil {
		return math.NaN()
	}
	return written
}
