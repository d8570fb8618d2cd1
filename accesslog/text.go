package accesslog

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

const barCells = 20

// WriteText writes the report as tables with bars. What came from a log is escaped, so that it
// cannot control a terminal.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	r.writeOverview(out)
	if r.Requests() > 0 {
		writeSizes(out, r.Sizes)
		for _, t := range slices.Concat([]table{r.statusTable()}, filled(r.failureTables()), filled(r.durationTables()...), r.nameTables()) {
			writeTable(out, t, len(humanize.Comma(r.Requests())))
		}
	}
	if len(r.FirstMalformed) > 0 {
		fmt.Fprintf(out, "\n%s\n", r.malformedTitle())
	}
	for _, m := range r.FirstMalformed {
		fmt.Fprintf(out, "  %s\n    %s\n", m.problem(), printable(m.Text))
	}
	return out.Flush()
}

func (r *Report) writeOverview(out io.Writer) {
	write := func(name, text string) {
		if text != "" {
			fmt.Fprintf(out, "%-6s %s\n", name, text)
		}
	}
	write("Lines", humanize.Comma(r.Lines)+": "+r.lineCounts())
	write("Format", r.formatsFound())
	write("Only", r.filterApplied())
	if r.Timeline.Step > 0 {
		write("Time", r.Timeline.extent())
	}
	if r.BusiestHour.Hits > 0 {
		write("Peak", fmt.Sprintf("%s in the hour from %s", counted(r.BusiestHour.Hits, "request"), r.BusiestHour.Start.Format(zonedMinute)))
		write("", fmt.Sprintf("%s in the minute from %s", counted(r.BusiestMinute.Hits, "request"), r.BusiestMinute.Start.Format(zonedMinute)))
	}
	if d := r.Durations; d.Hits > 0 {
		write("Took", fmt.Sprintf("p50 ≈ %s, p95 ≈ %s, p99 ≈ %s (estimates, within 1%%), max %s, over %s",
			timeTaken(d.P50), timeTaken(d.P95), timeTaken(d.P99), timeTaken(d.Max), counted(d.Hits, "request")))
	}
	if b := r.Bots; b.OutOf > 0 {
		write("Bots", fmt.Sprintf("%s: %s of the %s with a user agent", percent(b.Hits, b.OutOf), humanize.Comma(b.Hits), counted(b.OutOf, "request")))
	}
	for _, note := range r.Notes {
		write("Note", note)
	}
}

func writeSizes(out io.Writer, s Sizes) {
	fmt.Fprintf(out, "\nResponse size\n")
	width := len(humanize.BigComma(s.Total))
	write := func(name string, bytes *big.Int) {
		fmt.Fprintf(out, "  %-5s  %*s B", name, width, humanize.BigComma(bytes))
		if bytes.BitLen() > 10 {
			fmt.Fprintf(out, "  (%s)", humanize.BigIBytes(bytes))
		}
		fmt.Fprintln(out)
	}
	write("total", s.Total)
	write("mean", s.roundedMean())
	write("min", big.NewInt(s.Min))
	write("max", big.NewInt(s.Max))
}

func (s Sizes) roundedMean() *big.Int {
	mean, _ := big.NewFloat(math.Round(s.Mean)).Int(nil)
	return mean
}

// writeTable puts labels last, where they need no padding and may be long. Where rows have times,
// those take the place of the bars.
func writeTable(out io.Writer, t table, hitsWidth int) {
	fmt.Fprintf(out, "\n%s\n", t.Title)
	widths, whenWidth := []int{hitsWidth, len("100.0%"), 0}, 0
	for _, row := range append(t.Rows, row{Cells: t.Columns}) {
		for i, cell := range row.Cells {
			widths[i] = max(widths[i], len(cell))
		}
		whenWidth = max(whenWidth, len(row.When))
	}
	aligned := func(cells []string) string {
		line := " "
		for i, cell := range cells {
			if i > 0 && t.Columns != nil {
				line += " "
			}
			line += fmt.Sprintf(" %*s", widths[i], cell)
		}
		return line
	}
	if t.Columns != nil {
		fmt.Fprintln(out, aligned(t.Columns))
	}
	for _, row := range t.Rows {
		middle := fmt.Sprintf("%-*s", barCells, bar(row.Bar))
		if row.When != "" {
			middle = fmt.Sprintf("%-*s", whenWidth, row.When)
		}
		fmt.Fprintf(out, "%s  %s  %s\n", aligned(row.Cells), middle, row.Label)
	}
}

func bar(fraction float64) string {
	eighths := max(1, int(math.Round(fraction*barCells*8)))
	return strings.Repeat("█", eighths/8) + [...]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
