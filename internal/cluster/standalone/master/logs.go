package master

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
	"github.com/hibana-go/hibana/internal/rpc"
	"github.com/hibana-go/hibana/internal/ui/overview"
)

// logPatience is how long a worker may take to start sending a log, or to send more of it.
const logPatience = 5 * time.Second

func (m *Master) getLog(w http.ResponseWriter, r *http.Request) {
	offset, _ := strconv.ParseInt(r.FormValue("offset"), 10, 64) // from the start, if there is none
	log, err := m.Log(r.Context(), r.PathValue("owner"), r.PathValue("name"), r.PathValue("stream"), offset)
	if err != nil {
		http.Error(w, err.Error(), overview.StatusOf(err))
		return
	}
	defer log.Close()
	if log.Offset >= 0 {
		w.Header().Set(wire.LogOffsetHeader, strconv.FormatInt(log.Offset, 10))
	}
	if _, err := io.Copy(w, log); err != nil {
		panic(http.ErrAbortHandler) // or the client would take the part for the whole
	}
}

// Log returns the stdout or stderr of an application's executor, or of a submission's attempt, from its
// worker. A negative offset counts from the end.
func (m *Master) Log(ctx context.Context, owner, name, stream string, offset int64) (overview.Log, error) {
	address, err := m.logServer(owner, name)
	if err != nil {
		return overview.Log{}, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	watchdog := time.AfterFunc(logPatience, func() {
		cancel(logError(http.StatusGatewayTimeout, "the worker at %s has not answered for %s", address, logPatience))
	})
	defer watchdog.Stop()
	response, err := m.client.Bulk(ctx, http.MethodGet, address, wire.LogPath(owner, name, stream, offset), nil) //nolint:bodyclose // the log's reader closes it
	if err != nil {
		if refusal, ok := errors.AsType[*rpc.StatusError](err); ok {
			err = logError(refusal.Code, "%s", refusal.Message)
		}
		cancel(err)
		return overview.Log{}, context.Cause(ctx)
	}
	log := overview.Log{ReadCloser: watchedBody{response.Body, watchdog, cancel}}
	if log.Offset, err = strconv.ParseInt(response.Header.Get(wire.LogOffsetHeader), 10, 64); err != nil {
		log.Offset = offset // a worker of the first release, which rotates nothing
	}
	return log, nil
}

// watchedBody runs a watchdog only while a read waits for the worker, since the reader itself may be slow.
type watchedBody struct {
	body     io.ReadCloser
	watchdog *time.Timer
	cancel   context.CancelCauseFunc
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.watchdog.Reset(logPatience)
	defer b.watchdog.Stop()
	return b.body.Read(p)
}

func (b watchedBody) Close() error {
	defer b.cancel(nil)
	return b.body.Close()
}

func logError(status int, format string, args ...any) error {
	return &overview.LogError{Status: status, Message: fmt.Sprintf(format, args...)}
}

func (m *Master) logServer(owner, name string) (address string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	id, known := workerOf(m.status(owner), name)
	switch w := m.worker(id); {
	case !known:
		return "", logError(http.StatusGone, "the master knows no process %s/%s", owner, name)
	case w == nil || w.lost():
		return "", logError(http.StatusGone, "the worker of %s/%s is gone; the log is in its work folder, and can be read when it returns", owner, name)
	case w.expected:
		return "", logError(http.StatusServiceUnavailable, "%s has not returned yet", id)
	default:
		return w.Address, nil
	}
}

// workerOf returns the worker of an executor or an attempt. The status may be nil.
func workerOf(status *wire.Status, name string) (id string, known bool) {
	for _, e := range status.GetExecutors() {
		if e.Id == name {
			return e.Worker, true
		}
	}
	for _, a := range status.GetAttempts() {
		if strconv.Itoa(int(a.Number)) == name {
			return a.Worker, true
		}
	}
	return "", false
}
