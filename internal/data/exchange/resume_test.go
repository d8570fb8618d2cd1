package exchange

import (
	"errors"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/internal/data/frame"
)

func TestAResumedStreamNeverMixesTwoVersions(t *testing.T) {
	// Each letter is a frame, and "!" a failure.
	stream := func(letters string) frame.Stream {
		return func(yield func(frame.Frame, error) bool) {
			for _, letter := range letters {
				if letter == '!' {
					yield(nil, errors.New(letters))
					return
				}
				if !yield(frame.Seal(append(frame.Begin(nil), byte(letter)), 1), nil) {
					return
				}
			}
		}
	}
	for places, want := range map[string]string{
		"abc xyz":         "abc",
		"! abc":           "abc",
		"ab! abcd":        "abcd",
		"ab! a! abc! abc": "abc",
		"ab!":             "ab (ab!)",
		"ab! a!":          "ab (a!)",
		"ab! a":           "ab (ab!)",
		"ab! xbc":         "ab (ab!)",
		"ab! bac abc":     "ab (ab!)",
	} {
		all, got := strings.Fields(places), ""
		open := func(i int) frame.Stream { return stream(all[i]) }
		for f, err := range Resumed(0, open, func(failed int, _ error) (int, bool) { return failed + 1, failed+1 < len(all) }) {
			if err != nil {
				got += " (" + err.Error() + ")"
			} else {
				got += string(f.Records())
			}
		}
		if got != want {
			t.Errorf("%s gave %q, want %q", places, got, want)
		}
	}
}
