package page

import (
	"maps"
	"net/url"
	"slices"
	"strconv"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/hibana-go/hibana/internal/ui/human"
)

// pager leads to the other pages of the table called name.
func pager(query url.Values, name string, current, pages int, shown string) g.Node {
	parameter := name + "-page"
	to := func(label string, page int) g.Node {
		if page == current || page < 1 || page > pages {
			return span("faint", text(label))
		}
		return viewLink(query, name, label, parameter, strconv.Itoa(page))
	}
	jump := h.Form(h.Class("view"), h.Action("#"+name),
		h.Label(text("Page "),
			h.Input(h.Type("number"), h.Name(parameter), h.Value(strconv.Itoa(current)), h.Min("1"), h.Max(strconv.Itoa(pages)), h.Required()),
			text(" of "+human.Count(pages))),
		g.Map(slices.Sorted(maps.Keys(query)), func(other string) g.Node {
			return g.If(other != parameter, h.Input(h.Type("hidden"), stableKey(other), h.Name(other), h.Value(query.Get(other))))
		}),
	)
	return div("pager", span("shown", text(shown)), to("First", 1), to("Previous", current-1), jump, to("Next", current+1), to("Last", pages))
}

// viewLink leads to a table of the same page with some parameters changed, which are given as names and values in turn.
func viewLink(query url.Values, table, label string, changes ...string) g.Node {
	changed := url.Values{}
	maps.Copy(changed, query)
	for change := range slices.Chunk(changes, 2) {
		changed.Set(change[0], change[1])
	}
	return h.A(h.Class("view"), stableKey(label), h.Href("?"+changed.Encode()+"#"+table), text(label))
}
