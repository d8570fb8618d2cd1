package ui_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/hinshun/vt10x"

	"github.com/hibana-go/hibana/rdd"
)

func init() {
	// The last of four tasks waits until descriptor 3 is closed.
	programs["wait"] = func(ctx context.Context, sc *rdd.Context) error {
		fmt.Println("before")
		n, err := sc.Range(0, 4, rdd.Partitions(4)).Filter(func(i int64) bool {
			if i == 3 {
				_, _ = io.ReadAll(os.NewFile(3, "gate"))
			}
			return true
		}).Count(ctx)
		fmt.Println("counted", n)
		return err
	}
}

func waitingProgram(t *testing.T) (cmd *exec.Cmd, release func()) {
	gate, opener, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { gate.Close() })
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	cmd = exec.CommandContext(ctx, must(os.Executable()))
	cmd.Env, cmd.ExtraFiles = append(os.Environ(), programEnv+"=wait", "TERM=xterm", "HIBANA_MASTER=local[2]"), []*os.File{gate}
	return cmd, func() { opener.Close() }
}

func TestBarsComeAndGoOnARealTerminal(t *testing.T) {
	t.Parallel()
	cmd, release := waitingProgram(t)
	terminal := must(pty.StartWithSize(cmd, &pty.Winsize{Cols: 100, Rows: 10}))
	defer terminal.Close()
	screen, output := vt10x.New(vt10x.WithSize(100, 10)), bufio.NewReader(terminal)
	bar, drawn := regexp.MustCompile(`Stage 1 Count at terminal_linux_test.* █+░+ 3/4 tasks .*/s .* left`), false
	for screen.Parse(output) == nil { // until the program has gone
		if bar.MatchString(screen.String()) {
			drawn = true
			release()
		}
	}
	if err := cmd.Wait(); err != nil || !drawn {
		t.Errorf("the bar was drawn: %v; the program: %v", drawn, err)
	}
	if got := regexp.MustCompile(` +\n`).ReplaceAllString(screen.String(), "\n"); strings.TrimRight(got, "\n") != "before\ncounted 4" {
		t.Errorf("the screen shows\n%s", got)
	}
}

func TestNoBarsWithoutATerminal(t *testing.T) {
	t.Parallel()
	cmd, release := waitingProgram(t)
	output := must(cmd.StdoutPipe())
	cmd.Stderr = cmd.Stdout
	must(0, cmd.Start())
	lines := bufio.NewReader(output)
	first := must(lines.ReadString('\n'))
	time.AfterFunc(800*time.Millisecond, release)
	if got := first + string(must(io.ReadAll(lines))); cmd.Wait() != nil || got != "before\ncounted 4\n" {
		t.Errorf("got %q", got)
	}
}
