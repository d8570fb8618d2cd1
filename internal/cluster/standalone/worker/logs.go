package worker

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
)

func (w *worker) getLog(response http.ResponseWriter, r *http.Request) {
	folder, err := w.folder(r.PathValue("owner"), r.PathValue("name"))
	stream := r.PathValue("stream")
	if err != nil || !slices.Contains(wire.Streams[:], stream) {
		http.NotFound(response, r)
		return
	}
	offset, _ := strconv.ParseInt(r.FormValue("offset"), 10, 64) // from the start, if there is none
	log, err := openLog(filepath.Join(folder, stream), offset)
	if err != nil {
		http.Error(response, err.Error(), http.StatusGone)
		return
	}
	defer log.Close()
	if _, err := io.Copy(response, log); err != nil {
		panic(http.ErrAbortHandler) // or the client would take the part for the whole
	}
}

// logSection is what a log holds when it is opened, however fast it grows.
type logSection struct {
	*io.SectionReader
	io.Closer
}

// openLog counts a negative offset from the end.
func openLog(path string, offset int64) (io.ReadCloser, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	if offset < 0 {
		offset += size
	}
	offset = min(max(offset, 0), size)
	return logSection{io.NewSectionReader(f, offset, size-offset), f}, nil
}

// lastWords returns ": " and the line of a failed process's output that most likely says why: that which
// starts Go's report of a crash, or else the last.
func lastWords(path string) string {
	log, err := openLog(path, -(1 << 20))
	if err != nil {
		return ""
	}
	defer log.Close()
	tail, _ := io.ReadAll(log) // a part is better than nothing
	lines := strings.Split(strings.TrimSpace(string(tail)), "\n")
	why := lines[len(lines)-1]
	for _, line := range lines {
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			why = line
		}
	}
	if why == "" {
		return ""
	}
	return ": " + why
}
