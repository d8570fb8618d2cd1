// Package submit starts programs as spark-submit does: it gathers their settings, builds them, and
// runs their driver here or on a cluster.
package submit

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"runtime"
	"strconv"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/rpc"
)

const thisPlatform = runtime.GOOS + "/" + runtime.GOARCH

// Job is a program to start.
type Job struct {
	// App is a Go package, a Go file or an executable.
	App      string
	Args     []string
	Settings conf.Values
	// Detach, in cluster mode, prints the submission's id and returns without waiting for the driver.
	Detach bool
	// KillOnExit, in cluster mode, stops the driver if Run is interrupted or cannot write its output.
	KillOnExit bool
	// Summary asks a driver in client mode to end with a line about its work. One in cluster mode always does.
	Summary        bool
	Stdout, Stderr io.Writer
}

// Run returns the driver's exit status. In client mode on Unix, the driver takes over this process,
// and so its signals and terminal: Run then returns only an error.
func Run(ctx context.Context, job Job) (status int, err error) {
	master, err := cluster.ParseMaster(conf.Master.Get(job.Settings))
	if err != nil {
		return 0, err
	}
	app, err := findApp(job.App)
	if err != nil {
		return 0, err
	}
	settings := map[string]string{conf.UIEnabled.Name: "true"}
	maps.Copy(settings, job.Settings.Given())
	settings[conf.AppName.Name] = cmp.Or(settings[conf.AppName.Name], app.name)

	if conf.DeployMode.Get(job.Settings) == "cluster" {
		return runOnCluster(ctx, job, master, app, settings)
	}
	return runHere(ctx, job, master, app, settings)
}

func runHere(ctx context.Context, job Job, master cluster.Master, app app, settings map[string]string) (int, error) {
	if master.Kind != cluster.Local && master.Kind != cluster.LocalCluster && runtime.GOOS != "linux" {
		return 0, fmt.Errorf("a driver on %s cannot share its program with Linux executors; use --deploy-mode cluster", runtime.GOOS)
	}
	if _, err := gatherFiles(settings, false); err != nil {
		return 0, err
	}
	env := map[string]string{}
	if job.Summary {
		env[conf.SubmittedEnv] = "1"
	}
	if conf.DriverMemory.IsSet(job.Settings) {
		if master.Kind == cluster.Local { // the driver is the executor
			settings[conf.ExecutorMemory.Name] = settings[conf.DriverMemory.Name]
		} else {
			env["GOMEMLIMIT"] = strconv.FormatInt(conf.DriverMemory.Get(job.Settings), 10)
		}
	}
	encoded, err := encodeSettings(settings)
	if err != nil {
		return 0, err
	}
	env[conf.SettingsEnv] = encoded

	binary, err := app.binary(ctx, thisPlatform, leavesThisMachine(master, job.Settings), job.Stderr)
	if err != nil {
		return 0, err
	}
	for name, value := range env {
		if err := os.Setenv(name, value); err != nil {
			return 0, err
		}
	}
	status, err := become(binary, job.Args)
	if err != nil {
		return 0, explainStart(binary, err)
	}
	return status, nil
}

// leavesThisMachine reports whether a driver here may get executors elsewhere. It cannot if it listens on
// loopback, as it does by default for a master there.
func leavesThisMachine(master cluster.Master, settings conf.Values) bool {
	if master.Kind != cluster.Standalone {
		return master.Kind == cluster.YARN || master.Kind == cluster.Kubernetes
	}
	host, _ := rpc.HostToward(master.Addresses...) // the driver reports a master without a route
	return !net.ParseIP(host).IsLoopback() || conf.DriverHost.IsSet(settings) || conf.DriverBindAddress.IsSet(settings)
}

func explainStart(binary string, err error) error {
	platform, notGo := platformOf(binary)
	switch {
	case notGo != nil:
		return fmt.Errorf("running %s: %w; APP is a Go package, a Go file or an executable, and its arguments follow it", binary, err)
	case platform != thisPlatform:
		return fmt.Errorf("%s is built for %s and this machine is %s; use --deploy-mode cluster", binary, platform, thisPlatform)
	}
	return fmt.Errorf("running %s: %w", binary, err)
}
