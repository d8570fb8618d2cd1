package task

import (
	"regexp"
	"strings"
)

var pullCreator = regexp.MustCompile(`\ncreated by iter\.Pull\S* in goroutine (\d+)\n`)

// pulledByTask reports whether the caller is the coroutine of an [iter.Pull], and a task's own goroutine is waiting for
// its next value. A panic then passes to that goroutine, and so may unwind the task.
//
// The runtime tells this only in its dump of all stacks, which is slow. So only a task that has failed asks.
func pulledByTask() bool {
	stacks := dumpStacks()
	stack, _, _ := strings.Cut(stacks, "\n\n") // the caller's comes first
	for {
		creator := pullCreator.FindStringSubmatch(stack)
		if creator == nil {
			return false
		}
		_, rest, waiting := strings.Cut(stacks, "\n\ngoroutine "+creator[1]+" [coroutine")
		stack, _, _ = strings.Cut(rest, "\n\n")
		if !waiting || strings.Contains(stack, runFunction) {
			return waiting
		}
	}
}
