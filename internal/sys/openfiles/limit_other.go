//go:build !unix

package openfiles

// limit returns how many handles a process may have open on Windows.
func limit() int64 { return 1 << 24 }
