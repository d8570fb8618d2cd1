package accesslog

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A table is a list as the text and HTML reports show it. Its strings are printable.
type table struct {
	Title string
	// Columns names the cells, where they do not explain themselves.
	Columns []string
	Rows    []row
}

type row struct {
	Label string
	Cells []string
	// When is the time of the first and last request.
	When string
	// Bar is from 0 to 1, of the table's longest.
	Bar float64
	// Class is that of the status, for its colour.
	Class string
}

// newTable makes a row of each item. describe gives the row, with a label as logged and a bar of any scale.
func newTable[T any](title string, items []T, describe func(T) row) table {
	rows := convert(items, describe)
	var longest float64
	for _, r := range rows {
		longest = max(longest, r.Bar)
	}
	for i, label := range labels(convert(rows, func(r row) string { return r.Label })) {
		rows[i].Label, rows[i].Bar = label, rows[i].Bar/cmp.Or(longest, 1)
	}
	return table{Title: title, Rows: rows}
}

func (r *Report) countRow(name string, hits int64) row {
	return row{Label: name, Cells: []string{humanize.Comma(hits), percent(hits, r.Requests())}, Bar: float64(hits)}
}

func (r *Report) statusTable() table {
	return newTable("Status", slices.Sorted(maps.Keys(r.Status)), func(code int) row {
		counts := r.countRow(strings.TrimSpace(fmt.Sprintf("%03d %s", code, http.StatusText(code))), r.Status[code])
		counts.Class = classNames[statusClass(code)]
		return counts
	})
}

func (r *Report) rankingTable(noun string, ranking Ranking) table {
	return newTable("Top "+noun+listed(len(ranking.Top), ranking.Distinct), ranking.Top, func(c Count) row { return r.countRow(c.Name, c.Hits) })
}

func listed(shown int, distinct int64) string {
	return fmt.Sprintf(" (%s of %s)", humanize.Comma(int64(shown)), humanize.Comma(distinct))
}

// failureTables gives each failure's share of its class, not of all requests.
func (r *Report) failureTables() (server, client table) {
	tabulate := func(class string, failures Failures) table {
		return newTable(class+" by endpoint"+listed(len(failures.Top), failures.Distinct), failures.Top, func(f Failure) row {
			return row{
				Label: fmt.Sprint(f.Status, " ", cmp.Or(f.Endpoint, "(no endpoint)")),
				Cells: []string{humanize.Comma(f.Hits), percent(f.Hits, failures.Hits)},
				When:  f.when(), Bar: float64(f.Hits), Class: class,
			}
		})
	}
	return tabulate("5xx", r.ServerErrors), tabulate("4xx", r.ClientErrors)
}

func (f Failure) when() string {
	switch {
	case f.Last.IsZero():
		return "no readable time"
	case f.First.Equal(f.Last):
		return f.First.Format(time.DateTime)
	case f.First.Format(time.DateOnly) == f.Last.Format(time.DateOnly):
		return f.First.Format(time.DateTime) + " to " + f.Last.Format(time.TimeOnly)
	}
	return f.First.Format(time.DateTime) + " to " + f.Last.Format(time.DateTime)
}

func (r *Report) durationTables() []table {
	slowest := newTable("Slowest endpoints", r.Durations.Slowest, func(t Timing) row {
		return row{Label: t.Endpoint, Cells: []string{timeTaken(t.Mean), timeTaken(t.Max), humanize.Comma(t.Hits)}, Bar: float64(t.Mean)}
	})
	mostTime := newTable("Endpoints by total time", r.Durations.MostTime, func(t Timing) row {
		return row{Label: t.Endpoint, Cells: []string{timeTaken(t.Total), timeTaken(t.Mean), humanize.Comma(t.Hits)}, Bar: float64(t.Total)}
	})
	slowest.Columns, mostTime.Columns = []string{"mean", "max", "count"}, []string{"total", "mean", "count"}
	return []table{slowest, mostTime}
}

// nameTables returns the tables of clients and endpoints, and those of other names that the log has.
func (r *Report) nameTables() []table {
	return append([]table{r.rankingTable("clients", r.Clients), r.rankingTable("endpoints", r.Endpoints)}, filled(
		r.volumeTable("Clients by bytes", r.ClientsByBytes), r.volumeTable("Endpoints by bytes", r.EndpointsByBytes),
		r.rankingTable("referrers", r.Referrers), r.rankingTable("hosts", r.Hosts),
		r.rankingTable("user agents", r.UserAgents), r.rankingTable("bots", r.Bots.Agents),
	)...)
}

func (r *Report) volumeTable(title string, volumes []Volume) table {
	return newTable(title, volumes, func(v Volume) row {
		// A total past 63 bits is scaled down, together with its part.
		excess := max(r.Sizes.Total.BitLen()-63, 0)
		share := percent(v.Bytes>>excess, new(big.Int).Rsh(r.Sizes.Total, uint(excess)).Int64())
		return row{Label: v.Name, Cells: []string{byteSize(v.Bytes), share}, Bar: float64(v.Bytes)}
	})
}

// sizeTable has a row for empty responses, and one for each quadrupling of the size that occurs.
func (r *Report) sizeTable() table {
	counts := []Count{{"empty", r.Sizes.Histogram[0]}}
	for length := 1; length < len(r.Sizes.Histogram); length += 2 {
		last := min(length+1, len(r.Sizes.Histogram)-1)
		c := Count{Name: powerOfTwo(length-1) + " to under " + powerOfTwo(last)}
		for _, n := range r.Sizes.Histogram[length : last+1] {
			c.Hits += n
		}
		counts = append(counts, c)
	}
	counts = slices.DeleteFunc(counts, func(c Count) bool { return c.Hits == 0 })
	return newTable("Responses by size", counts, func(c Count) row { return r.countRow(c.Name, c.Hits) })
}

func powerOfTwo(exponent int) string {
	return strings.Replace(humanize.IBytes(1<<exponent), ".0", "", 1)
}

// filled returns the tables that have rows.
func filled(tables ...table) []table {
	return slices.DeleteFunc(tables, func(t table) bool { return len(t.Rows) == 0 })
}
