package scratch

import (
	"errors"
	"log/slog"
)

// Set is a scratch folder on each of several disks.
type Set []*Dir

// NewSet makes a folder under each parent, or one under the system's temporary folder if there are none.
// As in Spark, a parent that cannot be used is left out with a warning, unless that leaves none.
func NewSet(parents []string, log *slog.Logger) (Set, error) {
	if len(parents) == 0 {
		parents = []string{""}
	}
	var set Set
	var failures []error
	for _, parent := range parents {
		if dir, err := New(parent); err != nil {
			failures = append(failures, err)
		} else {
			set = append(set, dir)
		}
	}
	if set == nil {
		return nil, errors.Join(failures...)
	}
	for _, err := range failures {
		log.Warn("leaving out a scratch folder", "error", err)
	}
	return set, nil
}

// Path returns the first folder, for the few files that are not worth spreading.
func (s Set) Path() string { return s[0].path }

// Paths returns all the folders.
func (s Set) Paths() []string {
	paths := make([]string, len(s))
	for i, dir := range s {
		paths[i] = dir.path
	}
	return paths
}

// Close removes the folders and all in them. Later calls do nothing.
func (s Set) Close() (err error) {
	for _, dir := range s {
		err = errors.Join(err, dir.Close())
	}
	return err
}

// Pick returns the folder for the task or partition with the given number. Numbers take the folders in turn.
func Pick[N ~int | ~int64](folders []string, n N) string {
	return folders[uint64(n)%uint64(len(folders))]
}
