package differential

// Where Hibana's shuffles fall, read from DebugString as a user would.

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

type described interface {
	NumPartitions(context.Context) (int, error)
	DebugString() string
}

// shapeOf describes a step whose inputs have the given names.
func shapeOf(ctx context.Context, d described, inputs []string) shape {
	s := shape{Partitions: must(d.NumPartitions(ctx))}
	if len(inputs) > 0 {
		s.Shuffled = parseLineage(d.DebugString()).shuffles(inputs, false)
	}
	if len(inputs) == 1 { // which the step may read several times
		s.Shuffled = slices.Compact(s.Shuffled)
	}
	return s
}

type drawnRDD struct {
	name    string
	parents []drawnEdge
}

type drawnEdge struct {
	to       *drawnRDD
	shuffled bool
}

var lineageLine = regexp.MustCompile(`^( *)(\+-|\| |)\(\d+\) \w+\[(\d+)\](?: "([^"]*)")?`)

// parseLineage returns the RDD on the first line. Each other is a parent of the last one whose text
// begins in the column where its own marker does.
func parseLineage(drawing string) (root *drawnRDD) {
	byID, byColumn := map[string]*drawnRDD{}, map[int]*drawnRDD{}
	for line := range strings.Lines(drawing) {
		match := lineageLine.FindStringSubmatch(line)
		if match == nil {
			panic("cannot read this line of DebugString: " + line)
		}
		indent, marker, id, name := len(match[1]), match[2], match[3], match[4]
		if byID[id] == nil {
			byID[id] = &drawnRDD{name: name}
		}
		if root == nil {
			root = byID[id]
		} else {
			child := byColumn[indent]
			child.parents = append(child.parents, drawnEdge{byID[id], marker == "+-"})
		}
		byColumn[indent+len(marker)] = byID[id]
	}
	return root
}

// shuffles says of each path back to one of the inputs whether it has a shuffle.
func (r *drawnRDD) shuffles(inputs []string, shuffled bool) (paths []bool) {
	if slices.Contains(inputs, r.name) {
		return []bool{shuffled}
	}
	for _, edge := range r.parents {
		paths = append(paths, edge.to.shuffles(inputs, shuffled || edge.shuffled)...)
	}
	return paths
}
