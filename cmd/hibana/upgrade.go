package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/mod/modfile"

	"github.com/hibana-go/hibana/internal/sys/printable"
	"github.com/hibana-go/hibana/internal/sys/source"
	library "github.com/hibana-go/hibana/internal/sys/version"
)

func newUpgradeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "upgrade [DIR]",
		Short: "Refresh a module's copy of the library",
		Long: `Upgrade replaces the copy of the library that a module's replace line points to with the one that
this command carries, and brings go.mod and go.sum into line. The module is the one around DIR, or
around the current folder. The old copy is kept in your cache folder for a week.`,
		Example: "  hibana upgrade && go test ./...",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			module, err := moduleAround(append(args, ".")[0])
			if err != nil {
				return err
			}
			return upgrade(cmd, module)
		},
	}
}

// moduleAround returns the module that a folder belongs to.
func moduleAround(folder string) (*source.UserModule, error) {
	dir, err := filepath.Abs(folder)
	if err == nil {
		_, err = os.Stat(dir)
	}
	if err != nil {
		return nil, err
	}
	for ; ; dir = filepath.Dir(dir) {
		if module, err := source.OpenModule(dir); !errors.Is(err, fs.ErrNotExist) {
			return module, err
		}
		if dir == filepath.Dir(dir) {
			return nil, fmt.Errorf("%s is in no Go module; start one with \"hibana new DIR\"", folder)
		}
	}
}

func upgrade(cmd *cobra.Command, module *source.UserModule) error {
	copyPath := module.Replacement()
	if copyPath == "" {
		return fmt.Errorf("the module in %s has no copy of the library; run \"hibana new .\" there to add one", module.Dir)
	}
	if !modfile.IsDirectoryPath(copyPath) {
		return fmt.Errorf("go.mod takes the library from the module %s, not from a copy; upgrade that with the go command", copyPath)
	}
	before := module.LibraryVersion()
	kept, err := source.Refresh(cmd.Context(), module.Folder(copyPath))
	if err != nil {
		return err
	}
	if err := useLibrary(cmd, module, copyPath); err != nil {
		return err
	}
	report := fmt.Sprintf("%s is %s.\n", copyPath, library.String())
	if kept != "" {
		report = fmt.Sprintf("%s was %s, and is now %s.\nThe old copy stays for a week in %s.\n", copyPath, before, library.String(), kept)
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), printable.Text(report))
	return err
}

// useLibrary writes the module's go.mod and go.sum, and says what is left for the user to do.
func useLibrary(cmd *cobra.Command, module *source.UserModule, copyPath string) error {
	warning, err := module.Use(cmd.Context(), copyPath)
	if warning != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "hibana:", printable.Text(warning.Error()))
	}
	if _, missing := os.Stat(filepath.Join(module.Dir, "vendor", "modules.txt")); missing == nil {
		fmt.Fprintln(cmd.ErrOrStderr(), `hibana: the module is built from its vendor folder; run "go mod vendor" to refresh that`)
	}
	return err
}
