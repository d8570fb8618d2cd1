//go:build linux && (amd64 || arm64)

package closure_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/hibana-go/hibana/internal/data/closure"
)

//go:noinline
func inGenericCode[T any](v T, done chan int) func() any {
	return func() any { return []any{v, done} }
}

var packageLevel = 1

func TestRefusalsNameTheVariableAndTheFix(t *testing.T) {
	if _, err := os.Stat("names_test.go"); err != nil {
		t.Skip("the source is not here")
	}
	type settings struct {
		small int8
		out   *os.File
	}
	small, large, text, table := int8(len(os.Args)), [40]int{len(os.Args)}, os.Args[0], map[string]int{}
	out, done, cfg := os.Stdout, make(chan int), &settings{out: os.Stdout}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	inner := func() any { return []any{text, done} }
	for _, c := range []struct {
		want string
		f    func() any
	}{
		{`out, of type os.File: .*; capture the path`, func() any { return []any{small, large, packageLevel, out, text} }},
		{`cfg\.out, of type os.File`, func() any { return []any{settings{small: 1}, cfg.small, small} }},
		{`done, of type chan int: .*; return the values as records`, func() any {
			text := 1
			table[fmt.Sprint(text)] = func() int { return len(done) }()
			return large
		}},
		{`ctx\S*, of type context.cancelCtx: .*; use Task.Context`, func() any { small++; return []any{ctx, small} }},
		{`done, of type chan int`, func() any { return []any{small, inner()} }},
		{`done, of type chan int`, func() any {
			return done
		}},
		{`done, of type chan int`, inGenericCode(1, done)},
	} {
		_, err := closure.Marshal(c.f)
		if !regexp.MustCompile("to executors: " + c.want).MatchString(fmt.Sprint(err)) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
