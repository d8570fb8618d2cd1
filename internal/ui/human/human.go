// Package human writes quantities for people to read at a glance.
package human

import (
	"fmt"
	"path"
	"strconv"
	"time"

	"github.com/docker/go-units"

	"github.com/hibana-go/hibana/internal/event"
)

// Bytes writes a size such as "512 B" or "1.5 MiB".
func Bytes(n int64) string {
	if n < units.KiB {
		return strconv.FormatInt(n, 10) + " B"
	}
	return units.CustomSize("%.1f %s", float64(n), units.KiB, []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"})
}

// Count writes a whole number with commas.
func Count[N ~int | ~int32 | ~int64](n N) string {
	s := strconv.FormatInt(int64(n), 10)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Plural writes a count of a noun with a regular plural.
func Plural[N ~int | ~int32 | ~int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// Duration writes two or three significant digits, such as "40 ms", "1.2 s" or "3 min 5 s".
func Duration(d time.Duration) string {
	switch seconds := int64(d.Round(time.Second) / time.Second); {
	case d <= 0:
		return "0 ms"
	case d.Round(time.Microsecond) < time.Millisecond:
		return fmt.Sprintf("%d µs", d.Round(time.Microsecond).Microseconds())
	case d.Round(100*time.Microsecond) < 10*time.Millisecond:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	case d.Round(time.Millisecond) < time.Second:
		return fmt.Sprintf("%d ms", d.Round(time.Millisecond).Milliseconds())
	case d.Round(100*time.Millisecond) < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case seconds < 3600:
		return fmt.Sprintf("%d min %d s", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%d h %d min", seconds/3600, seconds%3600/60)
	}
}

// Site writes a place in a program as "main.go:12", or nothing if it is unknown.
func Site(s event.Site) string {
	if s.File == "" {
		return ""
	}
	return path.Base(s.File) + ":" + strconv.Itoa(s.Line)
}

// Call writes an operation and its place, as in "Collect at main.go:12".
func Call(operation string, s event.Site) string {
	if s.File == "" {
		return operation
	}
	return operation + " at " + Site(s)
}

// Clip cuts s to at most limit characters, the last of them an ellipsis.
func Clip(s string, limit int) string {
	count, end := 0, 0
	for i := range s {
		if count++; count == limit {
			end = i
		} else if count > limit {
			return s[:end] + "…"
		}
	}
	return s
}
