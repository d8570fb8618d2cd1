package page

// This file has what the master's and history's lists of applications share.

import (
	"net/http"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/ui/human"
	"github.com/hibana-go/hibana/internal/ui/status"
)

// maxReason is how many characters of a reason a list shows.
const maxReason = 200

// finishedPill is green only if every job succeeded. A program may go on after one has not.
func finishedPill(jobs event.JobCounts) g.Node {
	if jobs.Failed+jobs.Killed > 0 {
		return labelledPill(status.Killed, "finished")
	}
	return labelledPill(status.Succeeded, "finished")
}

func endedJobs(app status.Application) event.JobCounts {
	return event.JobCounts{Succeeded: app.Jobs.Succeeded, Failed: app.Jobs.Failed, Killed: app.Jobs.Killed}
}

// jobsEndedBadly says how many jobs failed or were killed, or returns "" if none did.
func jobsEndedBadly(jobs event.JobCounts) string {
	var parts []string
	if jobs.Failed > 0 {
		parts = append(parts, human.Plural(jobs.Failed, "job")+" failed")
	}
	if jobs.Killed > 0 {
		parts = append(parts, human.Plural(jobs.Killed, "job")+" killed")
	}
	return strings.Join(parts, ", ")
}

// reasonLine shows the start of the reason why an application waits, or did not finish.
func reasonLine(reason string) g.Node {
	first, _, _ := strings.Cut(reason, "\n")
	return g.If(first != "", div("reason", text(human.Clip(first, maxReason))))
}

func backLink(home, label string) g.Node { return h.P(h.Class("back"), link(home, "← "+label)) }

// rootOf returns the relative address of the site's first page.
func rootOf(r *http.Request) string {
	return "./" + strings.Repeat("../", max(strings.Count(r.URL.EscapedPath(), "/")-1, 0))
}
