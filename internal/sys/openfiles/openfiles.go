// Package openfiles shares out the files that a process may have open, among work that could also do with fewer.
package openfiles

import "sync/atomic"

// taken counts the files of all Spares.
var taken atomic.Int64

// Spare is the right to some open files beyond those that its holder cannot do without. The zero value has none.
type Spare struct{ files int64 }

// Take adds one file, and reports whether there was one. Spares together get a quarter of the process's limit.
func (s *Spare) Take() bool {
	if taken.Add(1) > limit()/4 {
		taken.Add(-1)
		return false
	}
	s.files++
	return true
}

// Release gives all the files back.
func (s *Spare) Release() {
	taken.Add(-s.files)
	s.files = 0
}
