package page

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/hibana-go/hibana/internal/ui/access"
	"github.com/hibana-go/hibana/internal/ui/human"
	"github.com/hibana-go/hibana/internal/ui/inspect"
	"github.com/hibana-go/hibana/internal/ui/overview"
	"github.com/hibana-go/hibana/internal/ui/rest"
	"github.com/hibana-go/hibana/internal/ui/status"
)

// Master is the pages of a standalone cluster.
type Master struct {
	Snapshot func() overview.Cluster
	// Log opens the stdout or stderr of an application's or submission's process. A negative offset counts from the end.
	Log func(ctx context.Context, owner, process, stream string, offset int64) (io.ReadCloser, error)
}

// Handler returns the pages.
func (m Master) Handler() http.Handler {
	mux := http.NewServeMux()
	RegisterStatic(mux)
	for path, build := range map[string]func(*http.Request) document{"/{$}": m.cluster, "/app": m.application, "/log": m.log} {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			d := build(r)
			d.subject, d.home, d.state = "Master", "./", labelledPill(status.Running, "live")
			d.serve(w)
		})
	}
	rest.RegisterMaster(mux, m.Snapshot)
	// Monitors written for Spark take an id from /json/ to this address.
	mux.HandleFunc("/app/{$}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", "../"+ownerURL(r.FormValue("appId"))) // relative, to keep a token or a proxy's prefix
		w.WriteHeader(http.StatusFound)
	})
	return mux
}

func (m Master) cluster(r *http.Request) document {
	c, query := m.Snapshot(), r.URL.Query()
	var total overview.Worker
	var alive, running int
	for _, w := range c.Workers {
		if w.State == "ALIVE" {
			alive++
			total.Cores, total.CoresUsed = total.Cores+w.Cores, total.CoresUsed+w.CoresUsed
			total.Memory, total.MemoryUsed = total.Memory+w.Memory, total.MemoryUsed+w.MemoryUsed
		}
	}
	for _, a := range c.Applications {
		if a.Ended.IsZero() {
			running++
		}
	}
	workers, applications := empty("No worker has joined. Start one with: hibana worker "+c.URL), empty("No application has run yet.")
	if len(c.Workers) > 0 {
		workers = workerTable(query, c.Workers)
	}
	if len(c.Applications) > 0 {
		applications = applicationTable(query, c.Applications)
	}
	return livePage("Cluster",
		heading("Cluster", nil, h.Code(text(c.URL)), fact("started ", clock(c.Started))),
		tiles(
			tile("Workers", human.Count(alive), human.Count(len(c.Workers)-alive)+" leaving or lost"),
			tile("Cores", human.Count(total.Cores), human.Count(total.CoresUsed)+" in use"),
			tile("Memory", human.Bytes(total.Memory), human.Bytes(total.MemoryUsed)+" in use"),
			tile("Applications", human.Count(running), human.Count(len(c.Applications)-running)+" ended"),
		),
		card("Workers", nil, workers),
		card("Applications", nil, applications),
		g.If(len(c.Submissions) > 0, card("Drivers in cluster mode", nil, table[overview.Submission]{
			name: "submissions", order: "-Started", columns: append(statusColumns(func(s overview.Submission) overview.Status { return s.Status }),
				numberColumn("Attempts", human.Count, func(s overview.Submission) int64 { return int64(len(s.Attempts)) })),
		}.render(query, c.Submissions))),
	)
}

func clusterPill(state string) g.Node {
	tones := map[string]status.State{
		"RUNNING": status.Running, "ALIVE": status.Succeeded, "FINISHED": status.Succeeded,
		"FAILED": status.Failed, "DEAD": status.Failed, "KILLED": status.Killed, "LEAVING": status.Killed,
	}
	return labelledPill(tones[state], strings.ToLower(state))
}

func workerTable(query url.Values, workers []overview.Worker) g.Node {
	return table[overview.Worker]{name: "workers", columns: []column[overview.Worker]{
		{title: "Worker", class: "wide", cell: func(w overview.Worker) g.Node { return twoLines(h.B(text(w.Host)), w.ID) }},
		{title: "State", cell: func(w overview.Worker) g.Node { return clusterPill(w.State) }},
		textColumn("Platform", func(w overview.Worker) string { return w.Platform }),
		{title: "Cores", key: func(w overview.Worker) int64 { return int64(w.CoresUsed) }, cell: func(w overview.Worker) g.Node {
			return gauge(int64(w.CoresUsed), int64(w.Cores), human.Count(w.CoresUsed)+"/"+human.Count(w.Cores))
		}},
		{title: "Memory", key: func(w overview.Worker) int64 { return w.MemoryUsed }, cell: func(w overview.Worker) g.Node {
			return gauge(w.MemoryUsed, w.Memory, human.Bytes(w.MemoryUsed)+" of "+human.Bytes(w.Memory))
		}},
		timeColumn("Joined", func(w overview.Worker) time.Time { return w.Joined }),
	}}.render(query, workers)
}

func applicationTable(query url.Values, applications []overview.Application) g.Node {
	// Those that run come first, and the newest first among equals.
	var running, ended []overview.Application
	for _, a := range slices.Backward(applications) {
		if a.Ended.IsZero() {
			running = append(running, a)
		} else {
			ended = append(ended, a)
		}
	}
	return table[overview.Application]{name: "applications", columns: append(statusColumns(func(a overview.Application) overview.Status { return a.Status }),
		numberColumn("Cores", human.Count, func(a overview.Application) int64 { return int64(a.Cores) }),
		numberColumn("Executor memory", human.Bytes, func(a overview.Application) int64 { return a.ExecutorMemory }),
		column[overview.Application]{class: "tight", cell: func(a overview.Application) g.Node { return uiButton(a, "Web UI") }},
	)}.render(query, append(running, ended...))
}

func statusColumns[T any](of func(T) overview.Status) []column[T] {
	return []column[T]{
		{title: "Name", class: "wide", cell: func(row T) g.Node { return twoLines(link(ownerURL(of(row).ID), of(row).Name), of(row).ID) }},
		{title: "State", cell: func(row T) g.Node { return h.Span(tip(of(row).Reason), clusterPill(of(row).State)) }},
		textColumn("User", func(row T) string { return of(row).User }),
		timeColumn("Started", func(row T) time.Time { return of(row).Started }),
		durationColumn("Duration", func(row T) time.Duration { return lifetime(of(row)) }),
	}
}

func ownerURL(id string) string { return "app?id=" + url.QueryEscape(id) }

func lifetime(s overview.Status) time.Duration {
	if s.Ended.IsZero() {
		return time.Since(s.Started)
	}
	return s.Ended.Sub(s.Started)
}

// uiButton leads to a running application's own pages. The address is the driver's word, so it may be anything.
func uiButton(a overview.Application, label string) g.Node {
	return g.If(a.Ended.IsZero() && strings.HasPrefix(a.UIURL, "http://"), h.A(h.Class("button"), h.Href(a.UIURL), text(label)))
}

// application is the page of an application, or of a submission.
func (m Master) application(r *http.Request) document {
	c, id := m.Snapshot(), r.FormValue("id")
	if i := slices.IndexFunc(c.Applications, func(a overview.Application) bool { return a.ID == id }); i >= 0 {
		a := c.Applications[i]
		detail := uiButton(a, "Application Detail UI") // monitors written for Spark look for these words
		return processPage(r, a.Status, "Executor", a.Executors, g.If(a.Submission != "", link(ownerURL(a.Submission), "its driver")), detail)
	}
	if i := slices.IndexFunc(c.Submissions, func(s overview.Submission) bool { return s.ID == id }); i >= 0 {
		return processPage(r, c.Submissions[i].Status, "Attempt", c.Submissions[i].Attempts)
	}
	return notFound("There is no such application, or the master has forgotten it.")
}

func processPage(r *http.Request, s overview.Status, noun string, processes []overview.Process, more ...g.Node) document {
	list := empty("None has started.")
	if len(processes) > 0 {
		list = table[overview.Process]{name: "processes", columns: []column[overview.Process]{
			{title: noun, class: "id", cell: func(p overview.Process) g.Node { return text(p.ID) }},
			textColumn("Host", func(p overview.Process) string { return p.Host }),
			textColumn("Worker", func(p overview.Process) string { return p.Worker }),
			{title: "State", class: "wide", cell: func(p overview.Process) g.Node {
				if p.Exit == "" {
					return pill(status.Running)
				}
				return text(p.Exit)
			}},
			{title: "Logs", class: "tight", cell: func(p overview.Process) g.Node { return logButtons(s.ID, p.ID) }},
		}}.render(r.URL.Query(), processes)
	}
	facts := []g.Node{text(s.ID), fact("by ", s.User), fact("started ", clock(s.Started)), text(human.Duration(lifetime(s)))}
	return livePage(s.Name,
		heading(s.Name, clusterPill(s.State), append(facts, more...)...),
		g.If(s.Reason != "", div("warning", text(s.Reason))),
		card(noun+"s", g.If(!access.IsOwner(r), text("logs need the token")), list),
	)
}

func logButtons(owner, process string) g.Node {
	return span("buttons", g.Map([]string{"stdout", "stderr"}, func(stream string) g.Node {
		return h.A(h.Class("button"), h.Href("log?"+url.Values{"id": {owner}, "process": {process}, "stream": {stream}}.Encode()), text(stream))
	}))
}

func (m Master) log(r *http.Request) document {
	if !access.IsOwner(r) {
		return problem(http.StatusForbidden, "Forbidden", access.NeedsToken)
	}
	owner, process, stream := r.FormValue("id"), r.FormValue("process"), r.FormValue("stream")
	log, err := m.Log(r.Context(), owner, process, stream, -inspect.LogSize-1)
	if err != nil {
		return notFound(err.Error())
	}
	defer log.Close()
	end, err := io.ReadAll(io.LimitReader(log, inspect.LogSize+1))
	if err != nil {
		return problem(http.StatusBadGateway, "The log cannot be read", err.Error())
	}
	return livePage("Log", heading("Log of process "+process, nil, link(ownerURL(owner), owner), logButtons(owner, process)), card(stream, nil, logView(inspect.LastLines(end))))
}
