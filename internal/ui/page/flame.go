package page

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/hibana-go/hibana/internal/ui/inspect"
)

const (
	frameHeight = 19
	// A frame is drawn if it is at least one part in this many of the whole.
	finestFrame   = 400
	costliestRows = 20
)

// flameGraph draws callers above their callees, each as wide as its share.
func flameGraph(root *inspect.Frame, format func(int64) string) g.Node {
	var frames g.Group
	deepest := 0
	var draw func(caller *inspect.Frame, offset int64, depth int)
	draw = func(caller *inspect.Frame, offset int64, depth int) {
		for _, f := range caller.Calls {
			if f.Total < root.Total/finestFrame {
				return
			}
			deepest = max(deepest, depth+1)
			frames = append(frames, shape("svg", "frame "+origin(f.Function), "x", percent(offset, root.Total), "y", depth*frameHeight, "width", percent(f.Total, root.Total), "height", frameHeight-1)(
				shapeTip(fmt.Sprintf("%s\n%s, %s", withoutShapes(f.Function), format(f.Total), share(f.Total, root.Total))),
				shape("rect", "", "width", "100%", "height", "100%", "rx", 3)(),
				g.If(f.Total >= root.Total/50, shape("text", "", "x", 5, "y", 13)(text(shortName(f.Function)))),
			))
			draw(f, offset, depth+1)
			offset += f.Total
		}
	}
	draw(root, 0, 0)
	return div("drawing",
		div("legend", span("key user", text("your code and its libraries")), span("key engine", text("Hibana")), span("key standard", text("Go"))),
		shape("svg", "flame", "height", deepest*frameHeight)(frames))
}

func share(part, whole int64) string { return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(whole)) }

// withoutShapes drops the type arguments of a generic function, which can run to hundreds of characters.
func withoutShapes(function string) string {
	from, to := strings.Index(function, "["), strings.LastIndex(function, "]")
	if from < 0 || to < from {
		return function
	}
	return function[:from] + function[to+1:]
}

func shortName(function string) string {
	function = withoutShapes(function)
	return function[strings.LastIndex(function, "/")+1:]
}

func origin(function string) string {
	const module = "github.com/hibana-go/hibana/"
	first, _, nested := strings.Cut(withoutShapes(function), "/")
	switch {
	case strings.HasPrefix(function, module+"internal/"), strings.HasPrefix(function, module+"rdd."):
		return "engine"
	case strings.HasPrefix(function, "main."), nested && strings.Contains(first, "."):
		return "user"
	default:
		return "standard"
	}
}

func costliest(root *inspect.Frame, format func(int64) string) g.Node {
	self := map[string]int64{}
	var sum func(f *inspect.Frame)
	sum = func(f *inspect.Frame) {
		if f.Self > 0 {
			self[withoutShapes(f.Function)] += f.Self
		}
		for _, c := range f.Calls {
			sum(c)
		}
	}
	sum(root)
	functions := slices.SortedFunc(maps.Keys(self), func(a, b string) int { return cmp.Or(cmp.Compare(self[b], self[a]), cmp.Compare(a, b)) })
	return table[string]{name: "functions", columns: []column[string]{
		{title: "Function", class: "wide", cell: func(f string) g.Node { return h.Code(text(f)) }},
		{title: "In itself", class: "number", cell: func(f string) g.Node { return text(format(self[f])) }},
		{title: "Share", class: "progress", cell: func(f string) g.Node { return gauge(self[f], root.Total, share(self[f], root.Total)) }},
	}}.render(nil, functions[:min(len(functions), costliestRows)])
}
