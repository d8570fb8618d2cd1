package page

import (
	"fmt"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/human"
	"github.com/hibana-go/hibana/internal/ui/status"
)

// maxFailures is how many failed jobs, and how many different errors of tasks, a page lists.
const maxFailures = 30

func (v view) failures() document {
	jobs := slices.DeleteFunc(v.Store.Jobs(), func(j status.Job) bool { return j.State != status.Failed })
	jobs = jobs[:min(len(jobs), maxFailures)]
	tasks := v.Store.Failures()
	return livePage("Failures",
		heading("Failures", nil, text(human.Plural(v.app.Jobs.Failed, "job")), text(human.Plural(v.app.Stages.Failed, "stage")), text(human.Plural(v.app.Tasks.Failed, "task"))),
		failure(v.app.Failure, false),
		g.If(len(jobs) > 0, card("Jobs", forgotten(v.app.Jobs.Failed, len(jobs), "job"), g.Map(jobs, func(j status.Job) g.Node {
			return div("entry", div("facts", h.Span(link(jobURL(j.ID), fmt.Sprintf("Job %d: %s", j.ID, j.Name()))), h.Span(text(clock(j.End)))), failure(j.Failure, false))
		}))),
		g.If(len(tasks) > 0, card("Tasks", forgotten(v.app.Tasks.Failed, len(tasks), "task"), failureGroups(tasks))),
		g.If(len(jobs)+len(tasks) == 0, card("Tasks", nil, empty("No task has failed."))),
	)
}

// failureGroups lists each error of each stage once, the latest first.
func failureGroups(failures []status.TaskFailure) g.Node {
	type key struct {
		stage   task.StageID
		message string
	}
	var latest []status.TaskFailure
	times := map[key]int{}
	for _, f := range slices.Backward(failures) {
		k := key{f.Stage, f.Message}
		if times[k]++; times[k] == 1 {
			latest = append(latest, f)
		}
	}
	var entries g.Group
	for i, f := range latest[:min(len(latest), maxFailures)] {
		count := times[key{f.Stage, f.Message}]
		entries = append(entries, div("entry", h.ID(fmt.Sprintf("task-%d", f.Task)),
			div("facts",
				h.Span(link(stageURL(f.Stage, f.StageAttempt), fmt.Sprintf("Stage %d", f.Stage))),
				g.If(count > 1, h.Span(h.B(text(human.Count(count)+" times")))),
				h.Span(textf("partition %d, attempt %d", f.Partition, f.Attempt)),
				h.Span(text("executor "), executorLink(f.Executor)),
				h.Span(text(clock(f.At)))),
			failure(&f.Failure, i == 0)))
	}
	return append(entries, g.If(len(latest) > maxFailures, empty("And "+human.Plural(len(latest)-maxFailures, "earlier error")+".")))
}
