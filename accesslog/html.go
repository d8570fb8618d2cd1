package accesslog

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math/big"

	"github.com/dustin/go-humanize"
)

//go:embed report.html
var pageTemplate string

type page struct {
	Title, Extent, LineCounts  string
	Figures                    []figure
	Timeline, Sizes            *chart
	Mix                        []slice
	Status, Clients, Endpoints table
	MalformedTitle             string
	Malformed                  []quotation
}

type figure struct{ Name, Value, Detail string }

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
		LineCounts:     r.lineCounts(),
		Figures:        r.figures(byClass),
		Timeline:       r.Timeline.chart(),
		Sizes:          r.Sizes.chart(),
		Mix:            r.statusMix(byClass),
		Status:         r.statusTable(),
		Clients:        r.rankingTable("clients", r.Clients),
		Endpoints:      r.rankingTable("endpoints", r.Endpoints),
		MalformedTitle: r.malformedTitle(),
		Malformed: convert(r.FirstMalformed, func(m MalformedLine) quotation {
			return quotation{m.problem(), printable(m.Text)}
		}),
	}
	if r.Timeline.Step > 0 {
		p.Extent = r.Timeline.extent()
	}
	return t.Execute(w, p)
}

func (r *Report) figures(byClass [statusClasses]int64) []figure {
	if r.Parsed == 0 {
		return nil
	}
	size := func(n int64) string { return humanize.BigIBytes(big.NewInt(n)) }
	return []figure{
		{"Requests", humanize.Comma(r.Parsed), "for " + humanize.Comma(r.Endpoints.Distinct) + " endpoints"},
		{"Clients", humanize.Comma(r.Clients.Distinct), "distinct"},
		{"Sent", humanize.BigIBytes(r.Sizes.Total), humanize.BigComma(r.Sizes.Total) + " bytes"},
		{"Mean response", humanize.BigIBytes(r.Sizes.roundedMean()), size(r.Sizes.Min) + " to " + size(r.Sizes.Max)},
		{"Server errors", percent(byClass[5], r.Parsed), humanize.Comma(byClass[5]) + " with a 5xx status"},
	}
}

func (r *Report) statusMix(byClass [statusClasses]int64) []slice {
	var mix []slice
	var x float64
	for _, class := range stackOrder {
		if n := byClass[class]; n > 0 {
			width := 100 * float64(n) / float64(r.Parsed)
			mix = append(mix, slice{classNames[class], percent(n, r.Parsed), x, width})
			x += width
		}
	}
	return mix
}
