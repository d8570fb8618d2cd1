package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	goversion "go/version"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/hibana-go/hibana"
	"github.com/hibana-go/hibana/internal/sys/version"
)

// WriteModule writes into dir the go.mod and go.sum of a module called name that takes the library
// from the folder library, which is absolute or starts with "./". They list all of the library's
// dependencies, so the module can import any of its packages without "go mod tidy".
func WriteModule(dir, name, library string) error {
	m, err := NewModule(dir, name)
	if err != nil {
		return err
	}
	if err := m.require(library, func(string) bool { return true }); err != nil {
		return err
	}
	return m.write()
}

// UserModule is a module that uses the library, or is about to.
type UserModule struct {
	Dir  string
	file *modfile.File
	sums string
}

// NewModule returns a module that requires nothing, and is not on disk yet.
func NewModule(dir, name string) (*UserModule, error) {
	m := &UserModule{Dir: dir, file: new(modfile.File)}
	return m, m.file.AddModuleStmt(name)
}

// OpenModule reads the module whose go.mod is in dir. If there is none, the error is [fs.ErrNotExist].
func OpenModule(dir string) (*UserModule, error) {
	path := filepath.Join(dir, "go.mod")
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := modfile.Parse(path, content, nil)
	if err != nil {
		return nil, err
	}
	if file.Module == nil {
		return nil, fmt.Errorf("%s has no module line", path)
	}
	sums, err := os.ReadFile(filepath.Join(dir, "go.sum"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return &UserModule{Dir: dir, file: file, sums: string(sums)}, nil
}

// Path returns the module's path.
func (m *UserModule) Path() string { return m.file.Module.Mod.Path }

// Replacement returns what the module's replace line for the library points to, or "" if it has none.
func (m *UserModule) Replacement() string {
	for _, r := range m.file.Replace {
		if r.Old.Path == Module {
			return r.New.String()
		}
	}
	return ""
}

// Folder returns the folder that a replace line's path stands for.
func (m *UserModule) Folder(replacement string) string {
	if filepath.IsAbs(replacement) {
		return replacement
	}
	return filepath.Join(m.Dir, filepath.FromSlash(replacement))
}

// Use makes the module take the library from a copy that has been written, at the path that its replace line
// is to have. The module then requires what a job needs, and what its own imports need beyond that.
//
// Only the go command can tell what that is. If it is missing or fails, the module requires all of the
// library's dependencies, so that it still builds, and the warning says why.
func (m *UserModule) Use(ctx context.Context, library string) (warning, err error) {
	toolchain, warning := FindToolchain(ctx, os.TempDir())
	toolchain = toolchain.with("GOWORK=off")
	var needed []string
	if warning == nil {
		needed, warning = jobModules(ctx, toolchain, m.Folder(library))
	}
	if err := m.require(library, func(path string) bool { return warning != nil || slices.Contains(needed, path) }); err != nil {
		return nil, err
	}
	if err := m.write(); err != nil {
		return nil, err
	}
	if warning != nil {
		return fmt.Errorf("go.mod lists more than a job needs, until you run \"go mod tidy\": %w", warning), nil
	}
	// With -mod=mod the go command settles the versions, and adds what imports such as package cloud need.
	if _, err := toolchain.Output(ctx, m.Dir, "list", "-mod=mod", "-e", "-deps", "-test", "./...", Module+"/rdd"); err != nil {
		return fmt.Errorf("go.mod may be incomplete, until you run \"go mod tidy\": %w", err), nil
	}
	return nil, nil
}

// jobModules returns the modules that package rdd is built from, on the systems that a job may be built for.
func jobModules(ctx context.Context, toolchain Toolchain, library string) (paths []string, _ error) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		listed, err := toolchain.with("GOOS="+system, "GOARCH=amd64").Output(ctx, library,
			"list", "-mod=readonly", "-deps", "-f={{with .Module}}{{.Path}}{{end}}", "./rdd")
		if err != nil {
			return nil, err
		}
		paths = append(paths, strings.Fields(listed)...)
	}
	return paths, nil
}

// require adds the library, and those of its dependencies that are wanted. It raises the versions that are
// lower than the library's, and lowers none.
func (m *UserModule) require(library string, wanted func(path string) bool) error {
	own, err := libraryModFile()
	if err != nil {
		return err
	}
	if m.file.Go == nil || goversion.Compare("go"+m.file.Go.Version, "go"+own.Go.Version) < 0 {
		if err := m.file.AddGoStmt(own.Go.Version); err != nil {
			return err
		}
		if t := m.file.Toolchain; t != nil && compareSeries(t.Name) < 0 {
			m.file.DropToolchainStmt()
		}
	}

	required := map[string]*modfile.Require{}
	for _, r := range m.file.Require {
		if known := required[r.Mod.Path]; known == nil || semver.Compare(known.Mod.Version, r.Mod.Version) < 0 {
			required[r.Mod.Path] = &modfile.Require{Mod: r.Mod, Indirect: r.Indirect}
		}
	}
	required[Module] = &modfile.Require{Mod: module.Version{Path: Module, Version: version.Release}}
	for _, r := range own.Require {
		switch known := required[r.Mod.Path]; {
		case known == nil && wanted(r.Mod.Path):
			required[r.Mod.Path] = &modfile.Require{Mod: r.Mod, Indirect: true}
		case known != nil && semver.Compare(known.Mod.Version, r.Mod.Version) < 0:
			known.Mod = r.Mod
		}
	}
	m.file.SetRequireSeparateIndirect(slices.SortedFunc(maps.Values(required), func(a, b *modfile.Require) int {
		return cmp.Compare(a.Mod.Path, b.Mod.Path)
	}))
	return m.file.AddReplace(Module, "", filepath.ToSlash(library), "")
}

// write gives go.sum all of the library's checksums, so that whatever the module imports later is held to them.
func (m *UserModule) write() error {
	own, err := hibana.Source.ReadFile("go.sum")
	if err != nil {
		return err
	}
	sums := strings.FieldsFunc(m.sums+"\n"+string(own), func(r rune) bool { return r == '\n' || r == '\r' })
	slices.Sort(sums)
	m.file.Cleanup()
	return errors.Join(
		os.WriteFile(filepath.Join(m.Dir, "go.mod"), modfile.Format(m.file.Syntax), 0o666),
		os.WriteFile(filepath.Join(m.Dir, "go.sum"), []byte(strings.Join(slices.Compact(sums), "\n")+"\n"), 0o666))
}

// LibraryVersion returns the release and commit of the module's copy of the library, as far as it records them.
func (m *UserModule) LibraryVersion() string {
	release := "a release with no number"
	for _, r := range m.file.Require {
		if r.Mod.Path == Module && semver.Compare(r.Mod.Version, "v0.0.0") > 0 {
			release = r.Mod.Version
		}
	}
	commit, _ := os.ReadFile(filepath.Join(m.Folder(m.Replacement()), version.CommitFile)) // the first release has none
	if fields := strings.Fields(string(commit)); len(fields) == 1 {
		return release + "+" + fields[0]
	}
	return release
}

func libraryModFile() (*modfile.File, error) {
	content, err := hibana.Source.ReadFile("go.mod")
	if err != nil {
		return nil, err
	}
	return modfile.Parse("go.mod", content, nil)
}
