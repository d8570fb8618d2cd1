package page

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/hibana-go/hibana/internal/ui/access"
	"github.com/hibana-go/hibana/internal/ui/human"
	"github.com/hibana-go/hibana/internal/ui/inspect"
	"github.com/hibana-go/hibana/internal/ui/status"
)

// Application is the pages of one application.
type Application struct {
	Store *status.Store
	// Inspect is nil for an application that is replayed from its log.
	Inspect inspect.Func
	// Watchers is nil then too.
	Watchers *Watchers
	// Home is where the logo leads, if not to the jobs.
	Home string
	// Warnings are shown at the top of every page.
	Warnings []string
}

// view is one request for a page.
type view struct {
	Application
	request *http.Request
	query   url.Values
	app     status.Application
}

// Register adds the pages to mux.
func (a Application) Register(mux *http.ServeMux) {
	RegisterStatic(mux)
	mux.HandleFunc("/{$}", a.handler("Jobs", view.jobs))
	mux.HandleFunc("/{other}", a.handler("", func(view) document { return notFound("There is no such page.") }))
	for _, p := range []struct {
		path, tab string
		build     func(view) document
	}{
		{"jobs", "Jobs", view.jobs}, {"job", "Jobs", view.job},
		{"stages", "Stages", view.stages}, {"stage", "Stages", view.stage},
		{"failures", "Failures", view.failures},
		{"storage", "Storage", view.storage}, {"rdd", "Storage", view.rdd},
		{"executors", "Executors", view.executors},
		{"settings", "Settings", view.settings}, {"environment", "Settings", view.settings},
	} {
		mux.HandleFunc("/"+p.path, a.handler(p.tab, p.build))
		mux.HandleFunc("/"+p.path+"/{$}", func(w http.ResponseWriter, r *http.Request) { access.Redirect(w, r, "../"+p.path) })
	}
	mux.HandleFunc("/inspect", a.serveInspect)
	if a.Watchers != nil {
		mux.HandleFunc("/watch", a.serveWatch)
	}
}

func (a Application) handler(tab string, build func(view) document) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := a.view(r)
		v.frame(tab, build(v)).serve(w)
	}
}

func (a Application) view(r *http.Request) view {
	return view{a, r, r.URL.Query(), a.Store.Application()}
}

// frame puts what all of the application's pages share around one.
func (v view) frame(current string, d document) document {
	d.subject, d.home, d.live = v.app.Name, cmp.Or(v.Home, "jobs"), d.live && !v.app.Ended()
	if v.Watchers != nil {
		d.application = v.app.ID
	}
	d.tabs = h.Nav(g.Map([]string{"Jobs", "Stages", "Failures", "Storage", "Executors", "Settings"}, func(tab string) g.Node {
		return h.A(h.Href(strings.ToLower(tab)), g.If(tab == current, h.Aria("current", "page")), text(tab),
			g.If(tab == "Failures" && v.app.Tasks.Failed > 0, span("count", text(human.Count(v.app.Tasks.Failed)))))
	}))
	d.state = applicationPill(v.app, v.Inspect != nil)
	d.content = g.Group{v.replayNotes(), d.content}
	return d
}

func applicationPill(app status.Application, live bool) g.Node {
	switch {
	case app.Killed:
		return pill(status.Killed)
	case app.Failure != nil:
		return pill(status.Failed)
	case app.Ended():
		return finishedPill(endedJobs(app))
	case live:
		return labelledPill(status.Running, "live")
	default:
		return h.Span(tip("The log has no end: the application is still running, or it died."), labelledPill(status.Unfinished, "incomplete"))
	}
}

// number returns a parameter, or -1 if it is not a number.
func (v view) number(name string) int {
	n, err := strconv.Atoi(v.query.Get(name))
	if err != nil {
		return -1
	}
	return n
}

func livePage(title string, content ...g.Node) document {
	return document{title: title, live: true, content: g.Group(content)}
}

func problem(code int, title, explanation string) document {
	return document{title: title, status: code, content: div("problem", h.H1(text(title)), h.P(text(explanation)))}
}

func notFound(explanation string) document {
	return problem(http.StatusNotFound, "Not found", explanation)
}

// forgotten says how many of something the store no longer lists.
func forgotten(all, listed int, noun string) g.Node {
	return g.If(all > listed, text(human.Plural(all-listed, "older "+noun)+" not kept"))
}
