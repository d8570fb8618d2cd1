// Package history serves the web UI and the REST API from a folder of event logs.
package history

import (
	"archive/zip"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/hibana-go/hibana/internal/event/eventlog"
	"github.com/hibana-go/hibana/internal/ui/access"
	"github.com/hibana-go/hibana/internal/ui/human"
	"github.com/hibana-go/hibana/internal/ui/page"
	"github.com/hibana-go/hibana/internal/ui/rest"
	"github.com/hibana-go/hibana/internal/ui/status"
)

// Handler returns the list of applications at /, each one's pages under /history/ID/, and /api/v1.
func (f *Folder) Handler() http.Handler {
	mux := http.NewServeMux()
	page.RegisterStatic(mux)
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) { f.list(r.Context()).ServeHTTP(w, r) })
	mux.HandleFunc("/history/{app}", func(w http.ResponseWriter, r *http.Request) {
		access.Redirect(w, r, url.PathEscape(r.PathValue("app"))+"/jobs")
	})
	mux.HandleFunc("/history/{app}/", f.servePages)
	mux.HandleFunc("/api/v1/applications/{app}/logs", f.serveLog)
	rest.Register(mux, rest.Source{
		List: func(r *http.Request) ([]status.Application, error) {
			list := f.list(r.Context())
			return list.Applications, list.Err
		},
		Open: func(r *http.Request, id string) (*status.Store, error) {
			store, _, err := f.load(r.Context(), id)
			return store, err
		},
	})
	return mux
}

func (f *Folder) servePages(w http.ResponseWriter, r *http.Request) {
	id := r.PathValue("app")
	store, damaged, err := f.load(r.Context(), id)
	if err != nil {
		rest.Fail(w, err)
		return
	}
	app := page.Application{Store: store, Home: "../../"}
	if damaged > 0 {
		app.Warning = fmt.Sprintf("The log is damaged, so figures may be low: %s could not be read.", human.Plural(damaged, "line"))
	}
	mux := http.NewServeMux()
	app.Register(mux)
	r = r.Clone(r.Context())
	r.URL.Path, r.URL.RawPath = strings.TrimPrefix(r.URL.Path, "/history/"+id), ""
	mux.ServeHTTP(w, r)
}

// serveLog sends an event log in a zip file, as Spark does.
func (f *Folder) serveLog(w http.ResponseWriter, r *http.Request) {
	if !access.IsOwner(r) {
		http.Error(w, access.NeedsToken, http.StatusForbidden)
		return
	}
	id := r.PathValue("app")
	log, err := f.open(r.Context(), id)
	if err != nil {
		rest.Fail(w, err)
		return
	}
	defer log.Close()
	w.Header().Set("Content-Type", "application/zip")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": "eventLogs-" + id + ".zip"}))
	archive := zip.NewWriter(w)
	entry, err := archive.Create(id + eventlog.Extension)
	if err == nil {
		_, err = io.Copy(entry, log)
	}
	if err != nil || archive.Close() != nil {
		panic(http.ErrAbortHandler) // the status has been sent, so only a broken connection can tell
	}
}
