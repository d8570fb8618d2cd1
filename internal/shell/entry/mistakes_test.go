package entry

import (
	"fmt"
	"strings"
	"testing"
)

func TestMistakesAreWarnings(t *testing.T) {
	s := newTestScope(t)
	s.enter("r := sc.Range(0, 9)\ncount, least := 0, int64(1)\nfunc note(int64) { count++ }\nfunc done(int64) bool { return ctx.Err() != nil }")
	s.enter("type row struct{ name string }\nfunc (r *row) set(int64) { r.name = \"\" }\nfirst := new(row)")
	for entry, want := range map[string]string{
		"r.Foreach(ctx, func(int64) { count++ })":                      "in:1:30: warning: the function of Foreach changes the captured variable count",
		"r.Foreach(ctx, note)":                                         "at in:3: the function of Foreach changes the captured variable count",
		"r.Foreach(ctx, first.set)":                                    "changes the captured variable first",
		"r.Filter(done)":                                               "captures ctx",
		"r.Map(func(int64) string { return r.DebugString() })":         "captures r, of type rdd.RDD[int64]",
		"sc.CSV[row](\"a\")":                                           "in:1:4: warning: the field name of row is unexported",
		"least = 2; r.Filter(func(n int64) bool { return n > least })": "",
		"r.Foreach(ctx, func(int64) { count++ }) //hibana:ignore":      "",
	} {
		got := s.enter(entry).Warnings
		if len(got) != min(len(want), 1) || !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("%s\ngot %v, want %q", entry, got, want)
		}
	}
}
