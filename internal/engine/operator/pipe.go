package operator

import (
	"errors"
	"fmt"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/operator/pipe"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/format"
	"github.com/hibana-go/hibana/internal/format/text"
	"github.com/hibana-go/hibana/internal/task"
)

// Pipe defines the lines that a command prints when it is given the parent's records. env has NAME=VALUE for each variable to add.
func Pipe(argv, env []string) (plan.Definition, error) {
	if len(argv) == 0 || argv[0] == "" {
		return nil, errors.New("the command is empty")
	}
	return Narrow(pipeOp{slices.Clone(argv), env}, 0), nil
}

type pipeOp struct{ argv, env []string }

func (o pipeOp) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(string) bool)
	process, err := pipe.Start(c.Context(), pipe.Command{
		Argv: append([]string{o.program(c)}, o.argv[1:]...), Env: o.env, MaxLine: c.Stores().MaxRecord(),
		Yield: func(line string) bool {
			c.Check()
			position := c.Position
			c.Position = nil // that of the input says nothing about this line
			more := yield(line)
			c.Position = position
			return more
		},
	})
	c.Must(o.explain(err))
	defer process.Close()

	input, err := text.Format{}.NewEncoder(format.Output{To: process, Record: c.InputType(0)})
	c.Must(err)
	if c.ReadEach(0, func(one codec.Values) bool {
		err = input.Encode(one)
		return err == nil
	}) {
		err = input.Close()
	}
	var stderr string
	if err == nil || errors.Is(err, pipe.ErrInputClosed) {
		stderr, err = process.Finish()
	}
	if errors.Is(err, pipe.ErrStopped) {
		return false
	}
	c.Check()
	c.Must(o.explain(err))
	if stderr != "" {
		c.Log().Warn("a command wrote to standard error", "command", o.argv[0], "text", stderr)
	}
	return true
}

func (o pipeOp) program(c *executor.Call) string {
	if _, err := exec.LookPath(o.argv[0]); err != nil && path.Dir(o.argv[0]) == "." {
		if added, err := c.File(path.Base(o.argv[0])); err == nil {
			return added
		}
	}
	return o.argv[0]
}

func (o pipeOp) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, pipe.ErrLineTooLong):
		err = task.Permanent(fmt.Errorf("%w; %s raises the limit", err, conf.MaxLineLength.Name))
	case errors.Is(err, exec.ErrNotFound) && strings.Contains(o.argv[0], " "):
		err = fmt.Errorf("%w; give each argument as an element of its own", err)
	}
	return fmt.Errorf("the command %q: %w", o.argv, err)
}
