package master

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/hibana-go/hibana/internal/cluster/standalone/blob"
	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
	"github.com/hibana-go/hibana/internal/rpc"
)

func (m *Master) getBlob(w http.ResponseWriter, r *http.Request) {
	path, err := m.blobs.Use(r.PathValue("hash"))
	if err != nil {
		http.Error(w, "the master does not have that file", http.StatusNotFound)
		return
	}
	http.ServeFile(w, r, path)
}

func (m *Master) putBlob(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength > blob.MaxSize {
		http.Error(w, blob.ErrTooLarge.Error(), http.StatusRequestEntityTooLarge)
	} else if err := m.blobs.Put(r.PathValue("hash"), r.Body); err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
	}
}

func (m *Master) expireBlobs() error {
	var inUse []string
	m.mu.Lock()
	for _, a := range m.applications {
		inUse = append(inUse, a.spec.GetProgram().GetBlob())
	}
	for _, s := range m.submissions {
		inUse = slices.AppendSeq(append(inUse, s.Submission.GetProgram().GetBlob()), maps.Values(s.Submission.GetFiles()))
	}
	m.mu.Unlock()
	for _, hash := range inUse {
		_, _ = m.blobs.Use(hash) // what has ended has none
	}
	return m.blobs.Expire(m.config.Retain)
}

func (m *Master) getLog(w http.ResponseWriter, r *http.Request) {
	offset, _ := strconv.ParseInt(r.FormValue("offset"), 10, 64) // from the start, if there is none
	log, err := m.askForLog(r.Context(), r.PathValue("owner"), r.PathValue("name"), r.PathValue("stream"), offset)
	if refusal, ok := errors.AsType[*rpc.StatusError](err); ok {
		http.Error(w, refusal.Message, refusal.Code)
		return
	} else if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer log.Body.Close()
	w.Header()[wire.LogOffsetHeader] = log.Header[wire.LogOffsetHeader]
	if _, err := io.Copy(w, log.Body); err != nil {
		panic(http.ErrAbortHandler) // or the client would take the part for the whole
	}
}

// Log returns the stdout or stderr of an application's executor, or of a submission's attempt, from its
// worker. A negative offset counts from the end.
func (m *Master) Log(ctx context.Context, owner, name, stream string, offset int64) (io.ReadCloser, error) {
	response, err := m.askForLog(ctx, owner, name, stream, offset)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

func (m *Master) askForLog(ctx context.Context, owner, name, stream string, offset int64) (*http.Response, error) {
	address, err := m.logServer(owner, name)
	if err != nil {
		return nil, err
	}
	return m.client.Bulk(ctx, http.MethodGet, address, wire.LogPath(owner, name, stream, offset), nil)
}

func (m *Master) logServer(owner, name string) (address string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var id string
	status := m.status(owner)
	for _, e := range status.GetExecutors() {
		if e.Id == name {
			id = e.Worker
		}
	}
	for _, a := range status.GetAttempts() {
		if strconv.Itoa(int(a.Number)) == name {
			id = a.Worker
		}
	}
	switch w := m.worker(id); {
	case w == nil || w.lost():
		return "", &rpc.StatusError{Code: http.StatusGone, Message: fmt.Sprintf("the worker of %s/%s is gone", owner, name)}
	case w.expected:
		return "", &rpc.StatusError{Code: http.StatusServiceUnavailable, Message: id + " has not returned yet"}
	default:
		return w.Address, nil
	}
}
