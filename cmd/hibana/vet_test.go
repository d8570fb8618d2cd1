//go:build vet

package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/hibana-go/hibana/internal/sys/source"
)

// TestVet needs the go command and its caches, which the other scripts do without.
func TestVet(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/vet",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			names := []string{"GOCACHE", "GOMODCACHE", "GOFLAGS", "GOPROXY", "GOSUMDB", "GOTOOLCHAIN"}
			values, err := exec.Command("go", append([]string{"env"}, names...)...).Output()
			if err != nil {
				return err
			}
			for i, value := range strings.Split(string(values), "\n")[:len(names)] {
				env.Setenv(names[i], value)
			}
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			return useThisCheckout(env.WorkDir)
		},
	})
}

// useThisCheckout makes dir a module whose library is already compiled.
func useThisCheckout(dir string) error {
	checkout, err := filepath.Abs("../..")
	if err != nil {
		return err
	}
	return source.WriteModule(dir, "example.com/job", checkout)
}
