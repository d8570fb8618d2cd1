package task

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
)

// This file reads the runtime's printed stacks, which are the only view of another goroutine or process.

// dumpStacks returns the stacks of all goroutines, the caller's first, with a blank line after each.
func dumpStacks() string {
	for dump := make([]byte, 64<<10); ; dump = make([]byte, 4*len(dump)) {
		if n := runtime.Stack(dump, true); n < len(dump) {
			return string(dump[:n])
		}
	}
}

// ParseFrame reads the two lines that a printed stack has for a call, such as "main.f(0x1)" and "\t/src/f.go:7 +0x1d".
func ParseFrame(call, position string) (_ runtime.Frame, ok bool) {
	arguments, colon := strings.LastIndexByte(call, '('), strings.LastIndexByte(position, ':')
	if arguments <= 0 || colon < 0 || !strings.HasSuffix(call, ")") || !strings.HasPrefix(position, "\t") {
		return runtime.Frame{}, false
	}
	number, _, _ := strings.Cut(position[colon+1:], " ")
	line, err := strconv.Atoi(number)
	return runtime.Frame{Function: call[:arguments], File: position[1:colon], Line: line}, err == nil
}

// GoroutineID returns the number by which printed stacks name the calling goroutine. It takes some microseconds.
func GoroutineID() int64 {
	var header [32]byte
	fields := strings.Fields(string(header[:runtime.Stack(header[:], false)])) // "goroutine 18 [running]:"
	id, _ := strconv.ParseInt(fields[1], 10, 64)
	return id
}

// RunsOn notes the [GoroutineID] of the goroutine that is about to run the attempt.
func (a *Attempt) RunsOn(goroutine int64) { a.goroutine.Store(goroutine) }

// Stack returns where the attempt's goroutine is, or else those that it has started, without Hibana's own frames.
func (a *Attempt) Stack() string {
	const maxGoroutines, maxFrames = 3, 12
	own, creator := fmt.Sprintf("goroutine %d ", a.goroutine.Load()), fmt.Sprintf(" in goroutine %d\n", a.goroutine.Load())
	var stacks []string
	for stack := range strings.SplitSeq(dumpStacks(), "\n\n") {
		switch frames := userFrames(stack); {
		case len(frames) == 0:
		case strings.HasPrefix(stack, own):
			return strings.Join(frames[:min(len(frames), maxFrames)], " < ")
		case strings.Contains(stack, creator) && !strings.Contains(stack, runFunction) && len(stacks) < maxGoroutines:
			stacks = append(stacks, strings.Join(frames[:min(len(frames), maxFrames)], " < "))
		}
	}
	return strings.Join(stacks, "; ")
}

// userFrames returns the frames of a printed stack that are not Hibana's, or none if they are only those of a wait.
func userFrames(stack string) (frames []string) {
	lines, onlyWaits := strings.Split(stack, "\n"), true
	for i := 1; i < len(lines); i++ {
		if f, ok := ParseFrame(lines[i-1], lines[i]); ok && IsUserFrame(f) {
			frames = append(frames, fmt.Sprintf("%s (%s:%d)", f.Function, f.File, f.Line))
			onlyWaits = onlyWaits && strings.HasPrefix(f.Function, "sync.")
		}
	}
	if onlyWaits {
		return nil
	}
	return frames
}
