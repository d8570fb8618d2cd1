package source

import (
	"context"
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// testedGo is the release of Go that the suites run on. Closures are read from the compiler's output, so a
// release of another series may not be able to send them.
const testedGo = "go1.27.3"

// Toolchain is a go command that can build the library.
type Toolchain struct {
	// Env is what the go command needs beyond this process's environment: nothing, or a GOTOOLCHAIN
	// that makes an installation of another series switch to a tested release.
	Env []string
	// Warning, if not empty, says why the toolchain is of a series that has not been tested.
	Warning string
	path    string
}

// FindToolchain locates the go command to build with in dir, or says how to get one.
func FindToolchain(ctx context.Context, dir string) (Toolchain, error) {
	path, err := exec.LookPath("go")
	if err != nil {
		return Toolchain{}, fmt.Errorf("building Go code needs the go command; install it from https://go.dev/dl (%w)", err)
	}
	installed := Toolchain{path: path}
	tested := Toolchain{path: path, Env: []string{"GOTOOLCHAIN=" + testedRelease()}}
	// The first question is asked outside any module, where an older go command fetches nothing to answer it.
	if compareSeries(installed.release(ctx, os.TempDir())) < 0 {
		return tested, nil
	}
	found := installed.release(ctx, dir) // a go.mod may ask for a newer one
	if compareSeries(found) <= 0 {
		return installed, nil
	}

	var reason string
	if chosen := os.Getenv("GOTOOLCHAIN"); chosen != "" && !strings.HasSuffix(chosen, "auto") {
		reason = "GOTOOLCHAIN is " + chosen
	} else if _, err := tested.Output(ctx, dir, "list", "-m"); err != nil { // it cannot be fetched, or the module needs a newer one
		reason = err.Error()
	} else {
		return tested, nil
	}
	installed.Warning = fmt.Sprintf("building with %s, though closures are tested only with %s: %s", found, version.Lang(testedGo), reason)
	return installed, nil
}

// testedRelease prefers the release that built this program, which is likely to be on this machine already.
func testedRelease() string {
	if own := bareRelease(runtime.Version()); compareSeries(own) == 0 {
		return own
	}
	return testedGo
}

// compareSeries is negative for a release of an older series than the tested one, and positive for a newer.
func compareSeries(release string) int {
	return version.Compare(version.Lang(release), version.Lang(testedGo))
}

// release returns the release that runs in dir. A go command that fails here fails again, with its own
// message, when it is used.
func (t Toolchain) release(ctx context.Context, dir string) string {
	answer, _ := t.Output(ctx, dir, "env", "GOVERSION")
	return bareRelease(answer)
}

// Command prepares "go args..." to run in dir. Callers may append to its Env.
func (t Toolchain) Command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, t.path, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), t.Env...)
	return cmd
}

// Output runs "go args..." in dir. If it fails, the error is what it said.
func (t Toolchain) Output(ctx context.Context, dir string, args ...string) (string, error) {
	output, err := t.Command(ctx, dir, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	return string(output), err
}

// with returns the same toolchain with more variables.
func (t Toolchain) with(env ...string) Toolchain {
	t.Env = append(env, t.Env...)
	return t
}

// bareRelease drops what follows the number in a version such as "go1.27.3 X:boringcrypto".
func bareRelease(v string) string {
	if end := strings.IndexAny(v, " -\r\n"); end >= 0 {
		return v[:end]
	}
	return v
}
