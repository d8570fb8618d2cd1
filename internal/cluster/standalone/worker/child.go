package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/process"
	"github.com/hibana-go/hibana/internal/cluster/standalone"
	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/rpc"
	"github.com/hibana-go/hibana/internal/task"
)

// How long a process has to exit by itself when it is told to.
const (
	executorGrace = 2 * time.Second
	driverGrace   = 15 * time.Second
)

var (
	errStopped = errors.New("stopped by the master")
	errLeaving = errors.New("its worker shut down")
)

// child is an executor or a driver.
type child struct {
	*wire.Start
	stop context.CancelCauseFunc
	// These are guarded by the worker's lock. executor is the process, once it has started, if it is not a driver.
	executor *process.Process
	exit     *wire.Exit
}

func (c *child) program() *wire.Program {
	return cmp.Or(c.GetExecutor().GetProgram(), c.GetDriver().GetProgram())
}

// folder returns where a process's output and working folder are.
func (w *worker) folder(owner, name string) (string, error) {
	if !wire.ValidID(owner) || !wire.ValidID(name) {
		return "", fmt.Errorf("%q is not a process's id", owner+"/"+name)
	}
	return filepath.Join(w.apps, owner, name), nil
}

func (w *worker) start(order *wire.Start) {
	ctx, stop := context.WithCancelCause(context.Background())
	c := &child{Start: order, stop: stop}
	w.children[c.Id.Path()] = c
	w.running.Go(func() {
		defer stop(nil)
		exit, err := w.run(ctx, c)
		if err != nil {
			exit = &wire.Exit{Status: wire.NoStatus, Reason: fmt.Sprintf("%s could not start it: %v", w.info.Id, err)}
		}
		// A driver that is told to stop may exit with 0, but has not done its work.
		if ctx.Err() != nil {
			exit = &wire.Exit{Status: wire.NoStatus, Reason: context.Cause(ctx).Error(), Blameless: true}
		}
		w.mu.Lock()
		if w.leaving && !exit.Blameless && c.executor != nil {
			exit = &wire.Exit{Status: exit.Status, Reason: errLeaving.Error(), Blameless: true}
		}
		w.mu.Unlock()
		exit.Reason = wire.Text(exit.Reason)
		w.log.Info("process ended", "process", c.Id.Path(), "reason", exit.Reason)
		w.touch(c)
		w.mu.Lock()
		c.exit = exit
		w.mu.Unlock()
		w.changed.Notify()
	})
}

func (w *worker) run(ctx context.Context, c *child) (*wire.Exit, error) {
	folder, err := w.folder(c.Id.GetOwner(), c.Id.GetName())
	if err != nil {
		return nil, err
	}
	private, err := os.MkdirTemp(w.scratch.Path(), "") // gone with the process, unlike its folder
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(private)
	spec, err := w.prepare(ctx, c, folder, private)
	if err != nil {
		return nil, err
	}
	status, reason, err := w.supervise(ctx, c, spec, folder)
	if err != nil {
		return nil, err
	}
	exit := &wire.Exit{Status: int32(status), Reason: reason}
	if status == 0 || status > 128 { // the output says nothing of a signal
		return exit, nil
	}
	if words := lastWords(filepath.Join(folder, "stderr")); c.GetDriver() != nil {
		exit.LastWords = wire.Text(words)
	} else if words != "" {
		exit.Reason += ": " + words // its driver does not see its output
	}
	return exit, nil
}

// supervise runs a child's process until it exits or ctx ends. When it returns, all of the output is in folder.
func (w *worker) supervise(ctx context.Context, c *child, spec process.Spec, folder string) (status int, reason string, err error) {
	for i, output := range []**os.File{&spec.Stdout, &spec.Stderr} {
		var finish func()
		if *output, finish, err = w.openOutput(c, filepath.Join(folder, wire.Streams[i])); err != nil {
			return 0, "", err
		}
		defer finish()
	}
	p, err := process.Start(spec)
	if err != nil {
		return 0, "", err
	}
	w.log.Info("process started", "process", c.Id.Path(), "pid", p.PID(), "has", c.Resources.Describe())
	if c.GetExecutor() != nil {
		w.mu.Lock()
		c.executor = p
		w.mu.Unlock()
	}
	defer context.AfterFunc(ctx, func() {
		if c.GetDriver() != nil {
			p.Terminate(driverGrace)
		} else {
			p.Stop(executorGrace)
		}
	})()

	status, reason = p.Wait()
	return status, reason, nil
}

func (w *worker) prepare(ctx context.Context, c *child, folder, private string) (process.Spec, error) {
	program := c.program()
	if err := wire.CheckFileName(program.GetName()); err != nil {
		return process.Spec{}, err
	}
	temp, bin := filepath.Join(private, "tmp"), filepath.Join(private, "bin")
	spec := process.Spec{Path: filepath.Join(bin, program.Name), Dir: filepath.Join(folder, "work"), NoInput: c.GetDriver() != nil}
	if err := errors.Join(os.MkdirAll(spec.Dir, 0o700), os.Mkdir(temp, 0o700), os.Mkdir(bin, 0o700)); err != nil {
		return spec, err
	}
	binary, err := w.fetch(ctx, program.Blob)
	if err != nil {
		return spec, err
	}
	if err := os.Link(binary, spec.Path); err != nil { // so that the process has the program's name
		return spec, err
	}

	var env []string
	if c.GetDriver() != nil {
		env, err = w.prepareDriver(ctx, c, spec.Dir)
	} else {
		env, err = w.prepareExecutor(c, private)
	}
	spec.Args = append([]string{spec.Path}, wire.Strings(program.Args)...)
	spec.Env = slices.Concat(cluster.InheritedEnv(), []string{"TMPDIR=" + temp, "PWD=" + spec.Dir}, wire.Strings(program.Env), env)
	return spec, err
}

func (w *worker) prepareExecutor(c *child, private string) (env []string, err error) {
	app := c.GetExecutor()
	launch := cluster.Launch{
		ID: task.ExecutorID(c.Id.Name), Driver: app.Driver, Host: w.info.Host, Cores: int(c.Resources.GetCores()),
		KeyFile: filepath.Join(private, "key"), Scratch: filepath.Join(private, "scratch"), Lifeline: true,
	}
	return []string{cluster.LaunchEnv + "=" + launch.Encode()}, errors.Join(rpc.Key(app.Key).WriteFile(launch.KeyFile), os.Mkdir(launch.Scratch, 0o700))
}

func (w *worker) prepareDriver(ctx context.Context, c *child, dir string) (env []string, err error) {
	driver := c.GetDriver()
	for name, hash := range driver.Files {
		if err := w.stage(ctx, hash, dir, name); err != nil {
			return nil, err
		}
	}
	settings := map[string]string{conf.DriverHost.Name: w.info.Host, conf.UIHost.Name: w.info.Host}
	maps.Copy(settings, driver.Settings)
	// What the submitting machine calls the master, and where it keeps the secret, may not hold here.
	settings[conf.Master.Name] = "hibana://" + strings.Join(w.config.Master.Addresses, ",")
	settings[conf.SecretFile.Name] = w.client.SecretFile
	encoded, err := json.Marshal(settings)
	return []string{
		conf.SettingsEnv + "=" + string(encoded),
		standalone.SubmissionEnv + "=" + c.Id.Owner,
		fmt.Sprint("GOMEMLIMIT=", c.Resources.GetMemory()),
	}, err
}
