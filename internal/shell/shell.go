package shell

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/submit"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/shell/build"
	"github.com/hibana-go/hibana/internal/sys/printable"
	"github.com/hibana-go/hibana/internal/sys/source"
)

const hostPackage = source.Module + "/internal/shell/host"

// Start returns only if the shell cannot start.
func Start(ctx context.Context, settings conf.Values) error {
	if err := checkPlatform(settings); err != nil {
		return err
	}
	tools, err := findTools(ctx)
	if err != nil {
		return err
	}
	var setup build.Setup
	if tools.Module, setup.Modules, err = prepareModule(ctx, tools); err != nil {
		return err
	}
	if setup.Host, err = buildHost(ctx, tools); err != nil {
		return fmt.Errorf("building the shell: %w", err)
	}
	given := map[string]string{conf.AppName.Name: "Hibana shell"}
	maps.Copy(given, settings.Given())
	if settings, err = conf.Parse(given); err != nil {
		return err
	}
	if err := setup.Offer(); err != nil {
		return err
	}
	_, err = submit.Run(ctx, submit.Job{App: setup.Host.Executable(), Settings: settings, Stdout: os.Stdout, Stderr: os.Stderr})
	return err
}

func checkPlatform(settings conf.Values) error {
	master, err := cluster.ParseMaster(conf.Master.Get(settings))
	switch {
	case err != nil:
		return err
	case runtime.GOOS != "linux" && runtime.GOOS != "darwin":
		return fmt.Errorf("the shell needs Go plugins, which it has on Linux and macOS but not on %s; on Windows, use WSL", runtime.GOOS)
	case runtime.GOOS != "linux" && master.Kind != cluster.Local:
		return fmt.Errorf("a shell on %s cannot send its code to executors; use a local master, or run it on Linux", runtime.GOOS)
	case conf.DeployMode.Get(settings) == "cluster":
		return fmt.Errorf("the shell's driver runs here, so %s cannot be cluster", conf.DeployMode.Name)
	}
	return nil
}

func findTools(ctx context.Context) (build.Tools, error) {
	tools := build.Tools{Shared: build.CanShare && os.Getenv("HIBANA_SHELL_PLUGINS") != "whole"}
	toolchain, err := source.FindToolchain(ctx, "")
	if err != nil {
		return tools, err
	}
	if toolchain.Warning != "" {
		fmt.Fprintln(os.Stderr, "hibana:", printable.Text(toolchain.Warning))
	}
	found, err := build.Output(toolchain.Command(ctx, "", "env", "-json", "GOROOT", "GOTOOLDIR", "CC"))
	if err != nil {
		return tools, err
	}
	if err := json.Unmarshal([]byte(found), &tools); err != nil {
		return tools, fmt.Errorf("reading go env: %w", err)
	}
	compiler, _, _ := strings.Cut(tools.CC, " ")
	if _, err := exec.LookPath(compiler); err != nil {
		how := `"apt install gcc libc6-dev" or "dnf install gcc"`
		if runtime.GOOS == "darwin" {
			how = `"xcode-select --install"`
		}
		return tools, fmt.Errorf("the shell needs a C compiler to link Go plugins; install one with %s, or name yours in CC (%w)", how, err)
	}
	return tools, nil
}
