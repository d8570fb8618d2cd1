package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  hibana version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "hibana", version())
			return err
		},
	}
}

// version is the tag or commit that the go command stamped, with the toolchain and platform.
func version() string {
	stamped := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		stamped = info.Main.Version
	}
	return fmt.Sprintf("%s %s %s/%s", stamped, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
