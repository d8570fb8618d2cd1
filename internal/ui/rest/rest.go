// Package rest serves Spark's /api/v1, by Spark's routes and field names, and Prometheus metrics.
package rest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hibana-go/hibana/internal/sys/version"
	"github.com/hibana-go/hibana/internal/ui/inspect"
	"github.com/hibana-go/hibana/internal/ui/status"
)

// sparkVersion is the release of Spark whose API this follows. Tools choose their routes by it.
const sparkVersion = "4.1.2"

// ErrNotFound is for a [Source] to wrap when it has no such application.
var ErrNotFound = errors.New("not found")

// Source is the applications that the API tells of.
type Source struct {
	// List returns them newest first. Only what they say of their start and end is used.
	List func(r *http.Request) ([]status.Application, error)
	Open func(r *http.Request, id string) (*status.Store, error)
	// Inspect is nil where no executor is alive.
	Inspect inspect.Func
}

// Live returns the source of one running application.
func Live(store *status.Store, inspector inspect.Func) Source {
	return Source{
		List: func(*http.Request) ([]status.Application, error) {
			return []status.Application{store.Application()}, nil
		},
		Open: func(_ *http.Request, id string) (*status.Store, error) {
			if id != store.Application().ID {
				return nil, fmt.Errorf("application %q: %w", id, ErrNotFound)
			}
			return store, nil
		},
		Inspect: inspector,
	}
}

// Register adds the routes under /api/v1 to mux.
func Register(mux *http.ServeMux, source Source) {
	const app = "/applications/{app}"
	const attempt = app + "/stages/{stage}/{attempt}"
	a := api{mux, source}
	a.route("/version", func(*request) (any, error) {
		return map[string]string{"spark": sparkVersion, "hibana": version.String()}, nil
	})
	a.route("/applications", a.applications)
	a.route(app, application)
	a.route(app+"/environment", environment)
	a.route(app+"/jobs", jobs)
	a.route(app+"/jobs/{job}", job)
	a.route(app+"/stages", stages)
	a.route(app+"/stages/{stage}", stageAttempts)
	a.route(attempt, stageAttempt)
	a.route(attempt+"/taskList", taskList)
	a.route(attempt+"/taskSummary", taskSummary)
	a.route(app+"/executors", func(r *request) (any, error) { return a.executors(r, false), nil })
	a.route(app+"/allexecutors", func(r *request) (any, error) { return a.executors(r, true), nil })
	a.route(app+"/executors/{executor}/threads", a.threads)
	a.route(app+"/storage/rdd", cachedRDDs)
	a.route(app+"/storage/rdd/{rdd}", cachedRDD)
	mux.HandleFunc("/api/", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no such route", http.StatusNotFound) })
}

type api struct {
	mux *http.ServeMux
	Source
}

// request gathers the first fault in its parameters, so that a route can read them all before it checks.
type request struct {
	*http.Request
	store *status.Store
	fault error
}

type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

func unknown(what, id string) error {
	return refusal{http.StatusNotFound, fmt.Sprintf("unknown %s: %s", what, id)}
}

func (a api) route(pattern string, answer func(*request) (any, error)) {
	handler := func(w http.ResponseWriter, raw *http.Request) {
		value, err := a.ask(&request{Request: raw}, answer)
		if err != nil {
			Fail(w, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		_ = encoder.Encode(value) // it fails only if the client has gone
	}
	a.mux.HandleFunc("/api/v1"+pattern, handler)
	a.mux.HandleFunc("/api/v1"+pattern+"/{$}", handler)
}

func (a api) ask(r *request, answer func(*request) (any, error)) (value any, err error) {
	if id := r.PathValue("app"); id != "" {
		if r.store, err = a.Open(r.Request, id); err != nil {
			return nil, err
		}
	}
	value, err = answer(r)
	if r.fault != nil {
		return nil, r.fault
	}
	return value, err
}

// Fail answers with an error's text and the status that fits it.
func Fail(w http.ResponseWriter, err error) {
	code := http.StatusInternalServerError
	if r, ok := errors.AsType[refusal](err); ok {
		code = r.status
	} else if errors.Is(err, ErrNotFound) {
		code = http.StatusNotFound
	}
	http.Error(w, err.Error(), code)
}

func (r *request) reject(name, value, want string) {
	if r.fault == nil {
		r.fault = refusal{http.StatusBadRequest, fmt.Sprintf("bad %s %q: want %s", name, value, want)}
	}
}

func (r *request) number(name, text string) int {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		r.reject(name, text, "a whole number")
		return 0
	}
	return n
}

func (r *request) pathNumber(name string) int { return r.number(name, r.PathValue(name)) }

func (r *request) queryNumber(name string, fallback int) int {
	if text := r.FormValue(name); text != "" {
		return r.number(name, text)
	}
	return fallback
}

func (r *request) queryBool(name string, fallback bool) bool {
	text := r.FormValue(name)
	if text == "" {
		return fallback
	}
	b, err := strconv.ParseBool(text)
	if err != nil {
		r.reject(name, text, "true or false")
	}
	return b
}

// filter returns a test for a parameter that may be given several times, and passes everything if it is absent.
func (r *request) filter(name string, choices ...string) func(string) bool {
	var wanted []string
	for _, text := range r.URL.Query()[name] {
		if wanted = append(wanted, strings.ToUpper(text)); !slices.Contains(choices, strings.ToUpper(text)) {
			r.reject(name, text, "one of "+strings.ToLower(strings.Join(choices, ", ")))
		}
	}
	return func(s string) bool { return wanted == nil || slices.Contains(wanted, s) }
}

const dateLayout = "2006-01-02T15:04:05.000GMT"

func (r *request) queryDate(name string, fallback time.Time) time.Time {
	text := r.FormValue(name)
	if text == "" {
		return fallback
	}
	for _, layout := range []string{dateLayout, "2006-01-02T15:04:05.000Z0700", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t
		}
	}
	r.reject(name, text, "a date such as 2026-03-01 or 2026-03-01T09:30:00.000GMT")
	return fallback
}

// date writes a time as Spark does, and nothing for the zero time.
func date(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(dateLayout)
}

// list converts items, and leaves out those that keep refuses. It is never nil, which would encode as null.
func list[T, U any](items []T, convert func(T) U, keep func(U) bool) []U {
	converted := make([]U, 0, len(items))
	for _, item := range items {
		if u := convert(item); keep == nil || keep(u) {
			converted = append(converted, u)
		}
	}
	return converted
}
