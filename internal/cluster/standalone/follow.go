package standalone

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"connectrpc.com/connect"

	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/rpc"
	"github.com/hibana-go/hibana/internal/sys/printable"
)

const (
	pollInterval = 100 * time.Millisecond
	// masterPatience is how long Follow waits for a master that is away.
	masterPatience = 5 * time.Minute
)

// Follow also takes APPLICATION/EXECUTOR or SUBMISSION/ATTEMPT as the id. It polls by offset, and so neither
// loses nor repeats output when the master restarts.
func (s *submitter) Follow(ctx context.Context, id string, stdout, stderr io.Writer) (int, error) {
	f := follower{submitter: s, outputs: [...]io.Writer{stdout, stderr}, copied: map[string]*progress{}}
	f.owner, f.only, _ = strings.Cut(wire.Text(id), "/")
	for {
		status, err := f.status(ctx)
		if err != nil {
			return 0, err
		}
		runs, err := f.runs(status)
		if err != nil {
			return 0, err
		}
		complete, err := f.copyRuns(ctx, runs)
		if err != nil {
			return 0, err
		}
		switch {
		case complete && f.only != "":
			return 0, nil
		case complete && status.State.Ended():
			return outcome(status)
		case status.State == wire.State_STATE_WAITING && status.Reason != f.told && f.only == "":
			f.told = status.Reason
			f.note("%s waits: %s", f.owner, status.Reason)
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

func outcome(status *wire.Status) (int, error) {
	if status.State == wire.State_STATE_KILLED || len(status.Attempts) == 0 {
		return 0, fmt.Errorf("%s was killed", status.Id)
	}
	exit := status.Attempts[len(status.Attempts)-1].Exit
	if exit.GetStatus() == wire.NoStatus {
		return 0, fmt.Errorf("%s failed: %s", status.Id, exit.GetReason())
	}
	return int(exit.GetStatus()), nil
}

type follower struct {
	*submitter
	owner   string
	only    string // the run to follow, or empty for every attempt
	outputs [len(wire.Streams)]io.Writer
	copied  map[string]*progress // by run
	told    string
}

// run is an attempt of a driver, or an executor.
type run struct {
	name string
	exit *wire.Exit
}

type progress struct {
	offsets  [len(wire.Streams)]int64
	complete bool
}

func (f *follower) note(format string, args ...any) {
	fmt.Fprintln(f.outputs[1], "hibana:", printable.Line(fmt.Sprintf(format, args...)))
}

func (f *follower) status(ctx context.Context) (*wire.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, masterPatience)
	defer cancel()
	for {
		response, err := f.conn.Status(ctx, &wire.StatusRequest{Id: f.owner})
		if err == nil || connect.IsWireError(err) || ctx.Err() != nil {
			return response.GetStatus(), plain(err)
		}
		f.note("lost the master; waiting for its return")
		conn, err := f.client.Redial(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s may still be running, but %w", f.owner, err)
		}
		f.conn = conn
	}
}

func (f *follower) runs(status *wire.Status) (runs []run, _ error) {
	for _, attempt := range status.Attempts {
		runs = append(runs, run{strconv.Itoa(int(attempt.Number)), attempt.Exit})
	}
	if f.only == "" && strings.HasPrefix(f.owner, wire.SubmissionPrefix) {
		return runs, nil
	}
	for _, e := range status.Executors {
		runs = append(runs, run{e.Id, e.Exit})
	}
	if runs = slices.DeleteFunc(runs, func(r run) bool { return r.name != f.only }); len(runs) == 0 {
		return nil, fmt.Errorf("give SUBMISSION, SUBMISSION/ATTEMPT or APPLICATION/EXECUTOR; --status %s lists what there is", f.owner)
	}
	return runs, nil
}

// copyRuns copies what is new, in order, and reports whether every run has ended and is copied whole.
func (f *follower) copyRuns(ctx context.Context, runs []run) (complete bool, err error) {
	for _, r := range runs {
		p := f.copied[r.name]
		if p == nil {
			p = new(progress)
			f.copied[r.name] = p
		}
		if p.complete {
			continue
		}
		err := f.copyRun(ctx, r.name, p)
		refusal, _ := errors.AsType[*rpc.StatusError](err)
		switch {
		case errors.Is(err, errOutput):
			return false, err
		case r.exit != nil && refusal != nil && refusal.Code == http.StatusGone:
			f.note("some output may be missing: %s", refusal.Message)
		case r.exit == nil || err != nil: // the next poll goes on from here
			return false, nil
		}
		p.complete = true
		if r.exit.Status > 128 { // a signal, of which the output says nothing
			f.note("%s/%s: %s", f.owner, r.name, r.exit.Reason)
		}
	}
	return true, nil
}

var errOutput = errors.New("writing the output")

func (f *follower) copyRun(ctx context.Context, name string, p *progress) error {
	for i, stream := range wire.Streams {
		log, err := f.conn.rpc.Bulk(ctx, http.MethodGet, f.conn.Address, wire.LogPath(f.owner, name, stream, p.offsets[i]), nil)
		if err != nil {
			return err
		}
		if start, _ := strconv.ParseInt(log.Header.Get(wire.LogOffsetHeader), 10, 64); start > p.offsets[i] {
			f.note("%d bytes of %s have been rotated away; see %s", start-p.offsets[i], stream, conf.LogRetainedFiles.Name)
			p.offsets[i] = start
		}
		n, err := io.Copy(markedWriter{f.outputs[i]}, log.Body)
		log.Body.Close()
		p.offsets[i] += n
		if err != nil {
			return err
		}
	}
	return nil
}

// markedWriter tells its errors from the reader's, which are worth another try.
type markedWriter struct{ w io.Writer }

func (m markedWriter) Write(p []byte) (int, error) {
	n, err := m.w.Write(p)
	if err != nil {
		err = fmt.Errorf("%w: %w", errOutput, err)
	}
	return n, err
}
