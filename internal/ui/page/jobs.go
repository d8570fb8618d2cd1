package page

import (
	"fmt"
	"slices"
	"time"

	g "maragu.dev/gomponents"

	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/human"
	"github.com/hibana-go/hibana/internal/ui/status"
)

func (v view) jobs() document {
	jobs, app := v.Store.Jobs(), v.app
	list := empty("No job has run yet. An action, such as Count or Collect, starts one.")
	if len(jobs) > 0 {
		list = v.jobTable(jobs)
	}
	return livePage("Jobs",
		heading("Jobs", nil, text(app.ID), fact("on ", app.Master), fact("by ", app.User), fact("started ", clock(app.Start))),
		failure(app.Failure, false),
		tiles(
			tile("Uptime", human.Duration(app.Duration), human.Duration(app.Metrics.RunTime)+" in tasks"),
			tile("Jobs", human.Count(app.Jobs.Started()), tally(app.Jobs, "none failed")),
			tile("Tasks", human.Count(app.Tasks.Started()), tally(app.Tasks, "none failed")),
			dataTiles(app.Metrics),
		),
		card("All jobs", forgotten(app.Jobs.Started(), len(jobs), "job"), list),
	)
}

func (v view) jobTable(jobs []status.Job) g.Node {
	return table[status.Job]{name: "jobs", order: "-Job", columns: []column[status.Job]{
		idColumn("Job", func(j status.Job) int64 { return int64(j.ID) }),
		{title: "Action", class: "wide", cell: func(j status.Job) g.Node { return twoLines(link(jobURL(j.ID), j.Name()), j.Description) }},
		stateColumn(func(j status.Job) status.State { return j.State }),
		whenColumn(v.app.Span, func(j status.Job) (status.Span, status.State) { return j.Span, j.State }),
		durationColumn("Duration", func(j status.Job) time.Duration { return j.Duration }),
		{title: "Stages", class: "number", key: func(j status.Job) int64 { return int64(j.NumStages) }, cell: func(j status.Job) g.Node {
			done, skipped := j.StageCounts.Succeeded, j.StageCounts.Skipped
			return twoLines(textf("%d/%d", done, j.NumStages-skipped), tally(status.Counts{Skipped: skipped}, ""))
		}},
		{title: "Tasks", class: "progress", key: func(j status.Job) int64 { return int64(j.NumTasks) }, cell: func(j status.Job) g.Node { return taskProgress(j.Tasks, j.NumTasks) }},
	}}.render(v.query, jobs)
}

func (v view) job() document {
	j, ok := v.Store.Job(task.JobID(v.number("id")))
	if !ok {
		return notFound("There is no such job, or it is older than the last spark.ui.retainedJobs.")
	}
	stages := v.stagesOf(j)
	newestFirst := slices.Clone(stages)
	slices.Reverse(newestFirst)
	return livePage(fmt.Sprintf("Job %d", j.ID),
		heading(fmt.Sprintf("Job %d: %s", j.ID, j.Name()), pill(j.State), fact("", j.Description), fact("", fullSite(j.Site)), fact("pool ", j.Pool), fact("started ", clock(j.Start))),
		failure(j.Failure, true),
		tiles(
			tile("Duration", human.Duration(j.Duration), human.Duration(j.Metrics.RunTime)+" in tasks"),
			tile("Stages", human.Count(j.NumStages), tally(j.StageCounts, "none skipped")),
			tile("Tasks", human.Count(j.Tasks.Started()), tally(j.Tasks, "none failed")),
			dataTiles(j.Metrics),
		),
		g.If(len(stages) > 0, g.Group{
			graphCard(stages),
			card("Stages", forgotten(j.NumStages, len(stages), "stage"), v.stageTable(newestFirst, j.Span)),
		}),
	)
}

// stagesOf returns the job's stages in order of id, each as the job saw it.
func (v view) stagesOf(j status.Job) (stages []status.Stage) {
	for _, part := range j.Stages {
		attempts := v.Store.Attempts(part.ID)
		if attempts == nil {
			continue
		}
		// A later job may have run the stage again.
		s := attempts[max(slices.IndexFunc(attempts, func(a status.Stage) bool { return !j.Ended() || !a.Start.After(j.End) }), 0)]
		if part.State == status.Skipped || part.State == status.Pending {
			s.State, s.Span, s.Totals, s.NumTasks = part.State, status.Span{}, status.Totals{}, s.Partitions
		}
		stages = append(stages, s)
	}
	return stages
}
