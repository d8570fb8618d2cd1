package repl

import (
	"context"
	"errors"
	"fmt"
	"os"
	"plugin"
	"regexp"
	"strconv"
	"strings"

	"github.com/hibana-go/hibana/internal/data/plugins"
	"github.com/hibana-go/hibana/internal/shell/entry"
	"github.com/hibana-go/hibana/internal/shell/prompt"
	"github.com/hibana-go/hibana/internal/sys/printable"
	"github.com/hibana-go/hibana/internal/task"
)

// evaluate stops at the first part that fails. That part defines nothing.
func (s *session) evaluate(in entry.Input) error {
	for _, part := range in.Split() {
		e, err := s.scope.Translate(part)
		if err == nil {
			err = s.run(e)
		}
		if err != nil && s.interrupts.context().Err() != nil && !errors.Is(err, errAbandoned) {
			return ErrInterrupted
		} else if err != nil {
			return err
		}
		s.scope.Commit(e)
		prompt.Retain(s.scope.Cells())
		for _, note := range e.Notes {
			fmt.Fprintln(os.Stderr, "note:", note)
		}
		if s.interactive && len(s.loading) == 0 {
			echo(e.Variables)
		}
	}
	return nil
}

func echo(variables []entry.Variable) {
	for _, v := range variables {
		value := prompt.Value(v.Cell)
		if prompt.IsOpaque(value) {
			fmt.Println(v.Name, printable.Line(v.Type))
			continue
		}
		if prompt.IsTable(value) {
			fmt.Print(v.Name, " ", printable.Line(v.Type), " =\n", prompt.FormatTable(value))
			continue
		}
		if text, ok := value.(string); ok {
			value = strconv.Quote(text)
		}
		fmt.Println(v.Name, printable.Line(v.Type), "=", prompt.Format(value))
	}
}

var errAbandoned = errors.New("interrupted; the entry does not watch ctx, so it runs on in the background")

func (s *session) run(e *entry.Entry) (err error) {
	for _, warning := range e.Warnings {
		fmt.Fprintln(os.Stderr, printable.Text(warning.Error()))
	}
	if e.Sources == nil {
		return nil
	}
	var path string
	s.builds.run(s.interrupts.context(), func(ctx context.Context) {
		path, err = s.plugins.Build(ctx, e.Sources, e.Function, s.packages.archives)
	})
	if err != nil {
		return err
	}
	prompt.MakeGlobal(e.Globals)

	done := make(chan error, 1)
	go func() {
		err := errors.New("the entry called runtime.Goexit")
		defer func() {
			switch recovered := recover().(type) {
			case nil:
			case prompt.Failure:
				err = recovered.Err
			default:
				err = task.NewPanicError(recovered)
			}
			done <- err
		}()
		err = loadAndRun(path)
	}()
	return s.interrupts.await(done)
}

func loadAndRun(path string) error {
	p, err := plugin.Open(path)
	if err != nil {
		return err
	}
	plugins.Add(path)
	run, err := p.Lookup("Run")
	if err == nil {
		(*run.(*func()))()
	}
	return err
}

// stackPosition matches the line of a stack that gives a place in the input.
var stackPosition = regexp.MustCompile(`(?m)^\t\t(?:prompt|stdin):(\d+)$`)

func (s *session) report(err error) {
	message := stackPosition.ReplaceAllStringFunc(fmt.Sprint(err), func(position string) string {
		if line, _ := strconv.Atoi(position[strings.IndexByte(position, ':')+1:]); 1 <= line && line <= len(s.lines) {
			return position + ": " + strings.TrimSpace(s.lines[line-1])
		}
		return position
	})
	_, positioned := errors.AsType[entry.Errors](err)
	switch {
	case errors.Is(err, ErrInterrupted) || errors.Is(err, errAbandoned):
		fmt.Fprint(os.Stderr, "\r") // over the terminal's "^C"
	case !positioned && !strings.HasPrefix(message, "panic: "):
		message = "error: " + message
	}
	fmt.Fprintln(os.Stderr, printable.Text(entry.HideNumbers(message)))
}
