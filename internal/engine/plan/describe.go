package plan

import (
	"fmt"
	"path"
	"strings"

	"github.com/hibana-go/hibana/internal/data/block"
)

var levelNames = [...]string{block.MemoryOnly: "MemoryOnly", block.MemoryAndDisk: "MemoryAndDisk", block.DiskOnly: "DiskOnly"}

// Describe draws a node above its ancestors, a line each. "+-" starts a stage behind a shuffle.
func (n *Node) Describe() string {
	type visit struct {
		node           *Node
		indent, marker string
	}
	var out strings.Builder
	drawn := map[*Node]bool{}
	for stack := []visit{{node: n}}; len(stack) > 0; {
		v := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		inputs := v.node.Inputs
		out.WriteString(v.indent + v.marker + v.node.line())
		if drawn[v.node] && len(inputs) > 0 {
			out.WriteString(" (as above)\n")
			continue
		}
		out.WriteString("\n")
		drawn[v.node] = true
		const deepest = 120 // or a long loop's drawing would grow with the square of its rounds
		indent := v.indent
		if len(indent) < deepest {
			indent += strings.Repeat(" ", len(v.marker))
		}
		for i := len(inputs) - 1; i >= 0; i-- {
			next := visit{node: inputs[i].Parent, indent: indent}
			if s := inputs[i].Shuffle; s != nil && !s.InPlace {
				next.marker = "+-"
			} else if len(inputs) > 1 {
				next.marker = "| "
			}
			stack = append(stack, next)
		}
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func (n *Node) line() string {
	s := fmt.Sprintf("(%d) %s[%d]", n.Partitions, n.Origin.Operation, n.ID)
	for _, name := range []string{n.Name, n.Path} {
		if name != "" {
			s += fmt.Sprintf(" %q", name)
		}
	}
	file, line := n.Origin.Position()
	s += fmt.Sprintf(" at %s:%d", path.Base(file), line)
	if n.Persisted() {
		s += " [" + levelNames[n.Storage.Level] + "]"
	}
	if n.Checkpointed {
		s += " [checkpointed]"
	}
	return s
}
