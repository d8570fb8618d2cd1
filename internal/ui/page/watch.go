package page

import (
	"io"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/hibana-go/hibana/internal/ui/human"
)

const (
	// watchLease is how long a page counts as open after it last asked. Pages ask every second, and say when they close.
	watchLease = 5 * time.Second
	// These bound what a client can make the driver keep.
	maxWatchers, maxWatcherName = 1000, 32
)

// Watchers knows which of an application's pages are open in a browser. The zero value knows of none.
type Watchers struct {
	mu sync.Mutex
	// leases has the time until which each page counts as open.
	leases map[string]time.Time
}

// Await returns once every open page has fetched the application's final state, or after a few seconds.
// If no page is open, it returns at once.
func (w *Watchers) Await() {
	for deadline := time.Now().Add(watchLease); w.count() > 0 && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
}

func (w *Watchers) count() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.leases, func(_ string, until time.Time) bool { return time.Now().After(until) })
	return len(w.leases)
}

func (w *Watchers) renew(page string) {
	if w.count() >= maxWatchers {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.leases == nil {
		w.leases = map[string]time.Time{}
	}
	w.leases[page] = time.Now().Add(watchLease)
}

func (w *Watchers) release(page string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.leases, page)
}

// serveWatch answers the function watch in static/live.js.
func (a Application) serveWatch(w http.ResponseWriter, r *http.Request) {
	app, page := a.Store.Application(), human.Clip(r.FormValue("page"), maxWatcherName)
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	switch {
	case r.FormValue("application") != app.ID:
		_, _ = io.WriteString(w, "replaced")
	case r.FormValue("done") == "true":
		// The answer goes first, since the server may close as soon as the last page is released.
		w.WriteHeader(http.StatusNoContent)
		_ = http.NewResponseController(w).Flush()
		a.Watchers.release(page)
	case app.Ended():
		a.Watchers.renew(page)
		_, _ = io.WriteString(w, "ended")
	default:
		a.Watchers.renew(page)
		_, _ = io.WriteString(w, "running")
	}
}
