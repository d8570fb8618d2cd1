//go:build unix

package storage

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"github.com/hibana-go/hibana/internal/conf"
)

func TestPipesCanBeReadTwice(t *testing.T) {
	dir, scratchDir := t.TempDir(), t.TempDir()
	pipe := filepath.Join(dir, "pipe")
	check(t, syscall.Mkfifo(pipe, 0o600))
	s := newStores(t, map[string]string{conf.LocalDir.Name: scratchDir})
	for _, stored := range []string{"a\nb\n", compressed(t, "gzip", "a\nb\n")} {
		go func() { _ = os.WriteFile(pipe, []byte(stored), 0) }()
		splits := textSplits(t, s, pipe, 2)
		for range 2 {
			if got, err := readLines(t, s, splits, 0); err != nil || !slices.Equal(got, modelLines("a\nb\n")) || splits[0].File.Path.String() != pipe {
				t.Errorf("got %v, %v", got, err)
			}
		}
	}
	_, err := s.List(t.Context(), dir, false)
	wantError(t, err, pipe, "is a pipe")

	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		w, _ := os.OpenFile(pipe, os.O_WRONLY, 0)
		cancel()
		<-t.Context().Done()
		w.Close()
	}()
	if _, err := s.List(ctx, pipe, false); !errors.Is(err, context.Canceled) {
		t.Errorf("a silent pipe gave %v", err)
	}
	check(t, s.Close())
	if left, _ := os.ReadDir(scratchDir); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestOwnDescriptorsAreSpooled(t *testing.T) {
	s := newStores(t, nil)
	f, err := os.Open(writeFile(t, filepath.Join(t.TempDir(), "input"), "a\nb\n"))
	check(t, err)
	defer f.Close()
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	os.Stdin = f
	for _, name := range []string{"-", "/dev/stdin", "/dev/fd/" + strconv.Itoa(int(f.Fd()))} {
		_, err := f.Seek(0, 0)
		check(t, err)
		splits := textSplits(t, s, name, 2)
		got, err := readLines(t, s, splits, 0)
		if file := splits[0].File; err != nil || !slices.Equal(got, modelLines("a\nb\n")) || file.Path.String() != name || file.Spooled == (Path{}) {
			t.Errorf("%s: got %v, %v from %v", name, got, err, file)
		}
	}
}
