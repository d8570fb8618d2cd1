package cluster

import (
	"strings"
	"testing"
)

func TestCrashFinder(t *testing.T) {
	const stacks = `
goroutine 7 gp=0xc000 m=2 mp=0xc100 [running]:
internal/runtime/maps.fatal({0x1, 0x2})
	/go/src/runtime/panic.go:1046 +0x18
slices.SortFunc[...]({0x1}, 0x2)
	/go/src/slices/sort.go:30
github.com/hibana-go/hibana/internal/data/codec.(*Type).Make(...)
	/lib/values.go:20
example.com/job.(*tally).add(0xc000, {0x1, 0x2})
	/my src/tally.go:12 +0x1d fp=0x1 sp=0x2 pc=0x3
fatal error: concurrent map writes
main.main.func1()
	/src/main.go:40 +0x1d

goroutine 1 [select]:
main.main()
	/src/main.go:9 +0x1d
`
	const frame = ", in example.com/job.(*tally).add (/my src/tally.go:12)"
	for output, want := range map[string]string{
		"":              "",
		"all is well\n": "",
		"a logged\n" + stacks[:strings.Index(stacks, "fatal error")]: "",
		"panic: boom\n" + stacks: "panic: boom" + frame,
		"panic: recovered\n\ngoroutine 2 [running]:\nmain.old()\n\t/old.go:1\nfatal error: stack overflow\n" + stacks: "fatal error: stack overflow" + frame + "; look for",
		"progress…fatal error: fatal error: concurrent map writes\n" + stacks:                                         "fatal error: concurrent map writes" + frame + "; tasks",
		strings.Repeat("x", 1<<20) + "\nfatal error: runtime: out of memory\n":                                        "fatal error: runtime: out of memory; hold less",
		"panic: \x1b[2J\n" + stacks: `panic: \x1b[2J` + frame,
	} {
		var finder CrashFinder
		for rest := output; rest != ""; rest = rest[min(len(rest), 7):] {
			_, _ = finder.Write([]byte(rest[:min(len(rest), 7)]))
		}
		if got := finder.Cause(); !strings.HasPrefix(got, want) || (got == "") != (want == "") {
			t.Errorf("%.60q: got %q, want %q", output, got, want)
		}
	}
}
