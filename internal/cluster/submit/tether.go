package submit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/sys/printable"
)

const (
	// submitPatience is how long a submission that is under way may go on after an interruption.
	submitPatience = 10 * time.Second
	// killPatience is how long the cluster has to stop a driver.
	killPatience = time.Minute
	killRetry    = time.Second
)

// runTethered submits a driver and follows it. If it is interrupted, or cannot pass the output on, it stops the driver.
func runTethered(ctx context.Context, submitter cluster.Submitter, s cluster.Submission, job Job) (int, error) {
	// While they are caught, a hang-up, a repeated SIGTERM and a closed output cannot end this process before
	// the driver. A second Ctrl-C still can.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	defer signal.Stop(brokenPipes)

	// The cluster may accept a submission whose request is cancelled, and then nobody would have its id.
	submitting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(submitPatience, cancel) })()
	id, err := submitter.Submit(submitting, s)
	if err != nil {
		return 0, err
	}
	name := printable.Line(id)
	fmt.Fprintln(job.Stderr, "hibana: submitted", name)

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	status, err := submitter.Follow(ctx, id, watchedWriter{job.Stdout, fail}, watchedWriter{job.Stderr, fail})
	if err == nil || ctx.Err() == nil {
		return status, err
	}
	fmt.Fprintln(job.Stderr, "hibana: stopping", name)
	if failure := killAndWait(context.WithoutCancel(ctx), submitter, id); failure != nil {
		fmt.Fprintf(job.Stderr, "hibana: %s may still be running (%s); to stop it: hibana submit --master %s --kill %[1]s\n",
			name, printable.Line(failure.Error()), conf.Master.Get(s.Settings))
	} else {
		fmt.Fprintln(job.Stderr, "hibana: stopped", name)
	}
	return 0, context.Cause(ctx)
}

// watchedWriter reports the failure of a write.
type watchedWriter struct {
	to     io.Writer
	failed func(error)
}

func (w watchedWriter) Write(p []byte) (int, error) {
	n, err := w.to.Write(p)
	if err != nil {
		w.failed(err)
	}
	return n, err
}

// killAndWait returns once the driver has ended, so that a scheduler's next try does not run beside it.
func killAndWait(ctx context.Context, submitter cluster.Submitter, id string) error {
	ctx, cancel := context.WithTimeout(ctx, killPatience)
	defer cancel()
	for {
		err := submitter.Kill(ctx, id)
		if errors.Is(err, cluster.ErrEnded) {
			return nil
		}
		if err == nil {
			_, _ = submitter.Follow(ctx, id, io.Discard, io.Discard) // its error only says that the driver was killed
			return ctx.Err()
		}
		select { // the cluster's master may be restarting
		case <-time.After(killRetry):
		case <-ctx.Done():
			return err
		}
	}
}
