package main

import (
	"encoding/json"
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"hibana": main})
}

// TestScripts runs the command, as a process of its own, through each script in testdata/script.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup:               shareGoEnvironment,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// goEnvironment is where the go command keeps and finds modules.
var goEnvironment = sync.OnceValues(func() (variables map[string]string, err error) {
	encoded, err := exec.Command("go", "env", "-json", "GOMODCACHE", "GOCACHE", "GOPROXY", "GOTOOLCHAIN").Output()
	if err == nil {
		err = json.Unmarshal(encoded, &variables)
	}
	return variables, err
})

// shareGoEnvironment keeps a script, which has no home folder, from downloading modules again.
func shareGoEnvironment(env *testscript.Env) error {
	variables, err := goEnvironment()
	for name, value := range variables {
		env.Setenv(name, value)
	}
	return err
}

// exits is the script command "exits STATUS PROGRAM ARG...".
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func TestEveryCommandsHelpHasAnExample(t *testing.T) {
	commands := []*cobra.Command{newRootCommand()}
	for i := 0; i < len(commands); i++ {
		cmd := commands[i]
		commands = append(commands, cmd.Commands()...)
		_, examples, _ := strings.Cut(cmd.UsageString(), "Examples:\n")
		examples, _, _ = strings.Cut(examples, "\nFlags:")
		if !cmd.Hidden && (cmd.Example == "" || !strings.Contains(examples, cmd.CommandPath())) {
			t.Errorf("%s has no example in its help", cmd.CommandPath())
		}
	}
}
