package page

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/human"
	"github.com/hibana-go/hibana/internal/ui/status"
)

const rowsPerPage = 50

type column[T any] struct {
	title string
	class string
	cell  func(T) g.Node
	// key makes the column sortable.
	key func(T) int64
	// ascending makes the first click sort upward, as suits names.
	ascending bool
	// optional leaves the column out if every key is zero.
	optional bool
}

// table is sorted and paged on the server, by the query's parameters NAME-sort and NAME-page.
type table[T any] struct {
	name    string
	columns []column[T]
	// order is the default: a column's title, after a minus for descending. If empty, rows keep their order.
	order string
	// rowID names a row, for links to it.
	rowID func(T) string
}

func (t table[T]) render(query url.Values, rows []T) g.Node {
	columns := slices.DeleteFunc(slices.Clone(t.columns), func(c column[T]) bool {
		return c.optional && !slices.ContainsFunc(rows, func(row T) bool { return c.key(row) != 0 })
	})
	order := cmp.Or(query.Get(t.name+"-sort"), t.order)
	pages := (len(rows) + rowsPerPage - 1) / rowsPerPage
	current, _ := strconv.Atoi(query.Get(t.name + "-page"))
	current = max(min(current, pages), 1)
	first, end := (current-1)*rowsPerPage, min(current*rowsPerPage, len(rows))

	return g.Group{
		div("scroll", h.Table(h.ID(t.name),
			h.THead(h.Tr(g.Map(columns, func(c column[T]) g.Node {
				return columnHead(query, t.name, order, c.title, c.class, c.key != nil, c.ascending)
			}))),
			h.TBody(g.Map(t.sorted(rows, order)[first:end], func(row T) g.Node {
				return h.Tr(g.Iff(t.rowID != nil, func() g.Node { return h.ID(t.rowID(row)) }),
					g.Map(columns, func(c column[T]) g.Node { return c.renderCell(row) }))
			})),
		)),
		g.If(pages > 1, pager(query, t.name, current, pages, human.Count(first+1)+"–"+human.Count(end)+" of "+human.Count(len(rows)))),
	}
}

// renderCell keys a cell by its column's title, which is also its label on a narrow screen.
func (c column[T]) renderCell(row T) g.Node {
	return h.Td(g.If(c.title != "", stableKey(c.title)), g.If(c.class != "", h.Class(c.class)), c.cell(row))
}

func (t table[T]) sorted(rows []T, order string) []T {
	title, descending := strings.CutPrefix(order, "-")
	i := slices.IndexFunc(t.columns, func(c column[T]) bool { return c.title == title && c.key != nil })
	if i < 0 {
		return rows
	}
	ranks := make([]rank, len(rows))
	for j, row := range rows {
		ranks[j] = rank{t.columns[i].key(row), j}
	}
	sortRanks(ranks, descending)
	sorted := make([]T, len(rows))
	for j, r := range ranks {
		sorted[j] = rows[r.index]
	}
	return sorted
}

type rank struct {
	key   int64
	index int
}

func sortRanks(ranks []rank, descending bool) {
	slices.SortFunc(ranks, func(a, b rank) int {
		if a.key == b.key {
			return a.index - b.index
		}
		if a.key < b.key != descending {
			return -1
		}
		return 1
	})
}

func columnHead(query url.Values, name, order, title, class string, sortable, ascending bool) g.Node {
	if !sortable {
		return h.Th(stableKey(title), h.Class(class), text(title))
	}
	next, direction := "-"+title, "none"
	switch {
	case order == next:
		next, direction = title, "descending"
	case order == title:
		direction = "ascending"
	case ascending:
		next = title
	}
	return h.Th(stableKey(title), h.Class(class), h.Aria("sort", direction), viewLink(query, name, title, name+"-sort", next, name+"-page", "1"))
}

func textColumn[T any](title string, of func(T) string) column[T] {
	return column[T]{title: title, cell: func(row T) g.Node { return text(of(row)) }}
}

func numberColumn[T any](title string, format func(int64) string, key func(T) int64) column[T] {
	return column[T]{title: title, class: "number", key: key, cell: func(row T) g.Node {
		if key(row) == 0 {
			return nothing()
		}
		return text(format(key(row)))
	}}
}

func idColumn[T any](title string, key func(T) int64) column[T] {
	return column[T]{title: title, class: "id", key: key, cell: func(row T) g.Node { return textf("%d", key(row)) }}
}

func stateColumn[T any](of func(T) status.State) column[T] {
	return column[T]{title: "State", key: func(row T) int64 { return int64(of(row)) }, cell: func(row T) g.Node { return pill(of(row)) }}
}

func timeColumn[T any](title string, of func(T) time.Time) column[T] {
	return column[T]{title: title, class: "tight", key: func(row T) int64 { return of(row).UnixMicro() }, cell: func(row T) g.Node {
		if of(row).IsZero() {
			return nothing()
		}
		return text(clock(of(row)))
	}}
}

func durationColumn[T any](title string, of func(T) time.Duration) column[T] {
	return numberColumn(title, nanoseconds, func(row T) int64 { return int64(of(row)) })
}

func nanoseconds(n int64) string { return human.Duration(time.Duration(n)) }

func (c column[T]) unlessZero() column[T] {
	c.optional = true
	return c
}

type flow struct {
	title string
	of    func(task.Metrics) task.Volume
}

var flows = [...]flow{
	{"Input", func(m task.Metrics) task.Volume { return m.Input }},
	{"Shuffle read", func(m task.Metrics) task.Volume { return m.ShuffleRead }},
	{"Shuffle write", func(m task.Metrics) task.Volume { return m.ShuffleWrite }},
	{"Output", func(m task.Metrics) task.Volume { return m.Output }},
}

// dataColumns has a column for each kind of data that some row has.
func dataColumns[T any](metrics func(T) task.Metrics) (columns []column[T]) {
	for _, f := range flows {
		c := numberColumn(f.title, human.Bytes, func(row T) int64 { return f.of(metrics(row)).Bytes }).unlessZero()
		bytes := c.cell
		c.cell = func(row T) g.Node { return h.Span(tip(human.Plural(f.of(metrics(row)).Records, "record")), bytes(row)) }
		columns = append(columns, c)
	}
	return append(columns, numberColumn("Spilled", human.Bytes, func(row T) int64 { return metrics(row).SpilledBytes }).unlessZero())
}

// whenColumn draws each row's span within a longer one.
func whenColumn[T any](whole status.Span, of func(T) (status.Span, status.State)) column[T] {
	return column[T]{title: "When", class: "when", key: func(row T) int64 {
		s, _ := of(row)
		return s.Start.UnixMicro()
	}, cell: func(row T) g.Node {
		s, state := of(row)
		if s.Start.IsZero() {
			return nothing()
		}
		length := max(s.Duration, whole.Duration/100)
		before := max(min(s.Start.Sub(whole.Start), whole.Duration-length), 0)
		return h.Div(tip("Started "+clock(s.Start)), meter(int64(whole.Duration), segment{"gap", int64(before)}, segment{state.String(), int64(length)}))
	}}
}
