package conf

import (
	"strings"
	"time"
)

// Settings for cancelled tasks that keep running.
var (
	Reaper = declare("spark.task.reaper.enabled", "true", boolean,
		"Whether to watch tasks that keep running after they were cancelled.")
	ReaperInterval = declare("spark.task.reaper.pollingInterval", "10s", milliseconds,
		"How long such a task runs before it is logged. It is logged again each time that it has run twice as long.")
	ReaperThreadDump = declare("spark.task.reaper.threadDump", "true", boolean,
		"Whether to log its stack.")
	ReaperKillTimeout = declare("spark.task.reaper.killTimeout", "10s", durationOrNever,
		"How long such tasks may hold all of an executor's cores. After that it is replaced as soon as other tasks wait; with -1, never.")
)

// durationOrNever reads a negative duration as -1.
func durationOrNever(s string) (time.Duration, error) {
	magnitude, negative := strings.CutPrefix(s, "-")
	if _, err := milliseconds(magnitude); negative && err == nil {
		return -1, nil
	}
	return milliseconds(s)
}
