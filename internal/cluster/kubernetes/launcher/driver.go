package launcher

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/hibana-go/hibana/internal/conf"
)

const (
	// receivedFile appears once the driver's files are all there.
	receivedFile = HomeDir + "/received"
	// uploadPatience is how long a driver's pod waits for a submitter that may have gone.
	uploadPatience = 30 * time.Minute
	// helperPatience is how long the helper of a driver that has crashed gets to delete the executors.
	helperPatience = 10 * time.Second
)

// Receipt is what the command prints when [Receive] has succeeded.
const Receipt = "received"

// Receive stores a driver's files. The submitter runs it in the pod, beside [RunDriver], and may do so more than once.
func Receive(packed io.Reader) error {
	plan, err := readPlan()
	if err != nil || received() {
		return err
	}
	if err := unpack(HomeDir, plan.Files, packed); err != nil {
		return err
	}
	return os.WriteFile(receivedFile, nil, 0o600)
}

func received() bool {
	_, err := os.Stat(receivedFile)
	return err == nil
}

// RunDriver runs the program once it has arrived, and returns its exit status. The end of ctx sends it SIGTERM.
func RunDriver(ctx context.Context, log io.Writer) (status int, _ error) {
	plan, err := readPlan()
	if err != nil {
		return 0, err
	}
	for deadline := time.Now().Add(uploadPatience); len(plan.Files) > 0 && !received(); time.Sleep(50 * time.Millisecond) {
		if ctx.Err() != nil {
			return 0, context.Cause(ctx)
		} else if time.Now().After(deadline) {
			return 0, fmt.Errorf("the program did not arrive within %v; hibana submit must keep running until it has sent it", uploadPatience)
		}
	}
	cmd, err := plan.driverCommand()
	if err != nil {
		return 0, err
	}
	stdout, stderr := merge(log)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, stderr, helperPatience
	if err := cmd.Start(); err != nil {
		return 0, explainStart(cmd.Path, err)
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })() // it fails only if the driver has exited

	_ = cmd.Wait() // ProcessState says it all
	status = cmd.ProcessState.ExitCode()
	if s, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && s.Signaled() {
		status = 128 + int(s.Signal())
	}
	_ = os.WriteFile(MessageFile, fmt.Appendf(nil, OutputSizeFormat, stdout.written), 0o600) // the status matters more
	return status, errors.Join(stdout.flush(), stderr.flush())
}

func (p Plan) driverCommand() (*exec.Cmd, error) {
	p.Settings[conf.KubeDriverPod.Name], p.Settings[conf.DriverHost.Name] = os.Getenv(PodNameEnv), os.Getenv(PodIPEnv)
	p.Settings[conf.LocalDir.Name] = strings.Join(p.Scratch, ",")
	if p.ExecutorTemplate != nil {
		path := filepath.Join(HomeDir, "executor.yaml")
		if err := os.WriteFile(path, p.ExecutorTemplate, 0o600); err != nil {
			return nil, err
		}
		p.Settings[conf.KubeExecutor.TemplateFile.Name] = path
	}
	settings, _ := json.Marshal(p.Settings) // strings cannot fail
	p.Env = append(p.Env, conf.SettingsEnv+"="+string(settings))

	program := p.ImagePath
	if program == "" {
		program = filepath.Join(HomeDir, p.Files[0].Name)
	}
	args, err := p.enter(program)
	return &exec.Cmd{Path: program, Args: args}, err
}
