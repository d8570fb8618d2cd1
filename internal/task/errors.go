package task

import (
	"errors"
	"fmt"
)

// Permanent marks err as one that another attempt would meet again, so the task is not retried.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

// IsPermanent reports whether err, or an error it wraps, was marked by [Permanent].
func IsPermanent(err error) bool {
	_, ok := errors.AsType[permanentError](err)
	return ok
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// FetchError reports map output that is gone or damaged. It is the map stage's fault, not the reader's.
type FetchError struct {
	Shuffle ShuffleID
	Map     int
	Output  MapOutput
	Err     error
}

func (e *FetchError) Error() string {
	return fmt.Sprintf("reading output %d of shuffle %d from executor %s: %v", e.Map, e.Shuffle, e.Output.Executor, e.Err)
}

func (e *FetchError) Unwrap() error { return e.Err }
