package page

import (
	"fmt"
	"slices"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/human"
	"github.com/hibana-go/hibana/internal/ui/status"
)

func (v view) stage() document {
	const gone = "There is no such stage, or it is older than the last spark.ui.retainedStages."
	attempts := v.Store.Attempts(task.StageID(v.number("id")))
	if attempts == nil {
		return notFound(gone)
	}
	attempt := attempts[0].Attempt
	if v.query.Has("attempt") {
		attempt = v.number("attempt")
	}
	d, ok := v.Store.Detail(attempts[0].ID, attempt)
	if !ok {
		return notFound(gone)
	}
	sampled := g.If(d.Sampled, text("from an even sample of "+human.Plural(len(d.TaskList), "task")))
	return livePage(fmt.Sprintf("Stage %d", d.ID),
		heading(fmt.Sprintf("Stage %d: %s", d.ID, d.Name()), pill(d.State),
			g.If(d.Job != 0, link(jobURL(d.Job), fmt.Sprintf("Job %d", d.Job))), g.If(d.Helps != 0, link(stageURL(d.Helps, 0), fmt.Sprintf("Part of stage %d", d.Helps))),
			g.If(d.HelpedBy != 0, link(stageURL(d.HelpedBy, 0), fmt.Sprintf("Hot partitions in stage %d", d.HelpedBy))),
			fact("", d.Description), fact("", fullSite(d.Site)),
			fact("started ", clock(d.Start)), attemptLinks(attempts, attempt)),
		failure(d.Failure, len(d.Failures) == 0),
		g.Map(d.Diagnose(), finding),
		g.If(!d.Start.IsZero(), tiles(
			tile("Duration", human.Duration(d.Duration), human.Duration(d.Metrics.RunTime)+" in tasks"),
			tile("Tasks", human.Count(d.Tasks.Succeeded)+"/"+human.Count(d.NumTasks), tally(d.Tasks, "none failed")),
			dataTiles(d.Metrics),
			g.If(d.Sizes.Largest > 0, tile("Largest partition", human.Bytes(d.Sizes.Largest),
				fmt.Sprintf("partition %d; the median is %s", d.Sizes.LargestPartition, human.Bytes(d.Sizes.Median)))),
		)),
		g.If(len(d.Choices) > 0, card("What the engine chose", nil, choiceTable(d.Choices))),
		g.If(len(d.Failures) > 0, card("Failed tasks", nil, failureList(groupFailures(d.Failures, nil)))),
		g.Iff(len(d.TaskList) > 0, func() g.Node { return card("Timeline", sampled, timeline(d)) }),
		g.Iff(d.Tasks.Succeeded > 0, func() g.Node { return card("Spread of tasks", sampled, quantileTable(d)) }),
		graphCard([]status.Stage{d.Stage}),
		g.If(len(d.Accumulators) > 0, card("Accumulators", text("what the stage added"), v.accumulatorTable(d.Accumulators))),
		g.If(len(d.Executors) > 1, card("By executor", nil, v.shareTable(d.Executors))),
		g.If(len(d.TaskList) > 0, card("Tasks", sampled, v.taskTable(d))),
	)
}

func attemptLinks(attempts []status.Stage, current int) g.Node {
	links := g.Group{text("attempt")}
	for _, a := range slices.Backward(attempts) {
		if a.Attempt == current {
			links = append(links, text(" "), h.B(textf("%d", a.Attempt)))
		} else {
			links = append(links, text(" "), link(stageURL(a.ID, a.Attempt), fmt.Sprint(a.Attempt)))
		}
	}
	return g.If(len(attempts) > 1, links)
}

func finding(f status.Finding) g.Node {
	return div("finding", stableKey(string(f.Cause)), h.P(h.B(text(string(f.Cause)+". ")), text(f.Problem)), h.P(h.Class("advice"), withCode(f.Advice)))
}

func choiceTable(choices []event.Choice) g.Node {
	return table[event.Choice]{name: "choices", columns: []column[event.Choice]{
		{title: "Choice", class: "wide", cell: func(c event.Choice) g.Node { return text(c.What) }},
		{title: "Why", class: "wide", cell: func(c event.Choice) g.Node { return text(c.Why) }},
	}}.render(nil, choices)
}

type spread struct {
	title  string
	format func(int64) string
	values []int64
}

func quantileTable(d status.StageDetail) g.Node {
	var rows []spread
	add := func(title string, format func(int64) string, measure func(*status.Task) int64) {
		if values := d.Quantiles(measure, 0, 0.25, 0.5, 0.75, 1); values != nil {
			rows = append(rows, spread{title, format, values})
		}
	}
	add("Run time", nanoseconds, func(t *status.Task) int64 { return int64(t.Metrics.RunTime) })
	add("Waiting", nanoseconds, func(t *status.Task) int64 { return int64(max(t.Duration-t.Metrics.RunTime, 0)) })
	for _, f := range flows {
		if f.of(d.Metrics).Bytes > 0 {
			add(f.title, human.Bytes, func(t *status.Task) int64 { return f.of(t.Metrics).Bytes })
		}
		if f.of(d.Metrics).Records > 0 {
			add(f.title+" records", human.Count, func(t *status.Task) int64 { return f.of(t.Metrics).Records })
		}
	}
	if d.Metrics.SpilledBytes > 0 {
		add("Spilled", human.Bytes, func(t *status.Task) int64 { return t.Metrics.SpilledBytes })
	}
	columns := []column[spread]{textColumn("Measure", func(s spread) string { return s.title })}
	for i, title := range []string{"Least", "25%", "Median", "75%", "Most"} {
		columns = append(columns, column[spread]{title: title, class: "number", cell: func(s spread) g.Node { return text(s.format(s.values[i])) }})
	}
	columns = append(columns, column[spread]{class: "plot", cell: func(s spread) g.Node { return boxPlot(s.values) }})
	return table[spread]{name: "quantiles", columns: columns}.render(nil, rows)
}

// boxPlot draws five quantiles on a scale from zero to the largest.
func boxPlot(q []int64) g.Node {
	at := func(n int64) string { return percent(n, q[4]) }
	tick := func(class string, n int64, top, bottom int) g.Node {
		return shape("line", class, "x1", at(n), "x2", at(n), "y1", top, "y2", bottom)()
	}
	return shape("svg", "box", "aria-hidden", true)(
		shape("line", "", "x1", at(q[0]), "x2", at(q[4]), "y1", 7, "y2", 7)(), tick("", q[0], 3, 11), tick("", q[4], 3, 11),
		shape("rect", "", "x", at(q[1]), "width", at(q[3]-q[1]), "y", 1, "height", 12)(), tick("median", q[2], 0, 14),
	)
}

func (v view) accumulatorTable(accumulators []event.Accumulator) g.Node {
	return table[event.Accumulator]{name: "accumulators", columns: []column[event.Accumulator]{
		textColumn("Name", func(a event.Accumulator) string { return a.Name }),
		{title: "Value", class: "wide", cell: func(a event.Accumulator) g.Node { return h.Code(text(a.Value)) }},
	}}.render(v.query, accumulators)
}

// totalColumns sums up the tasks of each row.
func totalColumns[T any](of func(T) status.Totals) []column[T] {
	return append([]column[T]{
		{title: "Tasks", class: "number", key: func(row T) int64 { return int64(of(row).Tasks.Started()) }, cell: func(row T) g.Node {
			return twoLines(text(human.Count(of(row).Tasks.Started())), tally(of(row).Tasks, ""))
		}},
		durationColumn("Run time", func(row T) time.Duration { return of(row).Metrics.RunTime }),
	}, dataColumns(func(row T) task.Metrics { return of(row).Metrics })...)
}

func (v view) shareTable(shares []status.ExecutorShare) g.Node {
	shares = slices.SortedFunc(slices.Values(shares), func(a, b status.ExecutorShare) int { return status.CompareExecutors(a.ID, b.ID) })
	return table[status.ExecutorShare]{name: "shares", columns: append([]column[status.ExecutorShare]{
		{title: "Executor", cell: func(e status.ExecutorShare) g.Node { return executorLink(e.ID) }},
		textColumn("Host", func(e status.ExecutorShare) string { return e.Host }),
	}, totalColumns(func(e status.ExecutorShare) status.Totals { return e.Totals })...)}.render(v.query, shares)
}

// executorOrder returns the indexes of a stage's executors, in the order of their ids.
func executorOrder(d status.StageDetail) []int {
	order := make([]int, len(d.Executors))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return status.CompareExecutors(d.Executors[a].ID, d.Executors[b].ID) })
	return order
}

func (v view) taskTable(d status.StageDetail) g.Node {
	executorRanks := make([]int64, len(d.Executors))
	for rank, i := range executorOrder(d) {
		executorRanks[i] = int64(rank)
	}
	return table[*status.Task]{name: "tasks", order: "-Duration", columns: append([]column[*status.Task]{
		idColumn("Partition", func(t *status.Task) int64 { return int64(t.Partition) }),
		{title: "Task", key: func(t *status.Task) int64 { return int64(t.ID) }, cell: func(t *status.Task) g.Node {
			return g.Group{textf("%d", t.ID), g.If(t.Speculative, span("tag", text("speculative"))),
				g.If(t.Attempt > 0 && !t.Speculative, span("tag", textf("retry %d", t.Attempt)))}
		}},
		stateColumn(func(t *status.Task) status.State { return t.State }),
		{title: "Executor", key: func(t *status.Task) int64 { return executorRanks[t.Executor] }, cell: func(t *status.Task) g.Node { return executorLink(d.Executors[t.Executor].ID) }},
		{title: "Locality", cell: func(t *status.Task) g.Node {
			if t.Locality() == status.NoPreference {
				return nothing()
			}
			return text(map[event.Locality]string{event.ProcessLocal: "process", event.NodeLocal: "host", event.Anywhere: "remote"}[t.Locality()])
		}},
		durationColumn("Launched at", func(t *status.Task) time.Duration { return t.Launch }),
		durationColumn("Duration", func(t *status.Task) time.Duration { return t.Duration }),
		durationColumn("Run time", func(t *status.Task) time.Duration { return t.Metrics.RunTime }),
	}, dataColumns(func(t *status.Task) task.Metrics { return t.Metrics })...)}.render(v.query, d.TaskList)
}
