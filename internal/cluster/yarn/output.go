package yarn

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"connectrpc.com/connect"

	"github.com/hibana-go/hibana/internal/cluster/yarn/wire"
	"github.com/hibana-go/hibana/internal/hadoop/ipc"
)

const (
	outputPoll  = 50 * time.Millisecond
	outputChunk = 256 << 10
	// followerWait is how long after its start an ApplicationMaster can expect `hibana submit` to have found it.
	followerWait = 10 * time.Second
	// stalledFollower is how long a follower may read nothing before the application ends without it.
	stalledFollower = time.Minute
)

// output is the driver's stdout and stderr: files among the container's logs, where `yarn logs` finds them.
type output struct {
	stdout, stderr string
	started        time.Time
	ended          atomic.Bool
	followers      atomic.Int32
	progress       atomic.Int64 // when a follower last came or got something, in Unix milliseconds
}

func newOutput(logs string) *output {
	return &output{stdout: filepath.Join(logs, "stdout"), stderr: filepath.Join(logs, "stderr"), started: time.Now()}
}

func (o *output) create() (stdout, stderr *os.File, err error) {
	if stdout, err = os.Create(o.stdout); err == nil {
		stderr, err = os.Create(o.stderr)
	}
	return stdout, stderr, err
}

// drain is called once the driver has exited, and returns when its followers have all that it wrote.
func (o *output) drain(ctx context.Context) {
	o.ended.Store(true)
	ended := time.Now()
	for {
		progress := o.progress.Load()
		awaited := progress == 0 && time.Since(o.started) < followerWait
		reading := o.followers.Load() > 0 && min(time.Since(ended), time.Since(time.UnixMilli(progress))) < stalledFollower
		if !awaited && !reading || ipc.Sleep(ctx, outputPoll) != nil {
			return
		}
	}
}

// Output implements [wire.AppMasterHandler].
func (am *appMaster) Output(ctx context.Context, have *wire.OutputRequest, stream *connect.ServerStream[wire.OutputChunk]) error {
	o := am.output
	o.followers.Add(1)
	defer o.followers.Add(-1)
	o.progress.Store(time.Now().UnixMilli())
	stdoutBuffer, stderrBuffer := make([]byte, outputChunk), make([]byte, outputChunk)
	for {
		ended := o.ended.Load()
		stdout, stdoutErr := readFrom(o.stdout, &have.Stdout, stdoutBuffer)
		stderr, stderrErr := readFrom(o.stderr, &have.Stderr, stderrBuffer)
		err := errors.Join(stdoutErr, stderrErr)
		switch {
		case err != nil:
		case len(stdout)+len(stderr) > 0:
			err = stream.Send(&wire.OutputChunk{Stdout: stdout, Stderr: stderr})
			o.progress.Store(time.Now().UnixMilli())
		case ended:
			return nil
		default:
			err = ipc.Sleep(ctx, outputPoll)
		}
		if err != nil {
			return err
		}
	}
}

// readFrom reads at an offset and moves it on. A file that is not there yet is empty.
func readFrom(name string, offset *int64, buffer []byte) ([]byte, error) {
	f, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	n, err := f.ReadAt(buffer, *offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	*offset += int64(n)
	return buffer[:n], err
}
