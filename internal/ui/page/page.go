// Package page draws the web UI. Pages are built on the server as trees of nodes, so text is
// always escaped; templates are avoided because they turn off the linker's removal of unused methods.
//
// Every page is one level deep and every link is relative, so the UI works under any prefix.
package page

import (
	"bufio"
	"embed"
	"net/http"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/hibana-go/hibana/internal/sys/printable"
)

//go:embed static
var static embed.FS

// document is one page.
type document struct {
	title string
	// subject is what the page's site is about, such as an application.
	subject string
	// home is where the logo leads.
	home string
	// root leads up to the folder that has static/, from a page that is not in it.
	root        string
	tabs, state g.Node
	// live makes the browser keep the page up to date.
	live bool
	// application is the id of the running driver that serves the page, if one does.
	application string
	// status is the HTTP status, if it is not OK.
	status  int
	content g.Node
}

func (d document) serve(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if d.status != 0 {
		w.WriteHeader(d.status)
	}
	out := bufio.NewWriter(w)
	_ = h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")),
			h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			h.TitleEl(text(d.title+" · "+d.subject+" · Hibana")),
			h.Link(h.Rel("icon"), h.Href(d.root+"static/spark.svg")),
			h.Link(h.Rel("stylesheet"), h.Href(d.root+"static/style.css")),
			h.Script(h.Src(d.root+"static/live.js"), h.Type("module")),
		),
		h.Body(g.If(d.live, h.Data("live", "")), g.If(d.application != "", h.Data("application", printable.Line(d.application))),
			h.Header(div("bar",
				h.A(h.Class("brand"), h.Href(d.home), h.Img(h.Src(d.root+"static/spark.svg"), h.Alt("")), text("Hibana")),
				span("subject", text(d.subject)),
				d.tabs,
				span("state", d.state, span("pill killed offline", text("disconnected"))),
			)),
			h.Main(d.content),
			div("notice", h.Role("status")),
		),
	)).Render(out) // it fails only if the browser has gone
	_ = out.Flush()
}

// RegisterStatic serves the style sheet, scripts and logo, which pages look for in static/ beside them.
func RegisterStatic(mux *http.ServeMux) {
	// The system's table of types is wrong on some machines, and browsers are told not to guess.
	for name, kind := range map[string]string{"style.css": "text/css", "live.js": "text/javascript", "patch.js": "text/javascript", "spark.svg": "image/svg+xml"} {
		mux.HandleFunc("/static/"+name, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", kind)
			w.Header().Set("Cache-Control", "private, max-age=60")
			http.ServeFileFS(w, r, static, "static/"+name)
		})
	}
}
