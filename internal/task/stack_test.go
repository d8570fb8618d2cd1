package task

import (
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestUserStackKeepsOnlyTheHelpersThatTheUserCalled(t *testing.T) {
	var stack string
	var running sync.WaitGroup
	running.Go(func() {
		_ = slices.IndexFunc([]int{1}, func(int) bool {
			stack = UserStack()
			return true
		})
	})
	running.Wait()
	if !strings.Contains(stack, "slices.IndexFunc") || strings.Count(stack, "stack_test.go") != 2 || strings.Contains(stack, "WaitGroup") {
		t.Errorf("got\n%s", stack)
	}
}
