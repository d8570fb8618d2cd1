// Package inspect takes profiles of a running process and keeps the end of its log.
package inspect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"runtime"
	"runtime/pprof"
	"strconv"
	"time"

	"github.com/hibana-go/hibana/internal/task"
)

// Kind is what to take from a process.
type Kind string

// The kinds. Profiles are in pprof's format, and the others are text.
const (
	CPU        Kind = "cpu"
	Heap       Kind = "heap"
	Goroutines Kind = "goroutines"
	Log        Kind = "log"
)

// Driver stands for the driver's process where an executor is asked for. In local mode it is the executor's id too.
const Driver task.ExecutorID = "driver"

const defaultSeconds, maxSeconds = 5, 60

// Request asks for one thing.
type Request struct {
	Kind Kind
	// Seconds is how long a CPU profile runs.
	Seconds int
}

// Reasons why a request gets no answer.
var (
	ErrBusy   = errors.New("another CPU profile of this process is being taken")
	ErrSilent = errors.New("no answer came")
)

// Func answers a request for any executor of an application. If it cannot read a log, it may return
// an earlier copy of the log together with the error.
type Func func(ctx context.Context, executor task.ExecutorID, r Request) ([]byte, error)

// Query returns r as a URL's query.
func (r Request) Query() string {
	return url.Values{"kind": {string(r.Kind)}, "seconds": {strconv.Itoa(max(r.Seconds, 1))}}.Encode()
}

// ParseRequest is the inverse of [Request.Query].
func ParseRequest(query url.Values) (Request, error) {
	r := Request{Kind(query.Get("kind")), defaultSeconds}
	if r.Kind != CPU && r.Kind != Heap && r.Kind != Goroutines && r.Kind != Log {
		return r, errors.New("kind must be cpu, heap, goroutines or log")
	}
	if query.Has("seconds") {
		var err error
		if r.Seconds, err = strconv.Atoi(query.Get("seconds")); err != nil || r.Seconds < 1 || r.Seconds > maxSeconds {
			return r, fmt.Errorf("seconds must be a whole number from 1 to %d", maxSeconds)
		}
	}
	return r, nil
}

// Process is this process. As an [http.Handler] it answers for an executor, and checks nobody, so it belongs
// behind authentication. The zero value is ready.
type Process struct{ logged Tail }

// Take answers a request.
func (p *Process) Take(ctx context.Context, r Request) ([]byte, error) {
	var out bytes.Buffer
	var err error
	switch r.Kind {
	case Log:
		return p.log(), nil
	case Goroutines:
		const likePanic = 2
		err = pprof.Lookup("goroutine").WriteTo(&out, likePanic)
	case Heap:
		runtime.GC() // the profile is as of the last collection
		err = pprof.WriteHeapProfile(&out)
	default:
		if err := pprof.StartCPUProfile(&out); err != nil {
			return nil, ErrBusy
		}
		select {
		case <-time.After(time.Duration(r.Seconds) * time.Second):
		case <-ctx.Done():
			err = ctx.Err()
		}
		pprof.StopCPUProfile()
	}
	return out.Bytes(), err
}

func (p *Process) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request, err := ParseRequest(r.URL.Query())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	taken, err := p.Take(r.Context(), request)
	if errors.Is(err, ErrBusy) {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	} else if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	if request.Kind == Log {
		taken = withStandardOutput(taken, "/proc/self/fd/1")
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	_, _ = w.Write(taken) // a caller that has gone needs no answer
}
