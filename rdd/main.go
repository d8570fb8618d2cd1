package rdd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/sys/printable"
)

// Main is the body of a program's main function. In a process that was started as an executor, it
// serves as one. Otherwise it opens a Context from the environment, runs job, and closes the Context.
//
// SIGINT or SIGTERM cancels the job's context, and a second signal ends the process at once.
// On an error, Main prints it and exits with status 1.
func Main(job func(ctx context.Context, sc *Context) error) {
	ServeIfExecutor()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	err := Run(ctx, Config{}, func(ctx context.Context, sc *Context) error {
		err := job(ctx, sc)
		if ctx.Err() != nil { // the application counts as killed, whatever the job made of the signal
			sc.app.Driver.Abort(context.Cause(ctx))
		}
		return err
	})
	stop()
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %s\n", filepath.Base(os.Args[0]), printable.Text(err.Error()))
		os.Exit(1)
	}
}

// Run is [Main] for a program that reads its own flags and handles signals and errors itself.
// Unlike [New], it takes the process to be the application's: it holds the garbage collector to the
// memory limit, and tells the cluster whether the job failed.
func Run(ctx context.Context, cfg Config, job func(ctx context.Context, sc *Context) error) (err error) {
	sc, err := New(ctx, cfg)
	if err != nil {
		return err
	}
	if app := sc.app; app.Master.Kind == cluster.Local {
		memory.LimitProcess(app.Memory)
	} else if conf.DriverMemory.IsSet(app.Settings) {
		memory.LimitProcess(conf.DriverMemory.Get(app.Settings))
	}
	err = errors.New("the driver panicked")
	defer func() {
		if closing := sc.app.Close(err); closing != nil {
			err = errors.Join(err, closing)
		}
	}()
	return job(ctx, sc)
}
