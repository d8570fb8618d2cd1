package accesslog

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"math/big"
	"strings"

	"github.com/dustin/go-humanize"
)

const barCells = 20

// WriteText writes the report as tables with bars. What came from a log is escaped, so that it
// cannot control a terminal.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "Lines  %s: %s\n", humanize.Comma(r.Lines), r.lineCounts())
	if r.Timeline.Step > 0 {
		fmt.Fprintf(out, "Time   %s\n", r.Timeline.extent())
	}
	if r.Parsed > 0 {
		writeSizes(out, r.Sizes)
		for _, t := range []table{r.statusTable(), r.rankingTable("clients", r.Clients), r.rankingTable("endpoints", r.Endpoints)} {
			writeTable(out, t, len(humanize.Comma(r.Parsed)))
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

// writeTable puts labels last, where they need no padding and may be long.
func writeTable(out io.Writer, t table, hitsWidth int) {
	fmt.Fprintf(out, "\n%s\n", t.Title)
	for _, row := range t.Rows {
		fmt.Fprintf(out, "  %*s %6s  %-*s  %s\n", hitsWidth, row.Hits, row.Share, barCells, bar(row.Bar), row.Label)
	}
}

func bar(fraction float64) string {
	eighths := max(1, int(math.Round(fraction*barCells*8)))
	return strings.Repeat("█", eighths/8) + [...]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
