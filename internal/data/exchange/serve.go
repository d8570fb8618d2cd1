package exchange

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"sync"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/sys/scratch"
)

// ServeShuffles adds the route of an executor's map output to mux.
func ServeShuffles(mux *http.ServeMux, store *shuffle.Store) {
	mux.HandleFunc("POST "+shufflePath, func(w http.ResponseWriter, r *http.Request) {
		request, err := readPageRequest(http.MaxBytesReader(w, r.Body, maxRequest))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		selection, err := store.Select(request.Shuffle, request.Fingerprint, request.Attempts)
		switch {
		case errors.Is(err, shuffle.ErrUnknownSelection):
			http.Error(w, err.Error(), http.StatusPreconditionRequired)
		case err != nil:
			http.Error(w, err.Error(), http.StatusGone)
		default:
			frames := selection.Read(request.Range)
			defer frames.Close()
			w.Header().Set("Content-Type", "application/octet-stream")
			request.answer(w, frames)
		}
	})
}

func readPageRequest(body io.Reader) (r pageRequest, _ error) {
	encoded, err := io.ReadAll(body)
	if err == nil {
		_, err = codec.For[pageRequest]().Decode(encoded, &r)
	}
	if from := r.Range.From; err == nil && (min(from.Reducer, from.Map, from.Serial) < 0 || !from.Before(r.Range.To) || r.Limit < 1 || r.Codec > frame.Zstd) {
		err = errors.New("the page's range, size or codec is not valid")
	}
	return r, err
}

var responseWriters = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 64<<10) }}

// answer sends a page of frames. It ignores a failure to write, since the reader notices a response that is cut short.
func (r pageRequest) answer(response io.Writer, frames shuffle.Cursor) {
	w := responseWriters.Get().(*bufio.Writer)
	w.Reset(response)
	defer func() {
		_ = w.Flush()
		w.Reset(nil)
		responseWriters.Put(w)
	}()
	compressor, at := frame.Compressor{Codec: r.Codec}, frames.At()
	for sent := int64(0); at != shuffle.End && sent < r.Limit; at = frames.At() {
		f, err := frames.Take()
		if err != nil {
			kind := lostEntry
			if scratch.IsShortage(err) {
				kind = shortageEntry
			}
			_ = writeEntry(w, kind, at, []byte(err.Error()))
			return
		}
		if f == nil {
			continue
		}
		if !f.IsCompressed() {
			f = compressor.Compress(f)
		}
		if writeEntry(w, frameEntry, at, f) != nil {
			return
		}
		sent += int64(len(f))
	}
	_ = writeEntry(w, endEntry, at, nil)
}
