package accesslog

import (
	"cmp"
	"slices"

	"github.com/hibana-go/hibana/accesslog/internal/logline"
)

// formatCounts counts the requests of a span by format. Most spans have only one.
type formatCounts []formatCount

type formatCount struct {
	format   logline.Format
	wrapper  logline.Wrapper
	requests int64
}

func (counts *formatCounts) add(format logline.Format, wrapper logline.Wrapper, requests int64) {
	for i := range *counts {
		if c := &(*counts)[i]; c.format == format && c.wrapper == wrapper {
			c.requests += requests
			return
		}
	}
	*counts = append(*counts, formatCount{format, wrapper, requests})
}

// formats lists the formats that were found, the most frequent first.
func (p *places) formats() []FoundFormat {
	var found []FoundFormat
	for s := range p.inOrder() {
		for _, c := range s.requests {
			name, wrapper := c.format.String(), c.wrapper.String()
			i := slices.IndexFunc(found, func(f FoundFormat) bool { return f.Name == name && f.Wrapper == wrapper })
			if i < 0 {
				i, found = len(found), append(found, FoundFormat{Name: name, Wrapper: wrapper})
			}
			found[i].Lines += c.requests
			found[i].Files = append(found[i].Files, s.path)
		}
	}
	for i := range found {
		slices.Sort(found[i].Files)
		found[i].Files = slices.Compact(found[i].Files)
	}
	slices.SortStableFunc(found, func(a, b FoundFormat) int { return cmp.Compare(b.Lines, a.Lines) })
	return found
}
