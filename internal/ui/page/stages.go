package page

import (
	"slices"
	"strings"
	"time"

	g "maragu.dev/gomponents"

	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/human"
	"github.com/hibana-go/hibana/internal/ui/status"
)

func (v view) stages() document {
	stages := v.Store.Stages()
	list := empty("No stage has run yet.")
	if len(stages) > 0 {
		list = v.stageTable(stages, v.app.Span)
	}
	return livePage("Stages",
		heading("Stages", nil, text(human.Count(v.app.Stages.Succeeded)+" succeeded"), fact("", tally(v.app.Stages, ""))),
		card("All stages", forgotten(v.app.Stages.Started(), len(stages), "stage"), list),
	)
}

func (v view) stageTable(stages []status.Stage, within status.Span) g.Node {
	return table[status.Stage]{name: "stages", order: "-Stage", columns: append([]column[status.Stage]{
		idColumn("Stage", func(s status.Stage) int64 { return int64(s.ID) }),
		{title: "Computes", class: "wide", cell: v.stageSubject},
		stateColumn(func(s status.Stage) status.State { return s.State }),
		whenColumn(within, func(s status.Stage) (status.Span, status.State) { return s.Span, s.State }),
		durationColumn("Duration", func(s status.Stage) time.Duration { return s.Duration }),
		{title: "Tasks", class: "progress", key: func(s status.Stage) int64 { return int64(s.NumTasks) }, cell: func(s status.Stage) g.Node {
			if s.State == status.Skipped {
				return span("faint", text(human.Count(s.NumTasks)+" skipped"))
			}
			return taskProgress(s.Tasks, s.NumTasks)
		}},
	}, dataColumns(func(s status.Stage) task.Metrics { return s.Metrics })...)}.render(v.query, stages)
}

func (v view) stageSubject(s status.Stage) g.Node {
	subject := g.Group{link(stageURL(s.ID, s.Attempt), s.Name()), g.If(s.Attempt > 0, span("tag", textf("retry %d", s.Attempt)))}
	if d, ok := v.Store.Detail(s.ID, s.Attempt); ok && !s.Start.IsZero() {
		for _, f := range d.Diagnose() {
			subject = append(subject, span("tag caution", tip(f.Problem), text(string(f.Cause))))
		}
	}
	return twoLines(subject, chain(s.Graph))
}

// chain names the operations of a stage along its first parents.
func chain(graph status.Graph) string {
	if len(graph.Nodes) == 0 {
		return ""
	}
	var operations []string
	for n := &graph.Nodes[0]; n != nil && len(operations) < len(graph.Nodes); n = graph.Node(n.Parents[0]) {
		operations = append(operations, n.Operation)
		if len(n.Parents) == 0 {
			break
		}
	}
	slices.Reverse(operations)
	return strings.Join(operations, " → ")
}
