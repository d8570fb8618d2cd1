package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	library "github.com/hibana-go/hibana/internal/sys/version"
)

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the release and its commit",
		Example: "  hibana version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "hibana", version())
			return err
		},
	}
}

// version is the release and commit, with the toolchain and platform.
func version() string {
	return fmt.Sprintf("%s %s %s/%s", library.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
