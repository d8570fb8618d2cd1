package prefetch

import (
	"os"

	"golang.org/x/sys/unix"
)

// populate changes no content. If it fails, as it does before Linux 5.14, the pages come one by one.
func populate(start, size uintptr) {
	offset := start % uintptr(os.Getpagesize())
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, start-offset, size+offset, unix.MADV_POPULATE_WRITE)
}
