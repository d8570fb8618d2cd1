package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hibana-go/hibana/internal/sys/source"
	"github.com/hibana-go/hibana/internal/vet"
)

func newVetCommand() *cobra.Command {
	var rules strings.Builder
	for _, a := range vet.Analyzers {
		fmt.Fprintf(&rules, "\n  %-11s %s", a.Name, a.Doc)
	}
	var tags string
	var tests bool
	cmd := &cobra.Command{
		Use:   "vet [flags] [PACKAGE...]",
		Short: "Find mistakes that give wrong answers without an error",
		Long: `Vet checks Go packages or files, by default the package in this folder, and the packages of the same
module that they import. It prints each finding as go vet does, and exits with status 1 if there is any.
The comment //hibana:ignore silences its line, or the next if it stands alone.

It finds:` + rules.String(),
		Example: `  hibana vet ./...
  go vet -vettool="$(which hibana)" ./...`,
		RunE: func(cmd *cobra.Command, patterns []string) error {
			toolchain, err := source.FindToolchain(cmd.Context(), ".")
			if err != nil {
				return err
			}
			cfg := vet.Config{Patterns: patterns, Env: append(os.Environ(), toolchain.Env...), Tests: tests}
			if tags != "" {
				cfg.BuildFlags = []string{"-tags=" + tags}
			}
			findings, err := vet.Run(cmd.Context(), cfg)
			for _, f := range findings {
				fmt.Fprintln(cmd.ErrOrStderr(), f)
			}
			if len(findings) > 0 {
				return exitStatus(exitFailure)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&tags, "tags", "", "build `TAGS`, separated by commas")
	cmd.Flags().BoolVar(&tests, "tests", false, "check test files too")
	return cmd
}
