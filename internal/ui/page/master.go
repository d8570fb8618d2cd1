package page

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/hibana-go/hibana/internal/ui/access"
	"github.com/hibana-go/hibana/internal/ui/human"
	"github.com/hibana-go/hibana/internal/ui/overview"
	"github.com/hibana-go/hibana/internal/ui/rest"
	"github.com/hibana-go/hibana/internal/ui/status"
)

// Master is the pages of a standalone cluster.
type Master struct {
	Snapshot func() overview.Cluster
	// Log opens the stdout or stderr of an application's or submission's process. A negative offset counts from the end.
	Log func(ctx context.Context, owner, process, stream string, offset int64) (overview.Log, error)
}

// Handler returns the pages.
func (m Master) Handler() http.Handler {
	mux := http.NewServeMux()
	RegisterStatic(mux)
	for path, build := range map[string]func(*http.Request) document{"/{$}": m.cluster, "/app": m.application, "/": noSuchPage} {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) { serveMasterPage(w, r, build(r)) })
	}
	mux.HandleFunc("/log", m.serveLog)
	rest.RegisterMaster(mux, m.Snapshot)
	// Monitors written for Spark take an id from /json/ to this address.
	mux.HandleFunc("/app/{$}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", "../"+ownerURL(r.FormValue("appId"))) // relative, to keep a token or a proxy's prefix
		w.WriteHeader(http.StatusFound)
	})
	return mux
}

func noSuchPage(*http.Request) document { return notFound("There is no such page.") }

func serveMasterPage(w http.ResponseWriter, r *http.Request, d document) {
	d.subject, d.root, d.home, d.state = "Master", rootOf(r), rootOf(r), g.If(d.live, labelledPill(status.Running, "live"))
	if r.URL.Path != "/" {
		d.content = g.Group{backLink(d.home, "Cluster"), d.content}
	}
	d.serve(w)
}

func (m Master) cluster(r *http.Request) document {
	c, query := m.Snapshot(), r.URL.Query()
	var total overview.Worker
	var running int
	workersIn := map[string]int{}
	for _, w := range c.Workers {
		workersIn[w.State]++
		if w.State == "ALIVE" {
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
			tile("Workers", human.Count(workersIn["ALIVE"]), absentWorkers(workersIn)),
			tile("Cores", human.Count(total.Cores), human.Count(total.CoresUsed)+" in use"),
			tile("Memory", human.Bytes(total.Memory), human.Bytes(total.MemoryUsed)+" in use"),
			tile("Applications", human.Count(running), human.Count(len(c.Applications)-running)+" ended"),
		),
		card("Workers", nil, workers),
		card("Applications", nil, applications),
		g.If(len(c.Submissions) > 0, card("Drivers in cluster mode", nil, table[overview.Submission]{
			name: "submissions", order: "-Started", columns: append(statusColumns(func(s overview.Submission) overview.Status { return submissionStatus(r, s) }),
				numberColumn("Attempts", human.Count, func(s overview.Submission) int64 { return int64(len(s.Attempts)) })),
		}.render(query, c.Submissions))),
	)
}

func absentWorkers(workersIn map[string]int) string {
	var parts []string
	for _, state := range []string{"LEAVING", "STOPPED", "DEAD", "UNKNOWN"} {
		if n := workersIn[state]; n > 0 {
			parts = append(parts, human.Count(n)+" "+strings.ToLower(state))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "none lost")
}

// submissionStatus adds a failed driver's last words to a reason that has only its exit status, for those who may read logs.
func submissionStatus(r *http.Request, s overview.Submission) overview.Status {
	if n := len(s.Attempts); n > 0 && access.IsOwner(r) {
		if last := s.Attempts[n-1]; last.LastWords != "" && strings.HasSuffix(s.Reason, last.Exit) {
			s.Reason += ": " + last.LastWords
		}
	}
	return s.Status
}

func statusPill(s overview.Status) g.Node {
	if s.State == "FINISHED" {
		return finishedPill(s.Jobs)
	}
	return clusterPill(s.State)
}

func clusterPill(state string) g.Node {
	tones := map[string]status.State{
		"RUNNING": status.Running, "ALIVE": status.Succeeded,
		"FAILED": status.Failed, "DEAD": status.Failed, "KILLED": status.Killed, "LEAVING": status.Killed, "UNKNOWN": status.Killed,
	}
	return labelledPill(tones[state], strings.ToLower(state))
}

func workerTable(query url.Values, workers []overview.Worker) g.Node {
	return table[overview.Worker]{name: "workers", columns: []column[overview.Worker]{
		{title: "Worker", class: "wide", cell: func(w overview.Worker) g.Node { return twoLines(h.B(text(w.Host)), w.ID) }},
		{title: "State", cell: func(w overview.Worker) g.Node {
			if w.State == "DEAD" {
				return twoLines(clusterPill(w.State), w.Loss)
			}
			return clusterPill(w.State)
		}},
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
		{title: "Name", class: "wide", cell: func(row T) g.Node {
			return g.Group{twoLines(ownerLink(of(row)), of(row).ID), reasonLine(of(row).Reason)}
		}},
		{title: "State", cell: func(row T) g.Node { return twoLines(statusPill(of(row)), jobsEndedBadly(of(row).Jobs)) }},
		textColumn("User", func(row T) string { return of(row).User }),
		timeColumn("Started", func(row T) time.Time { return of(row).Started }),
		durationColumn("Duration", func(row T) time.Duration { return lifetime(of(row)) }),
	}
}

func ownerURL(id string) string { return "app?id=" + url.QueryEscape(id) }

// ownerLink leads to the page of an application or a submission. A submission need not have a name.
func ownerLink(s overview.Status) g.Node { return link(ownerURL(s.ID), cmp.Or(s.Name, s.ID)) }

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
