package human

import (
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/event"
)

func TestFormats(t *testing.T) {
	for _, c := range [][2]string{
		{Bytes(0), "0 B"}, {Bytes(1023), "1023 B"}, {Bytes(1536), "1.5 KiB"}, {Bytes(1 << 62), "4.0 EiB"},
		{Count(999), "999"}, {Count(1234567), "1,234,567"}, {Count(-123), "-123"}, {Count(-1234), "-1,234"},
		{Plural(1, "task"), "1 task"}, {Plural(1000, "task"), "1,000 tasks"},
		{Duration(-time.Second), "0 ms"}, {Duration(42 * time.Microsecond), "42 µs"}, {Duration(999_900), "1.0 ms"},
		{Duration(9990 * time.Microsecond), "10 ms"}, {Duration(999900 * time.Microsecond), "1.0 s"},
		{Duration(59990 * time.Millisecond), "1 min 0 s"}, {Duration(26*time.Hour + 5*time.Minute), "26 h 5 min"},
		{Call("Map", event.Site{File: "/src/main.go", Line: 7}), "Map at main.go:7"}, {Call("Map", event.Site{}), "Map"},
		{Clip("火花です", 4), "火花です"}, {Clip("火花です", 3), "火花…"}, {Clip("ab", 1), "…"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
