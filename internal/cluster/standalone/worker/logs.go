package worker

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/process"
	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/sys/logfile"
)

// openOutput returns the file that a child is to write one of its streams to, and what to call once it has
// ended. A driver's output may be its job's result, so only an executor's is rotated.
func (w *worker) openOutput(c *child, path string) (output *os.File, finish func(), _ error) {
	if c.GetDriver() != nil {
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		return f, func() { f.Close() }, err
	}
	settings, err := conf.Parse(w.config.LogSettings.Given(), c.GetExecutor().GetLogSettings())
	if err != nil { // the application is of a later release, which is no reason not to run it
		w.log.Warn("ignoring an application's log settings", "process", c.Id.Path(), "err", err)
		settings = w.config.LogSettings
	}
	log, err := logfile.Open(path, logfile.PolicyOf(settings))
	if err != nil {
		return nil, nil, err
	}
	pipe, err := process.NewOutput(log)
	if err != nil {
		return nil, nil, errors.Join(err, log.Close())
	}
	return pipe.File, func() {
		if err := errors.Join(pipe.Close(), log.Close()); err != nil {
			w.log.Warn("some of a process's output is lost", "process", c.Id.Path(), "err", err)
		}
	}, nil
}

func (w *worker) getLog(response http.ResponseWriter, r *http.Request) {
	folder, err := w.folder(r.PathValue("owner"), r.PathValue("name"))
	stream := r.PathValue("stream")
	if err != nil || !slices.Contains(wire.Streams[:], stream) {
		http.NotFound(response, r)
		return
	}
	offset, _ := strconv.ParseInt(r.FormValue("offset"), 10, 64) // from the start, if there is none
	log, err := logfile.Read(filepath.Join(folder, stream), offset)
	if err != nil {
		http.Error(response, err.Error(), http.StatusGone)
		return
	}
	defer log.Close()
	response.Header().Set(wire.LogOffsetHeader, strconv.FormatInt(log.Offset, 10))
	if _, err := io.Copy(response, log); err != nil {
		panic(http.ErrAbortHandler) // or the client would take the part for the whole
	}
}

// lastWords returns what in a failed process's output most likely says why: the cause of a crash, or else
// the last line.
func lastWords(path string) string {
	log, err := logfile.Read(path, -(8 << 20)) // enough for the stacks of a few thousand goroutines
	if err != nil {
		return ""
	}
	defer log.Close()
	var crash cluster.CrashFinder
	tail, _ := io.ReadAll(io.TeeReader(log, &crash)) // a part is better than nothing
	text := strings.TrimSpace(string(tail))
	return cmp.Or(crash.Cause(), text[strings.LastIndexByte(text, '\n')+1:])
}
