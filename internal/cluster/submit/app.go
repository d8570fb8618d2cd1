package submit

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/hibana-go/hibana/internal/sys/printable"
	"github.com/hibana-go/hibana/internal/sys/source"
)

// slowBuild is how long a build goes on before the user is told what the wait is for.
const slowBuild = 3 * time.Second

// app is an executable, or what to tell `go build` and in which folder: a package, or a file's absolute path.
type app struct {
	name        string
	executable  string
	dir, target string
	// inImage is set for local:///PATH, which is Spark's name for a file that the driver's machine has already.
	inImage bool
}

func findApp(arg string) (app, error) {
	if file, ok := strings.CutPrefix(arg, "local://"); ok && path.IsAbs(file) {
		return app{name: path.Base(file), executable: file, inImage: true}, nil
	}
	abs, err := filepath.Abs(arg)
	if err != nil {
		return app{}, err
	}
	base := filepath.Base(abs)
	info, err := os.Stat(arg)
	switch ext := filepath.Ext(arg); {
	case err == nil && info.IsDir():
		return app{name: base, dir: abs, target: "."}, nil
	case ext == ".jar" || ext == ".py" || ext == ".R":
		return app{}, fmt.Errorf("%s is not a Go program; give a Go package or an executable that is written on package rdd", arg)
	case err == nil && ext == ".go":
		return app{name: strings.TrimSuffix(base, ext), dir: filepath.Dir(abs), target: abs}, nil
	case err == nil:
		return app{name: strings.TrimSuffix(base, ".exe"), executable: abs}, nil
	case arg == "" || ext == ".go" || filepath.IsAbs(arg) || strings.HasPrefix(arg, "."):
		return app{}, err
	}
	if found, err := exec.LookPath(arg); err == nil {
		return app{name: arg, executable: found}, nil
	}
	dir, err := os.Getwd()
	return app{name: path.Base(arg), dir: dir, target: arg}, err
}

// binary returns the app's executable, building it for a GOOS/GOARCH if need be. One that will run on
// other machines is portable: it does without their C libraries, unless the user sets CGO_ENABLED.
func (a app) binary(ctx context.Context, platform string, portable bool, stderr io.Writer) (string, error) {
	if a.executable != "" {
		return a.executable, nil
	}
	toolchain, err := source.FindToolchain(ctx, a.dir)
	if err != nil {
		return "", err
	}
	if toolchain.Warning != "" {
		fmt.Fprintln(stderr, "hibana:", printable.Text(toolchain.Warning))
	}
	goos, goarch, _ := strings.Cut(platform, "/")
	env := []string{"GOOS=" + goos, "GOARCH=" + goarch}
	if portable && os.Getenv("CGO_ENABLED") == "" {
		env = append(env, "CGO_ENABLED=0")
	}
	folder, err := source.LockBuildFolder(ctx, a.dir, a.target, strings.Join(env, " "))
	if err != nil {
		return "", err
	}
	defer folder.Unlock()

	binary := filepath.Join(folder.Path, a.name)
	if goos == "windows" {
		binary += ".exe"
	}
	dir, err := a.moduleDir(ctx, toolchain, folder.Path)
	if err != nil {
		return "", err
	}
	build := toolchain.Command(ctx, dir, "build", "-o", binary, "--", a.target)
	build.Env = append(build.Env, env...)
	build.Stderr = stderr
	defer time.AfterFunc(slowBuild, func() { fmt.Fprintf(stderr, "hibana: building %s for %s\n", printable.Line(a.name), platform) }).Stop()
	if err := build.Run(); err != nil {
		if a.target != "." && !filepath.IsAbs(a.target) {
			return "", fmt.Errorf("%s is no file, folder or command, and does not build as a package: %w", a.target, err)
		}
		return "", fmt.Errorf("building %s: %w", a.name, err)
	}
	if _, err := platformOf(binary); err != nil { // go build writes an archive for any other package
		return "", errors.Join(fmt.Errorf("%s is not a main package", a.name), os.Remove(binary))
	}
	warnOfMistakes(ctx, build, a.target, binary, stderr)
	return binary, nil
}

// moduleDir returns the folder to build in. A Go file that is in no module gets one, in the given
// folder, with the library that this command carries.
func (a app) moduleDir(ctx context.Context, toolchain source.Toolchain, folder string) (string, error) {
	if !filepath.IsAbs(a.target) {
		return a.dir, nil
	}
	goMod, _ := toolchain.Command(ctx, a.dir, "env", "GOMOD").Output() // if this fails, so does the build, and says why
	if strings.TrimSpace(string(goMod)) != os.DevNull {
		return a.dir, nil
	}
	library, err := source.Cached()
	if err != nil {
		return "", err
	}
	return folder, source.WriteModule(folder, "job", library)
}

// platformOf returns the GOOS/GOARCH of a Go executable.
func platformOf(binary string) (string, error) {
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return "", err
	}
	built := map[string]string{}
	for _, setting := range info.Settings {
		built[setting.Key] = setting.Value
	}
	return built["GOOS"] + "/" + built["GOARCH"], nil
}
