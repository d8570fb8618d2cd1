//go:build unix

package rdd_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/hibana-go/hibana/rdd"
)

const programVariable = "HIBANA_TEST_PROGRAM"

// asProgram returns a command that runs job under Main, by running the calling test again in a new process.
func asProgram(t *testing.T, scratch string, job func(context.Context, *rdd.Context) error) (*exec.Cmd, *strings.Builder) {
	if os.Getenv(programVariable) != "" {
		rdd.Main(job)
		t.SkipNow()
	}
	cmd, stderr := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$"), new(strings.Builder)
	cmd.Env = append(os.Environ(), programVariable+"=1", "HIBANA_MASTER=local[2]", "TMPDIR="+t.TempDir(), fmt.Sprintf(`HIBANA_CONF={"spark.local.dir": %q}`, scratch))
	cmd.Stderr = stderr
	return cmd, stderr
}

func TestMainLeavesNoScratchFiles(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		dir := t.TempDir()
		cmd, stderr := asProgram(t, dir, func(ctx context.Context, sc *rdd.Context) error {
			kept := sc.Range(0, 1000).Persist(rdd.DiskOnly)
			fmt.Println(kept.Count(ctx))
			return errorOf(kept.Union(sc.Range(0, 1<<62)).Count(ctx))
		})
		stdout := must(cmd.StdoutPipe())
		succeeds(t, cmd.Start())
		same(t, must(bufio.NewReader(stdout).ReadString('\n')), "1000 <nil>\n")
		same(t, bytesBelow(dir) > 0, true)
		succeeds(t, cmd.Process.Signal(sig))
		if err := cmd.Wait(); sig == syscall.SIGKILL {
			succeeds(t, open(t, "spark.local.dir="+dir).Close())
		} else {
			failsWith(t, err, "exit status 1")
			failsWith(t, errors.New(stderr.String()), "signal")
		}
		same(t, len(must(os.ReadDir(dir))), 0)
	}
}

func TestMainPrintsAnErrorAsText(t *testing.T) {
	cmd, stderr := asProgram(t, t.TempDir(), func(context.Context, *rdd.Context) error { return errors.New("bad \x1b[2J line") })
	failsWith(t, cmd.Run(), "exit status 1")
	same(t, strings.HasSuffix(stderr.String(), `: bad \x1b[2J line`+"\n"), true)
}

func TestAFullDiskIsAClearError(t *testing.T) {
	dir := t.TempDir()
	cmd, stderr := asProgram(t, dir, func(ctx context.Context, sc *rdd.Context) error {
		signal.Ignore(syscall.SIGXFSZ)
		succeeds(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: 1 << 20}))
		return errorOf(sc.Range(0, 1<<62).Persist(rdd.DiskOnly).Count(ctx))
	})
	failsWith(t, cmd.Run(), "exit status 1")
	failsWith(t, errors.New(stderr.String()), dir, "spark.local.dir")
	same(t, len(must(os.ReadDir(dir))), 0)
}
