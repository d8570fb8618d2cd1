package main

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/mod/module"

	"github.com/hibana-go/hibana/internal/sys/printable"
	"github.com/hibana-go/hibana/internal/sys/source"
)

// The starter is a package of this module, so that it is built and tested with the rest.
var (
	//go:embed starter/main.go
	starterMain []byte
	//go:embed starter/main_test.go
	starterTest []byte
)

// libraryFolder is where a module keeps its copy of the library, as its replace line gives it.
const libraryFolder = "./third_party/hibana"

func newNewCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "new DIR",
		Short: "Start a Go module with a small job, or add Hibana to a module",
		Long: `Start a Go module in DIR, which must be new or empty, with a small job and its test.
If DIR has a go.mod, add only the library to that module.
Either way, the module takes the library from its own copy, in ` + libraryFolder + `.`,
		Example: `  hibana new wordcount && cd wordcount && go test && go run . main.go
  hibana new --module example.com/team/etl etl
  hibana new .`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			var advice, next string
			switch existing, missing := source.OpenModule(dir); {
			case missing == nil:
				err = addLibrary(cmd, existing, name)
				advice = fmt.Sprintf("Added Hibana to %s. Import %s/rdd, and then:", existing.Path(), source.Module)
				next = "  go build ./...\n"
			case errors.Is(missing, fs.ErrNotExist):
				err = createProject(cmd, dir, name)
				advice, next = fmt.Sprintf("Created a job in %s. From there:", args[0]), "  go test\n  go run . main.go\n"
			default:
				err = missing
			}
			if err != nil {
				return err
			}
			toolchain, _ := source.FindToolchain(cmd.Context(), dir) // a missing go command has been reported
			for _, variable := range toolchain.Env {
				next = "  export " + variable + "  # the installed Go is not of the series that Hibana is tested with\n" + next
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), printable.Line(advice), "\n\n", next)
			return err
		},
	}
	cmd.Flags().StringVar(&name, "module", "", "a new module's `path` (default example.com/ and the name of DIR)")
	return cmd
}

// addLibrary changes nothing in the module but go.mod, go.sum and the new copy.
func addLibrary(cmd *cobra.Command, existing *source.UserModule, name string) error {
	switch {
	case name != "" && name != existing.Path():
		return fmt.Errorf("%s is already the module %s; leave out --module", existing.Dir, existing.Path())
	case existing.Path() == source.Module:
		return fmt.Errorf("%s is Hibana itself; give a new folder", existing.Dir)
	case existing.Replacement() != "":
		return fmt.Errorf("%s already takes Hibana from %s; \"hibana upgrade\" refreshes it", existing.Path(), existing.Replacement())
	}
	if entries, _ := os.ReadDir(existing.Folder(libraryFolder)); len(entries) > 0 { // Unpack reports any other problem
		return fmt.Errorf("%s is not empty", existing.Folder(libraryFolder))
	}
	if err := source.Unpack(existing.Folder(libraryFolder)); err != nil {
		return err
	}
	return useLibrary(cmd, existing, libraryFolder)
}

func createProject(cmd *cobra.Command, dir, name string) error {
	if name == "" {
		name = defaultModulePath(filepath.Base(dir))
	}
	if err := module.CheckImportPath(name); err != nil {
		return fmt.Errorf("%w; choose another with --module", err)
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") { // such as .git
			return fmt.Errorf("%s is not empty, and has no go.mod to add Hibana to", dir)
		}
	}
	project, err := source.NewModule(dir, name)
	if err != nil {
		return err
	}
	if err := source.Unpack(project.Folder(libraryFolder)); err != nil {
		return err
	}
	if err := errors.Join(
		os.WriteFile(filepath.Join(dir, "main.go"), starterMain, 0o666),
		os.WriteFile(filepath.Join(dir, "main_test.go"), starterTest, 0o666)); err != nil {
		return err
	}
	return useLibrary(cmd, project, libraryFolder)
}

// defaultModulePath has a domain, so that a folder called "log" or "sort" does not collide with
// the standard library.
func defaultModulePath(folder string) string {
	name := strings.Trim(regexp.MustCompile(`\W+`).ReplaceAllString(folder, "-"), "-")
	return "example.com/" + cmp.Or(name, "job")
}
