package page

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/hibana-go/hibana/internal/ui/access"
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

const allApplications = "All applications"

func (l History) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	list := empty("There is no event log here yet. An application writes one if spark.eventLog.dir names this folder.")
	if len(l.Applications) > 0 {
		list = filteredApplications(r, l.Applications)
	}
	d := livePage("History",
		heading("History", nil, text(l.Folder), text(human.Plural(len(l.Applications), "application"))),
		card("Applications", g.If(!access.IsOwner(r), text("downloads need the token")), list),
		g.If(len(l.Unreadable) > 0, card("Files that do not open", nil, table[Unreadable]{name: "unreadable", columns: []column[Unreadable]{
			textColumn("File", func(u Unreadable) string { return u.File }),
			{title: "Reason", class: "wide", cell: func(u Unreadable) g.Node { return text(u.Err.Error()) }},
		}}.render(query, l.Unreadable))),
	)
	if l.Err != nil {
		d = problem(http.StatusInternalServerError, "The folder cannot be read", l.Err.Error())
		d.live = true // the list returns when the file system does
	}
	d.subject, d.home = "History", "./"
	d.serve(w)
}

// ServeHistoryProblem says why the history server cannot show a page, and leads back to its list.
func ServeHistoryProblem(w http.ResponseWriter, r *http.Request, code int, explanation string) {
	d := problem(code, http.StatusText(code), explanation)
	if code == http.StatusInternalServerError {
		d = problem(code, "The log cannot be read", explanation)
	}
	d.subject, d.root, d.home = "History", rootOf(r), rootOf(r)
	d.content = g.Group{backLink(d.home, allApplications), d.content}
	d.serve(w)
}

// replayNotes is the top of each page of an application that is replayed from its log.
func (v view) replayNotes() g.Node {
	return g.Group{
		g.If(v.Home != "", backLink(v.Home, allApplications)),
		g.Map(v.Warnings, func(warning string) g.Node { return div("warning", text(warning)) }),
	}
}

// historyStates are in the order in which the list sorts them.
var historyStates = []string{"finished", "incomplete", "killed", "failed"}

func historyState(a status.Application) string {
	switch {
	case a.Killed:
		return "killed"
	case a.Failure != nil:
		return "failed"
	case a.Ended():
		return "finished"
	}
	return "incomplete"
}

// filteredApplications lists those in the query's state whose name, id or user has the query's search text.
func filteredApplications(r *http.Request, apps []status.Application) g.Node {
	query := r.URL.Query()
	state, search := query.Get("state"), strings.ToLower(strings.TrimSpace(query.Get("search")))
	apps = slices.DeleteFunc(slices.Clone(apps), func(a status.Application) bool {
		return !strings.Contains(strings.ToLower(a.Name+"\n"+a.ID+"\n"+a.User), search)
	})
	counts := map[string]int{"": len(apps)}
	for _, a := range apps {
		counts[historyState(a)]++
	}
	apps = slices.DeleteFunc(apps, func(a status.Application) bool { return state != "" && historyState(a) != state })
	if len(apps) == 0 {
		return g.Group{historyFilters(query, counts), empty("No application matches.")}
	}
	return g.Group{historyFilters(query, counts), historyTable(r, apps)}
}

func historyFilters(query url.Values, counts map[string]int) g.Node {
	const order = "applications-sort"
	choice := func(label, state string) g.Node {
		chosen := url.Values{"state": {state}, "search": query["search"], order: query[order]}
		return h.A(h.Class("view"), h.Href("?"+chosen.Encode()), g.If(state == query.Get("state"), h.Aria("current", "true")),
			text(label+" "+human.Count(counts[state])))
	}
	keep := func(name string) g.Node {
		return h.Input(h.Type("hidden"), h.Name(name), h.Value(query.Get(name)))
	}
	return div("filters", choice("all", ""), g.Map(historyStates, func(state string) g.Node { return choice(state, state) }),
		h.Form(h.Role("search"), keep("state"), keep(order),
			h.Input(h.Type("search"), h.ID("search"), h.Name("search"), h.Value(query.Get("search")), h.Placeholder("Name, id or user"), h.Aria("label", "Name, id or user")),
			h.Button(h.Class("button"), text("Filter"))))
}

func historyTable(r *http.Request, apps []status.Application) g.Node {
	columns := []column[status.Application]{
		{title: "Application", class: "wide", ascending: true, key: alphabetical(apps, func(a status.Application) string { return a.Name }), cell: func(a status.Application) g.Node {
			name := twoLines(link("history/"+url.PathEscape(a.ID)+"/jobs", a.Name), a.ID)
			return g.Group{name, g.Iff(a.Failure != nil, func() g.Node { return reasonLine(a.Failure.Message) })}
		}},
		{title: "State", key: stateRank, cell: func(a status.Application) g.Node {
			return g.Group{twoLines(applicationPill(a, false), jobsEndedBadly(endedJobs(a))), g.If(!a.Ended(), div("remark", text("log ends "+clock(a.Updated))))}
		}},
		textColumn("Master", func(a status.Application) string { return a.Master }),
		{title: "User", ascending: true, key: alphabetical(apps, func(a status.Application) string { return a.User }), cell: func(a status.Application) g.Node { return text(a.User) }},
		timeColumn("Started", func(a status.Application) time.Time { return a.Start }),
		durationColumn("Duration", func(a status.Application) time.Duration { return a.Duration }),
	}
	if access.IsOwner(r) {
		columns = append(columns, column[status.Application]{cell: func(a status.Application) g.Node {
			return h.A(h.Class("button"), h.Href("api/v1/applications/"+url.PathEscape(a.ID)+"/logs"), text("Download"))
		}})
	}
	return table[status.Application]{name: "applications", order: "-Started", columns: columns}.render(r.URL.Query(), apps)
}

// stateRank sorts by state, and within a state puts those with failed or killed jobs after the others.
func stateRank(a status.Application) int64 {
	return int64(2*slices.Index(historyStates, historyState(a)) + min(a.Jobs.Failed+a.Jobs.Killed, 1))
}

// alphabetical returns a key that sorts the applications by a text, whatever its case.
func alphabetical(apps []status.Application, of func(status.Application) string) func(status.Application) int64 {
	texts := make([]string, len(apps))
	for i, a := range apps {
		texts[i] = strings.ToLower(of(a))
	}
	slices.Sort(texts)
	return func(a status.Application) int64 {
		i, _ := slices.BinarySearch(texts, strings.ToLower(of(a)))
		return int64(i)
	}
}
