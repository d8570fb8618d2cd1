package page

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/ui/human"
	"github.com/hibana-go/hibana/internal/ui/status"
)

// A page lists up to maxFailures different errors, each with links to maxPlaces jobs and as many stages.
const maxFailures, maxPlaces = 30, 5

func (v view) failures() document {
	jobs := slices.DeleteFunc(v.Store.Jobs(), func(j status.Job) bool { return j.State != status.Failed || j.Failure == nil })
	tasks := v.Store.Failures()
	list := empty("No task has failed.")
	if len(jobs)+len(tasks) > 0 {
		list = failureList(groupFailures(tasks, jobs))
	}
	return livePage("Failures",
		heading("Failures", nil, text(human.Plural(v.app.Jobs.Failed, "job")), text(human.Plural(v.app.Stages.Failed, "stage")), text(human.Plural(v.app.Tasks.Failed, "task"))),
		failure(v.app.Failure, false),
		card("Errors", forgotten(v.app.Tasks.Failed, len(tasks), "task"), list),
	)
}

// failureGroup is one error, with the tasks that had it and the jobs that it ended, oldest first.
type failureGroup struct {
	event.Failure
	tasks []status.TaskFailure
	jobs  []status.Job
}

// groupFailures takes tasks oldest first and jobs newest first, as the store gives them. The newest error comes first,
// and an error that happens again keeps its place.
func groupFailures(tasks []status.TaskFailure, jobs []status.Job) (groups []*failureGroup) {
	byFailure := map[event.Failure]*failureGroup{}
	groupOf := func(f event.Failure) *failureGroup {
		if byFailure[f] == nil {
			byFailure[f] = &failureGroup{Failure: f}
			groups = append(groups, byFailure[f])
		}
		return byFailure[f]
	}
	for _, t := range tasks {
		group := groupOf(t.Failure)
		group.tasks = append(group.tasks, t)
	}
	for _, j := range slices.Backward(jobs) {
		group := groupOf(causeOf(j, tasks))
		group.jobs = append(group.jobs, j)
	}
	slices.SortStableFunc(groups, func(a, b *failureGroup) int { return b.first().Compare(a.first()) })
	return groups
}

// causeOf returns the error of the task that ended a job, which the job's error quotes, or else the job's own.
func causeOf(j status.Job, tasks []status.TaskFailure) event.Failure {
	for _, t := range slices.Backward(tasks) {
		if t.At.Before(j.Start) {
			break
		}
		// The store clips long messages, and the job's is the longer of the two.
		const compared = 1000
		if !t.At.After(j.End) && t.Stack == j.Failure.Stack && strings.Contains(j.Failure.Message, t.Message[:min(len(t.Message), compared)]) {
			return t.Failure
		}
	}
	return *j.Failure
}

func (f *failureGroup) first() time.Time {
	if len(f.tasks) > 0 {
		return f.tasks[0].At
	}
	return f.jobs[0].End
}

func failureList(groups []*failureGroup) g.Node {
	var entries g.Group
	for i, group := range groups[:min(len(groups), maxFailures)] {
		key := fnv.New64()
		_, _ = key.Write([]byte(group.Message + group.Stack))
		entries = append(entries, div("entry", stableKey(fmt.Sprint(key.Sum64())), div("facts", group.facts()), failure(&group.Failure, i == 0)))
	}
	return append(entries, g.If(len(groups) > maxFailures, empty("And "+human.Plural(len(groups)-maxFailures, "earlier error")+".")))
}

// facts says where the error happened, and describes the last time that it did.
func (f *failureGroup) facts() (facts g.Group) {
	var jobs, stages []place
	for _, j := range f.jobs {
		jobs = append(jobs, place{jobURL(j.ID), fmt.Sprintf("Job %d: %s", j.ID, j.Name())})
	}
	for _, t := range f.tasks {
		label := fmt.Sprintf("Stage %d", t.Stage)
		if !slices.ContainsFunc(stages, func(p place) bool { return p.label == label }) {
			stages = append(stages, place{stageURL(t.Stage, t.StageAttempt), label})
		}
	}
	facts = g.Group{placeLinks(jobs, "job"), placeLinks(stages, "stage")}
	if len(f.tasks) == 0 {
		return append(facts, h.Span(text(clock(f.jobs[len(f.jobs)-1].End))))
	}
	last := f.tasks[len(f.tasks)-1]
	return append(facts,
		g.If(len(f.tasks) > 1, span("times", h.B(text(human.Count(len(f.tasks))+" times")))),
		h.Span(g.If(len(f.tasks) > 1, text("last in ")), textf("partition %d, attempt %d", last.Partition, last.Attempt)),
		h.Span(text("executor "), executorLink(last.Executor)),
		h.Span(text(clock(last.At))))
}

type place struct{ href, label string }

// placeLinks leads to the last few places, and counts the others.
func placeLinks(places []place, noun string) g.Node {
	earlier := max(len(places)-maxPlaces, 0)
	return g.Group{
		g.If(earlier > 0, h.Span(stableKey(noun), text(human.Plural(earlier, "earlier "+noun)))),
		g.Map(places[earlier:], func(p place) g.Node { return h.Span(stableKey(p.href), link(p.href, p.label)) }),
	}
}
