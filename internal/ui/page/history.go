package page

import (
	"net/http"
	"net/url"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/hibana-go/hibana/internal/ui/human"
	"github.com/hibana-go/hibana/internal/ui/status"
)

// History is the list of the event logs in a folder.
type History struct {
	Folder       string
	Applications []status.Application
	Unreadable   []Unreadable
	// Err says why the folder could not be listed.
	Err error
}

// Unreadable is a file that is named like a log, but does not open as one.
type Unreadable struct {
	File string
	Err  error
}

func (l History) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	list := empty("There is no event log here yet. An application writes one if spark.eventLog.dir names this folder.")
	if len(l.Applications) > 0 {
		list = table[status.Application]{name: "applications", order: "-Started", columns: []column[status.Application]{
			{title: "Application", class: "wide", cell: func(a status.Application) g.Node {
				return twoLines(link("history/"+url.PathEscape(a.ID)+"/jobs", a.Name), a.ID)
			}},
			{title: "State", cell: func(a status.Application) g.Node { return applicationPill(a, false) }},
			textColumn("Master", func(a status.Application) string { return a.Master }),
			textColumn("User", func(a status.Application) string { return a.User }),
			timeColumn("Started", func(a status.Application) time.Time { return a.Start }),
			durationColumn("Duration", func(a status.Application) time.Duration { return a.Duration }),
			{cell: func(a status.Application) g.Node {
				return h.A(h.Class("button"), h.Href("api/v1/applications/"+url.PathEscape(a.ID)+"/logs"), text("Download"))
			}},
		}}.render(query, l.Applications)
	}
	d := livePage("History",
		heading("History", nil, text(l.Folder), text(human.Plural(len(l.Applications), "application"))),
		card("Applications", nil, list),
		g.If(len(l.Unreadable) > 0, card("Files that do not open", nil, table[Unreadable]{name: "unreadable", columns: []column[Unreadable]{
			textColumn("File", func(u Unreadable) string { return u.File }),
			{title: "Reason", class: "wide", cell: func(u Unreadable) g.Node { return text(u.Err.Error()) }},
		}}.render(query, l.Unreadable))),
	)
	if l.Err != nil {
		d = problem(http.StatusInternalServerError, "The folder cannot be read", l.Err.Error())
	}
	d.subject, d.home = "History", "./"
	d.serve(w)
}
