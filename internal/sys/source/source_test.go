package source

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

func goOutput(t *testing.T, dir string, args ...string) []string {
	t.Helper()
	toolchain, err := FindToolchain(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	cmd := toolchain.Command(t.Context(), dir, args...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v", strings.Join(args, " "), err)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

// If this fails after you add a top-level package, add it to the go:embed line in source.go.
func TestModuleSeesEveryLibraryPackageWithAllItsFiles(t *testing.T) {
	dir := t.TempDir()
	if err := Unpack(filepath.Join(dir, "a library")); err != nil {
		t.Fatal(err)
	}
	if err := WriteModule(dir, "job", "./a library"); err != nil {
		t.Fatal(err)
	}
	const format = "{{if .GoFiles}}{{.ImportPath}} {{.GoFiles}} {{.SFiles}} {{.EmbedPatterns}}{{end}}"
	carried := goOutput(t, dir, "list", "-f", format, Module+"/...")
	for _, pkg := range goOutput(t, "../../..", "list", "-f", format, "./...") {
		top, _, _ := strings.Cut(strings.TrimPrefix(strings.Fields(pkg)[0], Module+"/"), "/")
		if !slices.Contains([]string{"bench", "cmd", "docs", "examples", "scripts", "test"}, top) && !slices.Contains(carried, pkg) {
			t.Errorf("the command does not carry %s", pkg)
		}
	}
}

func TestCachedIsSharedByConcurrentCallers(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}
	var dirs [3]string
	var callers errgroup.Group
	for i := range dirs {
		callers.Go(func() (err error) {
			if dirs[i], err = Cached(); err == nil {
				_, err = os.Stat(filepath.Join(dirs[i], "source.go"))
			}
			return err
		})
	}
	if err := callers.Wait(); err != nil {
		t.Fatal(err)
	}
	entries, err := os.ReadDir(filepath.Dir(dirs[0]))
	if err != nil || len(entries) != 1 || len(slices.Compact(dirs[:])) != 1 {
		t.Errorf("got folders %q among %v, %v; want one", dirs, entries, err)
	}
}

func TestMissingGoIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := FindToolchain(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "go.dev/dl") {
		t.Errorf("got %v", err)
	}
}

func TestAnotherSeriesOfGoIsSwitchedOrWarnedOf(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in go command is a shell script")
	}
	// The stand-in answers "go env" with the installed release, or with the one that the folder's module asks for.
	const script = `#!/bin/sh
if [ "$1" = list ] && [ -n "$REFUSAL" ]; then echo "$REFUSAL" >&2; exit 1; fi
if [ -f go.mod ] && [ -n "$IN_MODULE" ]; then echo "$IN_MODULE"; else echo "$INSTALLED"; fi
`
	dir := t.TempDir()
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "go"), []byte(script), 0o755), os.WriteFile(filepath.Join(dir, "go.mod"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	t.Setenv("TMPDIR", t.TempDir())
	for _, test := range []struct {
		installed, inModule, chosen, refusal string
		switched                             bool
		warning                              string
	}{
		{installed: "go1.24.4", chosen: "local", switched: true},
		{installed: "go1.27.0"},
		{installed: "go1.27.9-X:boringcrypto"},
		{installed: "go1.28rc1", switched: true},
		{installed: "go1.28.1 X:boringcrypto", chosen: "auto", switched: true},
		{installed: "go1.27.3", inModule: "go1.29.0", switched: true},
		{installed: "go1.28.1", chosen: "local", warning: "go1.28.1, though closures are tested only with go1.27: GOTOOLCHAIN is local"},
		{installed: "go1.28.1", refusal: "go: go.mod requires go >= 1.28", warning: "go1.27: go: go.mod requires go >= 1.28"},
	} {
		for name, value := range map[string]string{"INSTALLED": test.installed, "IN_MODULE": test.inModule, "GOTOOLCHAIN": test.chosen, "REFUSAL": test.refusal} {
			t.Setenv(name, value)
		}
		got, err := FindToolchain(t.Context(), dir)
		switched := len(got.Env) == 1 && strings.HasPrefix(got.Env[0], "GOTOOLCHAIN=go1.27.")
		if err != nil || switched != test.switched || (got.Warning == "") != (test.warning == "") || !strings.HasSuffix(got.Warning, test.warning) {
			t.Errorf("%+v: got %+v, %v", test, got, err)
		}
	}
}

func TestTheMakefileUsesTheTestedGo(t *testing.T) {
	makefile, err := os.ReadFile("../../../Makefile")
	if err != nil || !strings.Contains(string(makefile), "GOTOOLCHAIN := "+testedGo+"\n") {
		t.Errorf("the Makefile does not select %s: %v", testedGo, err)
	}
}
