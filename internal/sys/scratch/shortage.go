package scratch

import (
	"errors"
	"slices"
	"syscall"
	"time"
)

// ErrShortage stands for a shortage in another process.
var ErrShortage = errors.New("it is short of files or memory for now")

var shortages = []error{ErrShortage, syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.ENOBUFS, syscall.EADDRNOTAVAIL}

// IsShortage reports whether err comes from a lack of file descriptors, ports or the kernel's memory.
// Such an error says nothing about the data, and usually passes.
func IsShortage(err error) bool {
	return slices.ContainsFunc(shortages, func(shortage error) bool { return errors.Is(err, shortage) })
}

// OutlastShortage calls open, and for up to five seconds calls it again while it fails with a shortage.
func OutlastShortage[T any](open func() (T, error)) (T, error) {
	for wait := 5 * time.Millisecond; ; wait *= 2 {
		opened, err := open()
		if err == nil || !IsShortage(err) || wait > 3*time.Second {
			return opened, err
		}
		time.Sleep(wait)
	}
}
