package page

import (
	"cmp"
	"net/http"
	"slices"

	g "maragu.dev/gomponents"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/ui/access"
	"github.com/hibana-go/hibana/internal/ui/human"
	"github.com/hibana-go/hibana/internal/ui/overview"
	"github.com/hibana-go/hibana/internal/ui/status"
)

// application is the page of an application, or of a submission.
func (m Master) application(r *http.Request) document {
	c, id := m.Snapshot(), r.FormValue("id")
	if i := slices.IndexFunc(c.Applications, func(a overview.Application) bool { return a.ID == id }); i >= 0 {
		a := c.Applications[i]
		detail := uiButton(a, "Application Detail UI") // monitors written for Spark look for these words
		return livePage(a.Name,
			statusHeading(a.Status, g.If(a.Submission != "", link(ownerURL(a.Submission), "its driver")), detail),
			processCard(r, id, "Executor", a.Executors))
	}
	if i := slices.IndexFunc(c.Submissions, func(s overview.Submission) bool { return s.ID == id }); i >= 0 {
		s := c.Submissions[i]
		started := slices.DeleteFunc(slices.Clone(c.Applications), func(a overview.Application) bool { return a.Submission != id })
		return livePage(cmp.Or(s.Name, s.ID),
			statusHeading(submissionStatus(r, s)),
			processCard(r, id, "Attempt", s.Attempts),
			g.If(len(started) > 0, card("Its applications", nil, applicationTable(r.URL.Query(), started))))
	}
	return notFound("There is no such application, or the master has forgotten it.")
}

func statusHeading(s overview.Status, more ...g.Node) g.Node {
	facts := []g.Node{
		text(s.ID), fact("by ", s.User), fact("started ", clock(s.Started)), text(human.Duration(lifetime(s))), fact("", jobsEndedBadly(s.Jobs)),
	}
	reason := g.If(s.Reason != "", div("warning", text(s.Reason)))
	if s.State == "FAILED" {
		reason = failure(&event.Failure{Message: s.Reason}, false)
	}
	return g.Group{heading(cmp.Or(s.Name, s.ID), statusPill(s), append(facts, more...)...), reason}
}

func processCard(r *http.Request, owner, noun string, processes []overview.Process) g.Node {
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
				return g.Group{text(p.Exit), g.If(access.IsOwner(r), reasonLine(p.LastWords))}
			}},
			{title: "Logs", class: "tight", cell: func(p overview.Process) g.Node { return logButtons(owner, p.ID) }},
		}}.render(r.URL.Query(), processes)
	}
	return card(noun+"s", g.If(!access.IsOwner(r), text("logs need the token")), list)
}
