//go:build unix

package openfiles

import (
	"math"
	"syscall"
)

// limit returns how many files the process may have open.
func limit() int64 {
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		return 1024 // the usual lowest
	}
	return int64(min(files.Cur, math.MaxInt32))
}
