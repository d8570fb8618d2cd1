// Package history serves the web UI and the REST API from a folder of event logs.
package history

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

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
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		refuse(w, r, http.StatusNotFound, "There is no such page.")
	})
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
		f.fail(w, r, err)
		return
	}
	app := page.Application{Store: store, Home: "../../"}
	if a := store.Application(); !a.Ended() && !a.Updated.IsZero() {
		app.Warnings = append(app.Warnings, fmt.Sprintf(
			"The log ends at %s, without the application's end. Either its driver died, or it is still running and has logged nothing since. "+
				"What was under way then is shown as unfinished.", a.Updated.Local().Format(time.DateTime)))
	}
	if damaged > 0 {
		app.Warnings = append(app.Warnings, fmt.Sprintf("The log is damaged, so figures may be low: %s could not be read.", human.Plural(damaged, "line")))
	}
	mux := http.NewServeMux()
	app.Register(mux)
	inner := r.Clone(r.Context())
	inner.URL.Path, inner.URL.RawPath = strings.TrimPrefix(r.URL.Path, "/history/"+id), ""
	if _, pattern := mux.Handler(inner); pattern == "" {
		refuse(w, r, http.StatusNotFound, "There is no such page.")
		return
	}
	mux.ServeHTTP(w, inner)
}

// fail explains why an application's log does not open.
func (f *Folder) fail(w http.ResponseWriter, r *http.Request, err error) {
	if errors.Is(err, rest.ErrNotFound) {
		refuse(w, r, http.StatusNotFound, fmt.Sprintf("There is no event log %s in %s.", r.PathValue("app")+eventlog.Extension, f.path))
	} else {
		refuse(w, r, http.StatusInternalServerError, err.Error())
	}
}

// refuse answers with a page that leads back to the list. A tool that calls the REST API gets plain text.
func refuse(w http.ResponseWriter, r *http.Request, code int, explanation string) {
	if strings.HasPrefix(r.URL.Path, "/api/") && !strings.Contains(r.Header.Get("Accept"), "text/html") {
		http.Error(w, explanation, code)
	} else {
		page.ServeHistoryProblem(w, r, code, explanation)
	}
}

// serveLog sends an event log in a zip file, as Spark does.
func (f *Folder) serveLog(w http.ResponseWriter, r *http.Request) {
	if !access.IsOwner(r) {
		refuse(w, r, http.StatusForbidden, access.NeedsToken)
		return
	}
	id := r.PathValue("app")
	log, err := f.open(r.Context(), id)
	if err != nil {
		f.fail(w, r, err)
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
