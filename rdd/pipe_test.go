//go:build unix

package rdd_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/hibana-go/hibana/rdd"
)

func shell(script string) []string { return []string{"sh", "-c", script} }

func TestPipe(t *testing.T) {
	sc, ctx := open(t), t.Context()
	many, one := sc.Range(0, 200_000), sc.Range(0, 1, rdd.Partitions(1))
	same(t, must(many.Pipe([]string{"cat"}).Collect(ctx)), must(many.Map(decimal).Collect(ctx)))
	same(t, must(sc.Range(0, 2, rdd.Partitions(3)).Pipe([]string{"awk", "END { print NR }"}).Collect(ctx)), []string{"0", "1", "1"})
	same(t, must(modulo(sc, 1, 1, 1).Pairs().Pipe([]string{"cat"}).Collect(ctx)), []string{"0\t0"})
	same(t, must(one.Pipe([]string{"printf", `%s\r\n\n%s`, "$HOME; *", "no ending"}).Collect(ctx)), []string{"$HOME; *", "", "no ending"})
	same(t, must(one.Pipe(shell(`echo "$A$B"`), rdd.Env("A", "1"), rdd.Env("B", "2"), rdd.Env("A", "3")).Collect(ctx)), []string{"32"})

	endless := sc.Range(0, 1<<62, rdd.Partitions(1))
	same(t, must(endless.Pipe([]string{"head", "-n", "2"}).Collect(ctx)), []string{"0", "1"})
	same(t, must(endless.Pipe([]string{"cat"}).Pipe([]string{"cat"}).Take(ctx, 2)), []string{"0", "1"})
	same(t, must(one.Pipe([]string{"yes"}).First(ctx)), "y")

	succeeds(t, sc.AddFile(ctx, folderOf(t, "greet", "#!/bin/sh\necho hello\n")+"/greet"))
	same(t, must(one.Pipe([]string{"./greet"}).Collect(ctx)), []string{"hello"})
}

func TestPipeFailures(t *testing.T) {
	sc, ctx := open(t, "hibana.files.maxLineLength=1k"), t.Context()
	in := sc.Range(0, 100_000)
	failsWith(t, errorOf(in.Pipe(shell(`seq 100000 >&2; printf 'no \033good' >&2; exit 3`)).Count(ctx)), "exit status 3", `100000\nno \x1bgood`)
	failsWith(t, errorOf(in.Pipe(shell(`kill -9 $$`)).Count(ctx)), "signal: killed")
	failsWith(t, errorOf(in.Pipe([]string{"wc -l"}).Count(ctx)), "not found", "element of its own")
	failsWith(t, errorOf(in.Pipe([]string{"tr", "-d", `\n`}).Count(ctx)), "too long", "maxLineLength")
	failsWith(t, errorOf(in.Pipe(nil).Count(ctx)), "Pipe at ", "empty")
	failsWith(t, errorOf(in.Pipe([]string{"cat"}, rdd.Env("A=", "")).Count(ctx)), "Env")
	failsWith(t, errorOf(in.Map(func(i int64) int64 { return 1 / (i - 9) }).Pipe([]string{"cat"}).Count(ctx)), "divide by zero")
}

func TestCancellingPipeKillsTheCommandsChildren(t *testing.T) {
	sc := open(t)
	fifo := filepath.Join(t.TempDir(), "fifo")
	succeeds(t, syscall.Mkfifo(fifo, 0o600))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error)
	go func() {
		ended <- errorOf(sc.Range(0, 1, rdd.Partitions(1)).Pipe(shell(`sleep 3600 >"$FIFO"; true`), rdd.Env("FIFO", fifo)).Count(ctx))
	}()
	held := must(os.Open(fifo)) // returns once sleep has the other end
	defer held.Close()
	cancel()
	same(t, errors.Is(<-ended, context.Canceled), true)
	same(t, string(must(io.ReadAll(held))), "")
}
