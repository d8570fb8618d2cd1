package accesslog

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// A table is a list of counts as the text and HTML reports show it. Its strings are printable.
type table struct {
	Title string
	Rows  []row
}

type row struct {
	Label, Hits, Share string
	Bar                float64 // of the table's longest, from 0 to 1
	Class              string  // of the status, for its colour
}

func (r *Report) table(title string, counts []Count) table {
	var most int64
	for _, c := range counts {
		most = max(most, c.Hits)
	}
	return table{title, convert(counts, func(c Count) row {
		return row{
			Label: printable(excerpt(c.Name)),
			Hits:  humanize.Comma(c.Hits),
			Share: percent(c.Hits, r.Parsed),
			Bar:   float64(c.Hits) / float64(most),
		}
	})}
}

func (r *Report) statusTable() table {
	codes := slices.Sorted(maps.Keys(r.Status))
	t := r.table("Status", convert(codes, func(code int) Count {
		return Count{strings.TrimSpace(fmt.Sprintf("%03d %s", code, http.StatusText(code))), r.Status[code]}
	}))
	for i, code := range codes {
		t.Rows[i].Class = classNames[statusClass(code)]
	}
	return t
}

var classNames = [statusClasses]string{"other", "1xx", "2xx", "3xx", "4xx", "5xx"}

func (r *Report) rankingTable(noun string, ranking Ranking) table {
	title := fmt.Sprintf("Top %s (%s of %s)", noun, humanize.Comma(int64(len(ranking.Top))), humanize.Comma(ranking.Distinct))
	return r.table(title, ranking.Top)
}

func (r *Report) lineCounts() string {
	return fmt.Sprintf("%s parsed, %s malformed, %s blank", humanize.Comma(r.Parsed), humanize.Comma(r.Malformed), humanize.Comma(r.Blank))
}

func (r *Report) malformedTitle() string {
	if shown := int64(len(r.FirstMalformed)); shown < r.Malformed {
		return fmt.Sprintf("Malformed lines (first %d of %s)", shown, humanize.Comma(r.Malformed))
	}
	return "Malformed lines"
}

func (t Timeline) extent() string {
	const layout = "2006-01-02 15:04:05"
	return t.First.Format(layout) + " to " + t.Last.Format(layout) + " UTC"
}

// percent never rounds a part to nothing or to the whole.
func percent(part, whole int64) string {
	share := 100 * float64(part) / float64(max(whole, 1))
	switch {
	case part > 0 && share < 0.1:
		return "<0.1%"
	case part < whole && share > 99.9:
		return "99.9%"
	}
	return fmt.Sprintf("%.1f%%", share)
}

// printable writes invalid UTF-8 and whatever does not print as Go escapes. Quotes and backslashes stay as logged.
func printable(s string) string {
	quoted := strconv.QuoteToGraphic(s)
	return strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(quoted[1 : len(quoted)-1])
}
