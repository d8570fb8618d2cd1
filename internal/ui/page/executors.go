package page

import (
	"cmp"
	"net/url"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/access"
	"github.com/hibana-go/hibana/internal/ui/human"
	"github.com/hibana-go/hibana/internal/ui/inspect"
	"github.com/hibana-go/hibana/internal/ui/status"
)

func (v view) executors() document {
	executors := v.Store.Executors()
	var live, cores int
	var budget, cached int64
	for _, e := range executors {
		if !e.Ended() {
			live, cores, budget, cached = live+1, cores+e.Cores, budget+e.Memory, cached+e.MemoryBytes
		}
	}
	list := empty("No executor has started yet.")
	if len(executors) > 0 {
		list = v.executorTable(executors)
	}
	driverIsApart := !slices.ContainsFunc(executors, func(e status.Executor) bool { return e.ID == inspect.Driver })
	return livePage("Executors",
		heading("Executors", nil, g.If(v.Inspect != nil && driverIsApart, g.Group{span("lead", text("The driver")), inspectButtons(status.Executor{ID: inspect.Driver})})),
		tiles(
			tile("Executors", human.Count(live), human.Count(len(executors)-live)+" removed"),
			tile("Cores", human.Count(cores), human.Plural(v.app.Tasks.Running, "task")+" "+v.app.Tasks.Ongoing().String()),
			tile("Memory budget", human.Bytes(budget), human.Bytes(cached)+" cached"),
		),
		card("All executors", g.If(v.Inspect != nil && !access.IsOwner(v.request), text("logs and profiles need the token")), list),
	)
}

func (v view) executorTable(executors []status.Executor) g.Node {
	columns := slices.Concat([]column[status.Executor]{
		{title: "Executor", class: "wide", cell: func(e status.Executor) g.Node {
			state := g.If(e.Ended(), h.Span(tip("Removed "+clock(e.End)), labelledPill(status.Killed, "removed")))
			return twoLines(g.Group{h.B(text(string(e.ID))), span("beside", text(cmp.Or(e.Address, e.Host))), state}, e.Reason)
		}},
		numberColumn("Cores", human.Count, func(e status.Executor) int64 { return int64(e.Cores) }),
		{title: "Cache", key: func(e status.Executor) int64 { return e.MemoryBytes }, cell: func(e status.Executor) g.Node {
			return h.Div(tip(human.Plural(e.Blocks, "block")+"; the budget is "+human.Bytes(e.Memory)), gauge(e.MemoryBytes, e.Memory, human.Bytes(e.MemoryBytes)))
		}},
		numberColumn("On disk", human.Bytes, func(e status.Executor) int64 { return e.DiskBytes }).unlessZero(),
	}, totalColumns(func(e status.Executor) status.Totals { return e.Totals }))
	if v.Inspect != nil {
		columns = append(columns, column[status.Executor]{title: "Inspect", class: "tight", cell: func(e status.Executor) g.Node {
			return inspectButtons(e)
		}})
	}
	rowID := func(e status.Executor) string { return executorAnchor(e.ID) }
	return table[status.Executor]{name: "executors", columns: columns, rowID: rowID}.render(v.query, executors)
}

func executorName(id task.ExecutorID) string {
	if id == inspect.Driver {
		return "the driver"
	}
	return "executor " + string(id)
}

func inspectURL(id task.ExecutorID, kind inspect.Kind) string {
	return "inspect?" + url.Values{"executor": {string(id)}, "kind": {string(kind)}}.Encode()
}

// inspectButtons has only the log of an executor that has ended.
func inspectButtons(e status.Executor) g.Node {
	button := func(kind inspect.Kind, label string) g.Node {
		return h.A(h.Class("button"), h.Href(inspectURL(e.ID, kind)), g.If(kind == inspect.CPU, h.Data("wait", "Profiling…")), text(label))
	}
	return span("buttons", button(inspect.Log, "Log"),
		g.If(!e.Ended(), g.Group{button(inspect.CPU, "CPU"), button(inspect.Heap, "Heap"), button(inspect.Goroutines, "Stacks")}))
}
