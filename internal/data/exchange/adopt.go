package exchange

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/task"
)

// ServeWholeOutputs adds to mux the route from which peers adopt the map output of an executor that is leaving.
func ServeWholeOutputs(mux *http.ServeMux, store *shuffle.Store) {
	mux.HandleFunc("GET /outputs/{shuffle}/{attempt}", func(w http.ResponseWriter, r *http.Request) {
		id, idErr := strconv.Atoi(r.PathValue("shuffle"))
		attempt, attemptErr := strconv.ParseInt(r.PathValue("attempt"), 10, 64)
		if err := errors.Join(idErr, attemptErr); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		body := &watchedBody{ResponseWriter: w}
		w.Header().Set("Content-Type", "application/octet-stream")
		if err := store.Export(task.ShuffleID(id), task.ID(attempt), body); err != nil && body.begun {
			panic(http.ErrAbortHandler) // or the reader might take the part for the whole
		} else if err != nil {
			http.Error(w, err.Error(), http.StatusGone)
		}
	})
}

// watchedBody notes whether it is too late to answer with an error.
type watchedBody struct {
	http.ResponseWriter
	begun bool
}

func (b *watchedBody) Write(p []byte) (int, error) {
	b.begun = true
	return b.ResponseWriter.Write(p)
}

// Adopt copies the whole output of one attempt from its holder into the local store.
func (p *Peers) Adopt(ctx context.Context, holder task.ExecutorID, id task.ShuffleID, attempt task.ID) error {
	return p.with(ctx, holder, func(ctx context.Context, address string) error {
		body, err := p.Client.Stream(ctx, p.Patience, http.MethodGet, address, fmt.Sprintf("/outputs/%d/%d", id, attempt), nil)
		if err != nil {
			return err
		}
		defer body.Close()
		return p.Local.Import(id, attempt, body)
	})
}
