package accesslog

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

//go:embed report.html
var pageTemplate string

type page struct {
	Title string
	// Facts say what was read.
	Facts, Notes []string
	Figures      []figure
	Timeline     *chart
	Mix          []slice
	Errors       []errorSection
	Status       table
	// Tables come two to a row where the page is wide.
	Tables         []table
	MalformedTitle string
	Malformed      []quotation
}

// An errorSection says when the requests of a status class came, and for which endpoints.
type errorSection struct {
	Chart *chart
	Table table
}

// A figure is a tile at the top of the page. Class colours it.
type figure struct{ Name, Value, Detail, Class string }

// A slice is one status class's part of all requests, in percent.
type slice struct {
	Class, Share string
	X, Width     float64
}

type quotation struct{ Problem, Text string }

// WriteHTML writes the report as one page with charts, which has no script and loads nothing.
func (r *Report) WriteHTML(w io.Writer, title string) error {
	t, err := template.New("report").Funcs(template.FuncMap{
		"percent":  func(f float64) string { return fmt.Sprintf("%.2f%%", f) },
		"barWidth": func(f float64) string { return fmt.Sprintf("%.2f%%", max(100*f, 1)) },
		"ends":     func(when string) []string { return strings.Split(when, " to ") },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	var byClass [statusClasses]int64
	for status, n := range r.Status {
		byClass[statusClass(status)] += n
	}
	p := page{
		Title:          printable(title),
		Facts:          r.facts(),
		Notes:          r.Notes,
		Figures:        r.figures(byClass),
		Mix:            r.statusMix(byClass),
		Status:         r.statusTable(),
		Tables:         slices.Concat([]table{r.sizeTable()}, filled(r.durationTables()...), r.nameTables()),
		MalformedTitle: r.malformedTitle(),
		Malformed: convert(r.FirstMalformed, func(m MalformedLine) quotation {
			return quotation{m.problem(), printable(m.Text)}
		}),
	}
	activity := r.Activity
	if activity.Step == 0 { // as in a report that a program filled in itself
		activity = Activity{Step: r.Timeline.Step, Periods: r.Timeline.Periods}
	}
	p.Timeline = activity.chart("Requests", stackOrder...)
	server, client := r.failureTables()
	p.Errors = slices.DeleteFunc([]errorSection{{activity.chart("5xx", 5), server}, {activity.chart("4xx", 4), client}},
		func(s errorSection) bool { return s.Chart == nil && len(s.Table.Rows) == 0 })
	return t.Execute(w, p)
}

func (r *Report) facts() []string {
	var facts []string
	if r.Timeline.Step > 0 {
		facts = append(facts, r.Timeline.extent())
	}
	facts = append(facts, r.lineCounts())
	if len(r.Formats) > 0 {
		facts = append(facts, "Format: "+r.formatsFound())
	}
	if filter := r.filterApplied(); filter != "" {
		facts = append(facts, "Only "+filter)
	}
	return facts
}

func (r *Report) figures(byClass [statusClasses]int64) []figure {
	requests := r.Requests()
	if requests == 0 {
		return nil
	}
	failed := func(name string, class int) figure {
		f := figure{Name: name, Value: humanize.Comma(byClass[class]), Detail: percent(byClass[class], requests) + " of requests"}
		if byClass[class] > 0 {
			f.Class = classNames[class]
		}
		return f
	}
	figures := []figure{
		{Name: "Requests", Value: humanize.Comma(requests), Detail: "for " + counted(r.Endpoints.Distinct, "endpoint")},
		{Name: "Clients", Value: humanize.Comma(r.Clients.Distinct), Detail: "distinct"},
		failed("Server errors (5xx)", 5),
		failed("Client errors (4xx)", 4),
		{Name: "Sent", Value: humanize.BigIBytes(r.Sizes.Total), Detail: humanize.BigComma(r.Sizes.Total) + " bytes"},
		{Name: "Mean response", Value: humanize.BigIBytes(r.Sizes.roundedMean()), Detail: byteSize(r.Sizes.Min) + " to " + byteSize(r.Sizes.Max)},
	}
	if r.BusiestHour.Hits > 0 {
		figures = append(figures,
			figure{Name: "Busiest hour", Value: humanize.Comma(r.BusiestHour.Hits), Detail: r.BusiestHour.Start.Format(zonedMinute)},
			figure{Name: "Busiest minute", Value: humanize.Comma(r.BusiestMinute.Hits), Detail: r.BusiestMinute.Start.Format(zonedMinute)})
	}
	if d := r.Durations; d.Hits > 0 {
		const estimate = "estimate, within 1%"
		figures = append(figures,
			figure{Name: "Duration, p50", Value: "≈ " + timeTaken(d.P50), Detail: estimate},
			figure{Name: "Duration, p95", Value: "≈ " + timeTaken(d.P95), Detail: estimate},
			figure{Name: "Duration, p99", Value: "≈ " + timeTaken(d.P99), Detail: estimate})
	}
	if b := r.Bots; b.OutOf > 0 {
		figures = append(figures, figure{Name: "Bots", Value: percent(b.Hits, b.OutOf), Detail: counted(b.Hits, "request")})
	}
	return figures
}

func (r *Report) statusMix(byClass [statusClasses]int64) []slice {
	var mix []slice
	var x float64
	for _, class := range stackOrder {
		if n := byClass[class]; n > 0 {
			width := 100 * float64(n) / float64(r.Requests())
			mix = append(mix, slice{classNames[class], percent(n, r.Requests()), x, width})
			x += width
		}
	}
	return mix
}
