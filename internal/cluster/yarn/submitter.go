package yarn

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/yarn/wire"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop/yarnrpc"
)

type submitter struct{ *client }

// NewSubmitter does no I/O beyond reading Hadoop's configuration.
func NewSubmitter(settings conf.Values, log *slog.Logger) (cluster.Submitter, error) {
	c, err := newClient(settings, log)
	if err != nil {
		return nil, err
	}
	return submitter{c}, nil
}

// Platform guesses, because YARN does not say what its nodes are.
func (s submitter) Platform(context.Context) (string, error) {
	guess := "linux/amd64"
	if runtime.GOOS == "linux" {
		guess = "linux/" + runtime.GOARCH
	}
	return cmp.Or(conf.YARNPlatform.Get(s.settings), guess), nil
}

func (s submitter) Submit(ctx context.Context, sub cluster.Submission) (string, error) {
	program, err := os.ReadFile(sub.Binary)
	if err != nil {
		return "", err
	}
	if !bytes.Contains(program, []byte(roleEnv)) {
		return "", errors.New("the program does not import package rdd, so it cannot act as its own ApplicationMaster")
	}
	s.settings = sub.Settings
	name := conf.AppName.Get(s.settings)
	names := slices.Sorted(maps.Keys(sub.Files))
	app := application{
		name: name, files: map[string]string{programFile: sub.Binary},
		plan:  &wire.Plan{Driver: &wire.Driver{Args: toBytes(append([]string{name}, sub.Args...)), Files: toBytes(names)}},
		first: s.driver(), executor: s.executor(conf.ExecutorMemory.Get(s.settings), conf.ExecutorCores.Get(s.settings)),
	}
	for i, name := range names {
		app.files[userFile(i)] = sub.Files[name]
	}
	id, err := s.submit(ctx, app)
	return id.String(), err
}

func (s submitter) Follow(ctx context.Context, name string, stdout, stderr io.Writer) (int, error) {
	id, err := yarnrpc.ParseApplicationID(name)
	if err != nil {
		return 0, err
	}
	for attempt, seen := int32(0), false; ; {
		report, err := s.awaitAttempt(ctx, id, attempt)
		if err != nil {
			return 0, err
		}
		if report.YarnApplicationState.Ended() {
			if !seen && report.YarnApplicationState == yarnrpc.Finished {
				fmt.Fprintf(stderr, "hibana: %s has ended; for its output, run: yarn logs -applicationId %[1]s\n", id)
			}
			s.tidy(ctx, report)
			return driverRole.outcome(report)
		}
		if seen {
			fmt.Fprintln(stderr, "hibana: the driver's container was lost, and YARN has started the driver again")
		}
		attempt, seen = report.CurrentApplicationAttemptID.AttemptID, true
		if err := s.copyOutput(ctx, report, stdout, stderr); err != nil {
			return 0, err
		}
	}
}

// copyOutput returns when the driver or its attempt has ended.
func (s submitter) copyOutput(ctx context.Context, report yarnrpc.ApplicationReport, stdout, stderr io.Writer) error {
	id, plan := report.ApplicationID, new(wire.Plan)
	folder, err := s.stagingOf(ctx, id)
	if err == nil {
		err = folder.getMessage(ctx, planFile, plan)
	}
	if errors.Is(err, fs.ErrNotExist) && conf.StagingDir.Get(s.settings) != "" { // the first release left out the user's name
		err = staging{s.root.fs, path.Join(s.root.dir, "../..", stagingRoot)}.of(id).getMessage(ctx, planFile, plan)
	}
	if errors.Is(err, fs.ErrNotExist) && s.attemptEnds(ctx, report) {
		return nil
	} else if err != nil {
		return fmt.Errorf("only the user who submitted %s can follow it, with the same %s: %w", id, conf.StagingDir.Name, err)
	}
	if plan.Driver == nil {
		return fmt.Errorf("%s runs in client mode, so its output is where it was started", id)
	}
	appMaster, transport, err := dialAppMaster(plan.Key, addressOf(report))
	if err != nil {
		return err
	}
	defer transport.Close()

	for have, warned := new(wire.OutputRequest), false; ; warned = true {
		stream, err := appMaster.Output(ctx, have)
		if err == nil {
			for stream.Receive() {
				chunk := stream.Msg()
				have.Stdout, have.Stderr = have.Stdout+int64(len(chunk.Stdout)), have.Stderr+int64(len(chunk.Stderr))
				if _, err := stdout.Write(chunk.Stdout); err != nil {
					stream.Close()
					return err
				}
				_, _ = stderr.Write(chunk.Stderr) // there is nowhere to report that
			}
			err = stream.Err()
			stream.Close()
		}
		if err == nil || ctx.Err() != nil || s.attemptEnds(ctx, report) {
			return context.Cause(ctx)
		}
		if !warned {
			s.log.Warn("cannot get the driver's output from the ApplicationMaster; still trying", "address", addressOf(report), "error", err)
		}
	}
}

// attemptEnds gives the ResourceManager a few seconds to hear of an ApplicationMaster's end.
func (s submitter) attemptEnds(ctx context.Context, report yarnrpc.ApplicationReport) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_, err := s.rm.Await(ctx, report.ApplicationID, func(now yarnrpc.ApplicationReport) bool {
		return now.CurrentApplicationAttemptID != report.CurrentApplicationAttemptID
	})
	return err == nil
}

// tidy removes the staging folder of an ended application, which one that was killed or crashed cannot.
func (s submitter) tidy(ctx context.Context, report yarnrpc.ApplicationReport) {
	if report.User == s.config.User {
		s.removeStaging(ctx, report.ApplicationID)
	}
}

func (s submitter) report(ctx context.Context, name string) (yarnrpc.ApplicationReport, error) {
	id, err := yarnrpc.ParseApplicationID(name)
	if err != nil {
		return yarnrpc.ApplicationReport{}, err
	}
	return s.rm.Report(ctx, id)
}

func (s submitter) Status(ctx context.Context, name string) ([]cluster.Field, error) {
	r, err := s.report(ctx, name)
	if err != nil {
		return nil, err
	}
	var fields []cluster.Field
	add := func(label, value string) {
		if value != "" && value != "N/A" {
			fields = append(fields, cluster.Field{Label: label, Value: value})
		}
	}
	add("id", r.ApplicationID.String())
	add("name", r.Name)
	add("user", r.User)
	add("queue", r.Queue)
	add("tags", strings.Join(slices.Sorted(slices.Values(r.ApplicationTags)), ","))
	add("state", r.YarnApplicationState.String())
	add("attempt", strconv.Itoa(int(r.CurrentApplicationAttemptID.AttemptID)))
	add("started", time.UnixMilli(r.StartTime).Format(time.RFC3339))
	if r.YarnApplicationState.Ended() {
		add("ended", time.UnixMilli(r.FinishTime).Format(time.RFC3339))
		add("final status", r.FinalApplicationStatus.String())
	}
	add("tracking URL", r.TrackingURL)
	add("diagnostics", brief(r.Diagnostics))
	return fields, nil
}

func (s submitter) Kill(ctx context.Context, name string) error {
	report, err := s.report(ctx, name)
	if err != nil {
		return err
	}
	if err := s.rm.Kill(ctx, report.ApplicationID, ""); err != nil {
		return err
	}
	s.tidy(ctx, report)
	return nil
}
