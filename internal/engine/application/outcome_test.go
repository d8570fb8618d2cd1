package application

import (
	"context"
	"errors"
	"testing"

	"github.com/hibana-go/hibana/internal/cluster"
)

func TestAnAbortedApplicationHasNotSucceeded(t *testing.T) {
	own, noExecutors := errors.New("the program's own error"), errors.New("no executor starts")
	for _, c := range []struct {
		reported, aborted, want error
		killed                  bool
	}{
		{nil, nil, nil, false},
		{own, nil, own, false},
		{nil, noExecutors, noExecutors, false},
		{own, noExecutors, own, false},
		{nil, cluster.ErrKilled, cluster.ErrKilled, true},
		{own, context.Canceled, own, true},
	} {
		if got := trueOutcome(c.reported, c.aborted); !errors.Is(got, c.want) || cluster.WasKilled(got) != c.killed {
			t.Errorf("a program that reports %v after the abort %v ends with %v", c.reported, c.aborted, got)
		}
	}
}
