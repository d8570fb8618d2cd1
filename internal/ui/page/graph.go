package page

import (
	"fmt"
	"path"
	"strings"

	g "maragu.dev/gomponents"

	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/human"
	"github.com/hibana-go/hibana/internal/ui/status"
)

const (
	maxBands = 60
	// siteLetters is how many fit on the second line of a node.
	siteLetters = 20
)

// Sizes in pixels.
const (
	nodeWidth, nodeHeight = 150, 46
	columnGap, rowGap     = 30, 12
	bandPadding, bandHead = 14, 34
	bandGap, laneWidth    = 26, 10
	minBandWidth, corner  = 420, 8
)

type point struct{ x, y int }

// graphCard draws stages one below the other, joined by their shuffles.
func graphCard(stages []status.Stage) g.Node {
	ordered := inFlowOrder(stages)
	var bands []*band
	for _, s := range ordered[max(len(ordered)-maxBands, 0):] {
		bands = append(bands, layOut(s))
	}
	legend := g.Group{
		g.If(len(bands) < len(stages), textf("the last %d of %d stages", len(bands), len(stages))),
		span("key cached", text("cached")), span("key idle", text("skipped")), span("key shuffle", text("shuffle")),
	}
	return card("Graph", legend, div("scroll drawing", drawGraph(bands)))
}

func drawGraph(bands []*band) g.Node {
	shuffles, lanes := routes(bands)
	left, width := 1, minBandWidth
	if lanes > 0 {
		left += (lanes + 1) * laneWidth
	}
	for _, b := range bands {
		width = max(width, b.columns*(nodeWidth+columnGap)-columnGap+2*bandPadding)
	}
	var boxes, edges, nodes g.Group
	exits := map[task.ShuffleID][]point{} // from a stage's last RDD to its lane
	top := 1
	for _, b := range bands {
		height := bandHead + max(b.rows, 1)*(nodeHeight+rowGap) - rowGap + bandPadding
		at := func(c *cell) point {
			return point{left + bandPadding + c.column*(nodeWidth+columnGap), top + bandHead + c.row*(nodeHeight+rowGap)}
		}
		boxes = append(boxes, b.frame(point{left, top}, width, height))
		for _, c := range b.cells {
			p := at(c)
			middle := p.y + nodeHeight/2
			for _, input := range c.inputs {
				from := at(input)
				edges = append(edges, curve(point{from.x + nodeWidth, from.y + nodeHeight/2}, point{p.x, middle}))
			}
			if c.rdd != nil {
				nodes = append(nodes, rddNode(p, c.rdd, b.State))
			} else if exit := exits[c.shuffle]; exit != nil {
				edges = append(edges, elbows(exit[0], exit[1], exit[2], point{exit[2].x, middle}, point{p.x, middle}))
				nodes = append(nodes, shuffleNode(p, fmt.Sprintf("from stage %d", bands[shuffles[c.shuffle].from].ID)))
			} else {
				nodes = append(nodes, shuffleNode(p, fmt.Sprintf("shuffle %d", c.shuffle)))
			}
		}
		if r := shuffles[b.Writes]; r != nil && len(b.cells) > 0 {
			last, below := at(b.cells[len(b.cells)-1]), top+height+bandGap/2
			x := last.x + nodeWidth/2
			exits[b.Writes] = []point{{x, last.y + nodeHeight}, {x, below}, {left - (r.lane+1)*laneWidth, below}}
		}
		top += height + bandGap
	}
	arrow := shape("marker", "", "id", "arrow", "viewBox", "0 0 8 8", "refX", 8, "refY", 4, "markerWidth", 8, "markerHeight", 8, "markerUnits", "userSpaceOnUse", "orient", "auto")(shape("path", "", "d", "M0 0L8 4L0 8z")())
	return shape("svg", "graph", "width", left+width+1, "height", top-bandGap+1)(arrow, boxes, edges, nodes)
}

func (b *band) frame(p point, width, height int) g.Node {
	summary := b.State.String() + " · " + human.Plural(b.NumTasks, "task")
	if !b.Start.IsZero() {
		summary += " · " + human.Duration(b.Duration)
	}
	if b.Graph.Omitted > 0 {
		summary += " · " + human.Plural(b.Graph.Omitted, "earlier RDD") + " not drawn"
	}
	return shape("a", "band "+b.State.String(), "data-key", b.ID, "href", stageURL(b.ID, b.Attempt))(
		shape("rect", "", "x", p.x, "y", p.y, "width", width, "height", height, "rx", 10)(),
		shape("circle", "", "cx", p.x+bandPadding+4, "cy", p.y+18, "r", 4)(),
		shape("text", "", "x", p.x+bandPadding+14, "y", p.y+22)(shape("tspan", "name")(textf("Stage %d", b.ID)), shape("tspan", "", "dx", 8)(text(summary))),
	)
}

func rddNode(p point, n *status.Node, stage status.State) g.Node {
	class, where := "node", human.Site(n.Site)
	tip := []string{fmt.Sprintf("RDD %d: %s, %s", n.ID, n.Operation, human.Plural(n.Partitions, "partition")), n.Name, fullSite(n.Site)}
	switch {
	case n.Checkpointed:
		class, tip = class+" cached", append(tip, "Read from its checkpoint")
	case n.Level != "":
		class, tip = class+" cached", append(tip, fmt.Sprintf("%s: %s cached when the stage began", n.Level, human.Plural(n.Cached, "partition")))
	case !n.Computed:
		class, tip = class+" idle", append(tip, "Not computed: the stage read a later RDD from the cache")
	}
	if stage == status.Skipped {
		class += " idle"
	}
	title := n.Operation
	// Only a source has a path for its name, which tells the two apart in a log that lacks Named.
	if n.Named || n.Name != "" && len(n.Parents)+len(n.Reads) > 0 {
		title = n.Name
		if both := n.Operation + " " + where; len(both) <= siteLetters {
			where = both
		}
	} else if n.Name != "" && where == "" {
		where = path.Base(n.Name)
	}
	return shape("g", class)(
		shapeTip(strings.ReplaceAll(strings.Join(tip, "\n"), "\n\n", "\n")),
		shape("rect", "", "x", p.x, "y", p.y, "width", nodeWidth, "height", nodeHeight, "rx", 7)(),
		// An inner svg clips what wide letters would push past the box.
		shape("svg", "", "x", p.x+10, "y", p.y, "width", nodeWidth-14, "height", nodeHeight)(
			shape("text", "name", "y", 19)(text(human.Clip(title, 18))),
			shape("text", "site", "y", 35)(text(clipStart(where, siteLetters))),
		),
	)
}

// clipStart keeps the end of s, where a site has its line.
func clipStart(s string, limit int) string {
	if runes := []rune(s); len(runes) > limit {
		return "…" + string(runes[len(runes)-limit+1:])
	}
	return s
}

func shuffleNode(p point, label string) g.Node {
	const height = 26
	return shape("g", "node shuffle")(
		shape("rect", "", "x", p.x, "y", p.y+(nodeHeight-height)/2, "width", nodeWidth, "height", height, "rx", height/2)(),
		shape("text", "", "x", p.x+nodeWidth/2, "y", p.y+nodeHeight/2+4)(text(label)),
	)
}

// curve runs along the source's row, and bends in the last gap.
func curve(from, to point) g.Node {
	bend := to.x - columnGap
	return shape("path", "edge", "marker-end", "url(#arrow)",
		"d", fmt.Sprintf("M%d %dH%dC%d %d %d %d %d %dH%d", from.x, from.y, bend, bend+16, from.y, bend+6, to.y, to.x-8, to.y, to.x))()
}

// elbows joins points by straight lines with round corners.
func elbows(points ...point) g.Node {
	toward := func(from, to point) point {
		step := func(d int) int { return max(min(d/2, corner), -corner) }
		return point{from.x + step(to.x-from.x), from.y + step(to.y-from.y)}
	}
	d := fmt.Sprintf("M%d %d", points[0].x, points[0].y)
	for i, p := range points[1 : len(points)-1] {
		in, out := toward(p, points[i]), toward(p, points[i+2])
		d += fmt.Sprintf("L%d %dQ%d %d %d %d", in.x, in.y, p.x, p.y, out.x, out.y)
	}
	end := points[len(points)-1]
	return shape("path", "edge shuffle", "d", fmt.Sprintf("%sL%d %d", d, end.x, end.y))()
}
