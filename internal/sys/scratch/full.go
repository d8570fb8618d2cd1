package scratch

import (
	"errors"
	"slices"
)

// ErrFull is wrapped by the errors that [Explain] has explained.
var ErrFull = errors.New("the scratch disk is full")

// IsDiskFull reports whether err comes from a full disk, an exhausted quota or a limit on the size of files.
func IsDiskFull(err error) bool {
	return slices.ContainsFunc(diskFullErrors, func(full error) bool { return errors.Is(err, full) })
}

// Explain says what to do about an error that comes from a full scratch disk. It returns any other as it is.
func Explain(err error) error {
	if _, explained := errors.AsType[diskFullError](err); explained || !IsDiskFull(err) {
		return err
	}
	return diskFullError{err}
}

type diskFullError struct{ error }

func (e diskFullError) Error() string {
	return "disk full: " + e.error.Error() + "; free some space, or set spark.local.dir to a folder on a larger disk"
}

func (e diskFullError) Unwrap() []error { return []error{e.error, ErrFull} }
