package scratch

import (
	"errors"
	"io/fs"
	"syscall"
	"testing"
)

func TestOnlyAShortageIsOutlasted(t *testing.T) {
	failures := []error{syscall.EMFILE, syscall.ENFILE, syscall.ENOENT, nil}
	calls := 0
	_, err := OutlastShortage(func() (int, error) {
		calls++
		return 0, &fs.PathError{Op: "open", Err: failures[calls-1]}
	})
	if calls != 3 || !errors.Is(err, syscall.ENOENT) {
		t.Errorf("%d calls ended with %v", calls, err)
	}
}
