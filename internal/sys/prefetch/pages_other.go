//go:build !linux

package prefetch

func populate(_, _ uintptr) {}
