package status

import (
	"cmp"
	"slices"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/human"
)

// Graph is the RDDs of a stage. It never changes once built.
type Graph struct {
	// Nodes has the stage's last RDD first.
	Nodes []Node
	// Omitted counts the RDDs past the store's limit.
	Omitted int
}

// Node is an RDD as one attempt at a stage found it.
type Node struct {
	event.RDD
	// Cached is how many of its partitions were in the cache.
	Cached int
	// Computed is false for an RDD that was wholly cached or checkpointed, and for those behind it.
	Computed bool
	// Earlier is a stage that had already computed it in full, if there is one.
	Earlier task.StageID
	// WasPersisted is set if it had a storage level in that stage.
	WasPersisted bool
}

// Label names the RDD for a sentence.
func (n Node) Label() string { return human.Call(n.Operation, n.Site) }

// computation records the attempt that last computed all of an RDD.
type computation struct {
	by        *attempt
	persisted bool
}

func (s *Store) graphOf(described event.Stage) Graph {
	kept := described.RDDs[:min(len(described.RDDs), maxGraph)]
	g := Graph{Nodes: make([]Node, len(kept)), Omitted: len(described.RDDs) - len(kept)}
	for i, r := range kept {
		r.Name = human.Clip(r.Name, maxLabel)
		largestFirst := slices.SortedStableFunc(slices.Values(r.Notes), func(a, b event.Note) int { return cmp.Compare(b.Bytes, a.Bytes) })
		r.Notes = slices.Clone(largestFirst[:min(len(largestFirst), maxNotes)])
		g.Nodes[i] = Node{RDD: r}
		if c := s.cached[r.ID]; c != nil {
			g.Nodes[i].Cached = len(c.partitions)
		}
	}
	if len(kept) > 0 {
		g.markComputed(kept[0].ID)
	}
	return g
}

func (g Graph) markComputed(id task.RDDID) {
	n := g.Node(id)
	if n == nil || n.Computed || n.Checkpointed || n.Cached > 0 && n.Cached >= n.Partitions {
		return
	}
	n.Computed = true
	for _, parent := range n.Parents {
		g.markComputed(parent)
	}
}

// Node returns an RDD of the graph, or nil.
func (g Graph) Node(id task.RDDID) *Node {
	if i := slices.IndexFunc(g.Nodes, func(n Node) bool { return n.ID == id }); i >= 0 {
		return &g.Nodes[i]
	}
	return nil
}

// noteComputed finds which RDDs of a new attempt another stage has computed before.
func (s *Store) noteComputed(a *attempt) {
	if !a.whole() {
		return
	}
	for i := range a.Graph.Nodes {
		n := &a.Graph.Nodes[i]
		if !n.Computed {
			continue
		}
		if c, ok := s.computedBy[n.ID]; ok && c.by.ID != a.ID && c.by.State != Failed && c.by.State != Killed {
			n.Earlier, n.WasPersisted = c.by.ID, c.persisted
		}
		s.computedBy[n.ID] = computation{a, n.Level != ""}
	}
}

func (s *Store) forgetComputed(a *attempt) {
	for _, n := range a.Graph.Nodes {
		if s.computedBy[n.ID].by == a {
			delete(s.computedBy, n.ID)
		}
	}
}
