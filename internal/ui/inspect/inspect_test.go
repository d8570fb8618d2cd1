package inspect

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
)

//go:noinline
func hoard() []byte { return make([]byte, 32<<20) }

func TestCallTreeAgreesWithPprof(t *testing.T) {
	held := hoard()
	taken, err := new(Process).Take(t.Context(), Request{Kind: Heap})
	runtime.KeepAlive(held)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := profile.ParseData(taken)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]int64{}
	for _, s := range parsed.Sample {
		path := ""
		for _, location := range s.Location {
			for _, line := range location.Line {
				path = " " + line.Function.Name + path
			}
		}
		if inUse := s.Value[3]; inUse != 0 {
			want[path] += inUse
		}
	}
	root, err := CallTree(taken)
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]int64{}
	var walk func(f *Frame, path string)
	walk = func(f *Frame, path string) {
		for _, c := range f.Calls {
			if c.Self != 0 {
				got[path+" "+c.Function] = c.Self
			}
			walk(c, path+" "+c.Function)
		}
	}
	walk(root, "")
	if fmt.Sprint(got) != fmt.Sprint(want) || !strings.Contains(fmt.Sprint(got), "inspect.hoard:") || root.Total < 32<<20 {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestCPUProfileStopsWhenItsCallerLeaves(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := new(Process).Take(ctx, Request{CPU, 60}); err == nil {
		t.Error("no error")
	}
	if err := pprof.StartCPUProfile(io.Discard); err != nil {
		t.Fatal(err)
	}
	defer pprof.StopCPUProfile()
	if _, err := new(Process).Take(t.Context(), Request{CPU, 1}); err == nil || !strings.Contains(err.Error(), "another CPU profile") {
		t.Errorf("got %v", err)
	}
}

func TestParseRequest(t *testing.T) {
	for query, want := range map[string]string{
		Request{CPU, 7}.Query(): "{cpu 7} <nil>", "kind=cpu": "{cpu 5} <nil>",
		"kind=trace": "kind must be", "kind=cpu&seconds=61": "from 1 to 60", "kind=cpu&seconds=x": "from 1 to 60",
	} {
		values, _ := url.ParseQuery(query)
		if got := fmt.Sprint(ParseRequest(values)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
}

func TestTailKeepsWholeLastLines(t *testing.T) {
	var tail Tail
	for i := range 100_000 {
		fmt.Fprintln(&tail, "line", i)
	}
	log := tail.Lines()
	if len(log) > LogSize || len(log) < LogSize-20 || !bytes.HasPrefix(log, []byte("line ")) || !bytes.HasSuffix(log, []byte("line 99999\n")) {
		t.Errorf("kept %d bytes, from %q", len(log), log[:20])
	}
}

func TestSourcesOfTheLog(t *testing.T) {
	p := new(Process)
	p.Tee(slog.New(slog.DiscardHandler)).Warn("from the logger")
	if got := string(p.logged.Lines()); !strings.Contains(got, `level=WARN msg="from the logger"`) {
		t.Errorf("kept %q", got)
	}
	name := filepath.Join(t.TempDir(), "stderr")
	if err := os.WriteFile(name, []byte(strings.Repeat("a line\n", LogSize)+"last\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, ok := endOfFile(name); !ok || len(got) > LogSize || !bytes.HasPrefix(got, []byte("a line\n")) || !bytes.HasSuffix(got, []byte("last\n")) {
		t.Errorf("read %d bytes, %v", len(got), ok)
	}
	if got := withStandardOutput([]byte("warned\n"), name); !bytes.HasPrefix(got, []byte("warned\n\n--- standard output ---\na line\n")) {
		t.Errorf("the two streams start %q", got[:min(len(got), 50)])
	}
	if _, ok := endOfFile(os.DevNull); ok {
		t.Error("read a device")
	}
}
