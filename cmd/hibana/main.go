// Hibana analyzes access logs, and runs programs written on package rdd on a laptop or a cluster.
//
// Run "hibana help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hibana-go/hibana/internal/sys/printable"
	"github.com/hibana-go/hibana/internal/vet"
	"github.com/hibana-go/hibana/rdd"
)

// Exit statuses, beside 0 for success.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// exitStatus is an error that ends the command with that status and prints nothing more.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	rdd.ServeIfExecutor() // on a cluster, the executors of "hibana logs" are this program
	vet.ServeIfTool()
	os.Exit(run())
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "hibana",
		Short:         "Hibana runs data-parallel Go programs on a laptop or a cluster",
		Example:       "  hibana logs /var/log/nginx/access.log*",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("hibana {{.Version}}\n")
	root.AddCommand(newLogsCommand())
	root.AddCommand(newSchemaCommand(), newHeadCommand())
	root.AddCommand(newNewCommand(), newUpgradeCommand())
	root.AddCommand(newVetCommand(), newVersionCommand())
	root.AddCommand(newSubmitCommand(), newMasterCommand(), newWorkerCommand())
	root.AddCommand(newHistoryCommand(), newShellCommand())
	root.AddCommand(newKubernetesCommand())
	addCompletionCommand(root)
	return root
}

func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	for path, example := range map[string]string{
		"completion":            "source <(hibana completion bash)",
		"completion bash":       "source <(hibana completion bash)",
		"completion zsh":        "source <(hibana completion zsh)",
		"completion fish":       "hibana completion fish | source",
		"completion powershell": "hibana completion powershell | Out-String | Invoke-Expression",
	} {
		if cmd, _, err := root.Find(strings.Fields(path)); err == nil {
			cmd.Example = "  " + example
		}
	}
}

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	// Cobra does not mark usage errors, but they are the ones that come before a command starts.
	started := false
	root := newRootCommand()
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if ctx.Err() != nil {
		fmt.Fprintln(os.Stderr, "hibana: interrupted")
		return exitInterrupted
	}
	if !started {
		problem := strings.Join(strings.Fields(err.Error()), " ") // cobra's suggestions span lines
		fmt.Fprintf(os.Stderr, "hibana: %s (see '%s --help')\n", printable.Line(problem), cmd.CommandPath())
		return exitUsage
	}
	fmt.Fprintln(os.Stderr, "hibana:", printable.Text(err.Error()))
	return exitFailure
}
