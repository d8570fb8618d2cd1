package page

import (
	"cmp"
	"slices"

	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/status"
)

// cell is the place of an RDD, or of a shuffle that an RDD reads, in the grid of its stage.
type cell struct {
	rdd         *status.Node
	shuffle     task.ShuffleID
	row, column int
	inputs      []*cell
}

// band is a stage, laid out so that data flows from left to right.
type band struct {
	status.Stage
	cells         []*cell // the stage's last RDD is the last
	rows, columns int
}

// layOut gives each source a row of its own, and each RDD the row of its first input. So an edge
// that spans columns runs along an empty row.
func layOut(s status.Stage) *band {
	b := &band{Stage: s}
	placed := map[task.RDDID]*cell{}
	var place func(n *status.Node) *cell
	place = func(n *status.Node) *cell {
		c := &cell{rdd: n, row: b.rows}
		placed[n.ID] = c
		for _, id := range n.Parents {
			if parent := s.Graph.Node(id); parent != nil && placed[id] == nil {
				place(parent)
			}
			if placed[id] != nil && !slices.Contains(c.inputs, placed[id]) {
				c.inputs = append(c.inputs, placed[id])
			}
		}
		for _, shuffle := range n.Reads {
			c.inputs = append(c.inputs, b.add(&cell{shuffle: shuffle, row: b.rows}))
		}
		return b.add(c)
	}
	if len(s.Graph.Nodes) > 0 {
		place(&s.Graph.Nodes[0])
	}
	return b
}

func (b *band) add(c *cell) *cell {
	for _, input := range c.inputs {
		c.column = max(c.column, input.column+1)
	}
	b.cells, b.rows, b.columns = append(b.cells, c), max(b.rows, c.row+1), max(b.columns, c.column+1)
	return c
}

// inFlowOrder puts each stage after those whose shuffles it reads.
func inFlowOrder(stages []status.Stage) (ordered []status.Stage) {
	writers, seen := map[task.ShuffleID]status.Stage{}, map[task.StageID]bool{}
	for _, s := range stages {
		writers[s.Writes] = s
	}
	var visit func(s status.Stage)
	visit = func(s status.Stage) {
		if seen[s.ID] {
			return
		}
		seen[s.ID] = true
		for _, n := range s.Graph.Nodes {
			for _, shuffle := range n.Reads {
				if writer, ok := writers[shuffle]; ok {
					visit(writer)
				}
			}
		}
		ordered = append(ordered, s)
	}
	for _, s := range stages {
		visit(s)
	}
	return ordered
}

// route carries a shuffle down the left margin, from the band that writes it to those that read it.
type route struct {
	from, to int // bands
	lane     int
}

// routes gives shuffles lanes in the margin so that no two overlap, the shortest innermost.
func routes(bands []*band) (found map[task.ShuffleID]*route, lanes int) {
	found = map[task.ShuffleID]*route{}
	var all []*route
	for i, b := range bands {
		for _, c := range b.cells {
			if r := found[c.shuffle]; r != nil {
				r.to = i
			}
		}
		if b.Writes != 0 {
			found[b.Writes] = &route{from: i, to: i}
			all = append(all, found[b.Writes])
		}
	}
	slices.SortStableFunc(all, func(a, b *route) int { return cmp.Compare(a.to-a.from, b.to-b.from) })
	for i, r := range all {
		for slices.ContainsFunc(all[:i], func(o *route) bool { return o.lane == r.lane && o.from < r.to && r.from < o.to }) {
			r.lane++
		}
		if r.to > r.from {
			lanes = max(lanes, r.lane+1)
		}
	}
	return found, lanes
}
