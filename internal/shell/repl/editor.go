package repl

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/peterh/liner"
	"golang.org/x/term"
)

func isTerminal() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
}

// editor reads lines from a terminal. Between lines the terminal is as entries expect it.
type editor struct {
	*liner.State
	editing, usual liner.ModeApplier
	pending        string
	history        history
}

func newEditor(complete func(pending, line string) (word string, candidates []string)) (*editor, error) {
	usual, err := liner.TerminalMode()
	if err != nil {
		return nil, err
	}
	e := &editor{State: liner.NewLiner(), usual: usual, history: findHistory()}
	if e.editing, err = liner.TerminalMode(); err != nil {
		return nil, err
	}
	e.SetCtrlCAborts(true)
	e.SetMultiLineMode(true)
	e.SetBeep(false)
	e.SetTabCompletionStyle(liner.TabPrints)
	e.SetWordCompleter(func(line string, cursor int) (head string, candidates []string, tail string) {
		head, tail = string([]rune(line)[:cursor]), string([]rune(line)[cursor:])
		if strings.TrimSpace(head) == "" { // as in pasted code
			return head, []string{"    "}, tail
		}
		word, candidates := complete(e.pending, head)
		return strings.TrimSuffix(head, word), candidates, tail
	})
	for _, entry := range e.history.read(liner.HistoryLimit) {
		e.AppendHistory(entry)
	}
	return e, usual.ApplyMode()
}

func (e *editor) readLine(pending string) (string, error) {
	prompt := "hibana> "
	if e.pending = pending; pending != "" {
		prompt = "   ...> "
	}
	if err := e.editing.ApplyMode(); err != nil {
		return "", err
	}
	// A row of spaces wraps only if the cursor is not at the margin. The prompt would erase unfinished output.
	if columns, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil && liner.TerminalSupported() {
		fmt.Print(strings.Repeat(" ", columns), "\r")
	}
	line, err := e.Prompt(prompt)
	if errors.Is(err, liner.ErrPromptAborted) {
		err = ErrInterrupted
	} else if errors.Is(err, io.EOF) {
		fmt.Println()
	}
	return line, errors.Join(err, e.usual.ApplyMode())
}

func (e *editor) remember(entry string) {
	if entry != "" {
		e.AppendHistory(entry)
		e.history.add(entry)
	}
}

func (e *editor) close() { _ = e.Close() } // the terminal may be gone

// history is a file of entries, a line each, that several shells may add to. The shell works without it.
type history string

func findHistory() history {
	if path, ok := os.LookupEnv("HIBANA_HISTORY"); ok {
		return history(path)
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return history(filepath.Join(config, "hibana", "shell-history"))
}

// read returns the latest entries. Once there are twice as many, it drops the others.
func (h history) read(latest int) []string {
	content, _ := os.ReadFile(string(h))
	all := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' })
	kept := all[max(len(all)-latest, 0):]
	if len(all) > 2*latest {
		_ = os.WriteFile(string(h), []byte(strings.Join(kept, "\n")+"\n"), 0o600)
	}
	return kept
}

func (h history) add(entry string) {
	_ = os.MkdirAll(filepath.Dir(string(h)), 0o700)
	if f, err := os.OpenFile(string(h), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		fmt.Fprintln(f, entry)
		f.Close()
	}
}
