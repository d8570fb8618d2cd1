//go:build shell && linux

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/creack/pty"
	"github.com/hinshun/vt10x"

	ct "github.com/hibana-go/hibana/internal/cluster/clustertest"
)

const (
	keyUp, keyLeft      = "\x1b[A", "\x1b[D"
	ctrlC, ctrlD, ctrlR = "\x03", "\x04", "\x12"
	atPrompt            = `\nhibana>\z`
)

// terminal is a shell on a pseudo-terminal, and the screen that a user would see.
type terminal struct {
	m        *machine
	cmd      *exec.Cmd
	keyboard *os.File
	screen   vt10x.Terminal
}

func (m *machine) openTerminal() *terminal {
	const columns, rows = 160, 100
	t := &terminal{m: m, cmd: exec.Command("hibana", "shell", "--master", "local[2]", "--conf", "spark.ui.port=0"), screen: vt10x.New(vt10x.WithSize(columns, rows))}
	t.cmd.Dir, t.cmd.Env = m.home, append(m.env, "TERM=xterm")
	t.keyboard = ct.Must(pty.StartWithSize(t.cmd, &pty.Winsize{Cols: columns, Rows: rows}))
	go func() {
		for output := bufio.NewReader(t.keyboard); t.screen.Parse(output) == nil; {
		}
	}()
	m.t.Cleanup(func() {
		_ = t.cmd.Process.Kill() // it may have ended
		t.keyboard.Close()
		if m.t.Failed() {
			m.t.Log("the screen shows\n" + t.text())
		}
	})
	t.shows(atPrompt)
	return t
}

func (t *terminal) text() string {
	return strings.TrimSpace(regexp.MustCompile(` +\n`).ReplaceAllString(t.screen.String(), "\n"))
}

// shows waits for a pattern, and returns its last group.
func (t *terminal) shows(pattern string) string {
	t.m.t.Helper()
	var match []string
	ct.Eventually(t.m.t, "the screen shows "+pattern, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(t.text())
		return match != nil
	})
	return match[len(match)-1]
}

func (t *terminal) press(keys, thenShows string) {
	t.m.t.Helper()
	ct.Must(io.WriteString(t.keyboard, keys))
	t.shows(thenShows)
}

func testShellInTerminal(m *machine) {
	t := m.openTerminal()
	if page := ct.Page(m.t, t.shows(`Web UI: (http://[^/]+)`)+"/api/v1/applications"); !strings.Contains(page, "Hibana shell") {
		m.t.Errorf("the web UI says %s", page)
	}

	// Editing, and an entry of several lines.
	t.press("total := 42"+keyLeft+"0\r", `\ntotal int = 402`+atPrompt)
	t.press("func twice(n int) int {\r", `\n   \.\.\.>\z`)
	t.press("\treturn 2 * n\r}\r", `\.\.\.> }`+atPrompt)
	t.press("never(\r", `never\(\n   \.\.\.>\z`)
	t.press(ctrlC, atPrompt)

	// Completion, within a closure too.
	t.press("sc.Ran\t", `sc\.Range\z`)
	t.press("(0, 4).Fore\t\t", `Foreach +ForeachPartition\n.*Foreach\z`)
	t.press("Partition(ctx, func(task *rdd.Task, _ iter.Seq[int64]) error { fmt.Println(twi\t(tot\t)); <-task.Cont\t", `twice\(total\)\); <-task\.Context\z`)

	// Ctrl-C ends a job, and a second one leaves an entry that ignores it.
	t.press("().Done(); return nil })\r", `\n804\n`)
	t.press(ctrlC, `interrupted`+atPrompt)
	t.press("total++; fmt.Println(ctx.Err(), total); select {}\r", `\n<nil> 403`)
	t.press(ctrlC, `press Ctrl-C again`)
	t.press(ctrlC, `runs on in the background`+atPrompt)
	t.press("total +\r1i +\r\"a\"\r", `\nprompt:\d+:\d+: .*\n.*\n +\^`+atPrompt)
	t.press(":help\r", `:load FILE(?s:.*)`+atPrompt)
	t.press(ctrlD, atPrompt)
	m.check(t.cmd.Wait())

	// The history outlasts the shell.
	t = m.openTerminal()
	t.press(keyUp, `hibana> :help\z`)
	t.press(ctrlC, atPrompt)
	t.press(ctrlR+"func tw", `func twice\(n int\) int { return 2 \* n }\z`)
	t.press("\r", atPrompt)
	t.press(":type twice\r", `\nfunc\(n int\) int`+atPrompt)
	t.press(":quit\r", `:quit`)
	m.check(t.cmd.Wait())
}
