package plan

import (
	"context"
	"runtime"
	"slices"

	"github.com/hibana-go/hibana/internal/task"
)

// Resolve returns the RDD's node. It may list files, but runs no job. A failure is not remembered.
func (r *RDD) Resolve(ctx context.Context) (*Node, error) {
	stale, now := r.staleAncestry(func(r *RDD) version { return r.resolved })
	for _, ancestor := range stale {
		if err := ancestor.resolveAlone(ctx); err != nil {
			return nil, err
		}
		ancestor.advance(&ancestor.resolved, now)
	}
	return r.currentNode(), nil
}

// staleAncestry returns those of r and its ancestors that may have been marked since they were last dealt with,
// each after its parents. It also returns the graph's version.
func (r *RDD) staleAncestry(dealtWith func(*RDD) version) (stale []*RDD, now version) {
	r.graph.mu.Lock()
	defer r.graph.mu.Unlock()
	return r.staleAncestryLocked(dealtWith), r.graph.version
}

func (r *RDD) staleAncestryLocked(dealtWith func(*RDD) version) (stale []*RDD) {
	type visit struct {
		*RDD
		next int // index in parents
	}
	var stack []visit
	seen := map[*RDD]bool{}
	enter := func(r *RDD) {
		if !seen[r] && !r.graph.unchangedSince(dealtWith(r), r.id) {
			seen[r] = true
			stack = append(stack, visit{RDD: r})
		}
	}
	for enter(r); len(stack) > 0; {
		if top := &stack[len(stack)-1]; top.next < len(top.parents) {
			top.next++
			enter(top.parents[top.next-1])
		} else {
			stale, stack = append(stale, top.RDD), stack[:len(stack)-1]
		}
	}
	return stale
}

// advance raises one of the RDD's versions to now.
func (r *RDD) advance(dealtWith *version, now version) {
	r.graph.mu.Lock()
	defer r.graph.mu.Unlock()
	*dealtWith = max(*dealtWith, now)
}

// currentNode returns the node of a resolved RDD, with all the marks on it and its ancestors. It brings the whole
// lineage up to date in one step, so that no job sees an ancestor both before and after another goroutine checkpoints it.
func (r *RDD) currentNode() *Node {
	r.graph.mu.Lock()
	defer r.graph.mu.Unlock()
	for _, ancestor := range r.staleAncestryLocked(func(r *RDD) version { return r.refreshed }) {
		ancestor.refresh()
	}
	return r.node
}

// resolveAlone gives a first node to an RDD whose parents have theirs.
func (r *RDD) resolveAlone(ctx context.Context) error {
	r.graph.mu.Lock()
	node, err := r.node, r.err
	r.graph.mu.Unlock()
	if node != nil || err != nil {
		return err
	}
	err = r.gated(ctx, func() error {
		if r.define == nil { // it changes only under the gate
			return nil
		}
		parents := make([]*Node, len(r.parents))
		for i, parent := range r.parents {
			parents[i] = parent.currentNode()
		}
		layout, err := r.define(ctx, parents)
		if err == nil {
			r.graph.mu.Lock()
			defer r.graph.mu.Unlock()
			r.setLayout(layout)
		}
		return err
	})
	if err != nil {
		return r.origin.Blame(err)
	}
	return nil
}

// setLayout replaces the RDD's node, and lets go of the parents that the layout does not read.
// The caller holds the graph's lock.
func (r *RDD) setLayout(layout Layout) {
	g, candidates := r.graph, r.parents
	r.parents = make([]*RDD, len(layout.Inputs))
	for i, in := range layout.Inputs {
		// Inputs are in the order of the parents.
		at := slices.IndexFunc(candidates, func(parent *RDD) bool { return parent.id == in.Parent.ID })
		r.parents[i], candidates = candidates[at], candidates[at+1:]
		if in.Shuffle != nil {
			g.register(in.Shuffle)
		}
	}
	r.define, r.summary, layout.Summary = nil, layout.Summary, nil
	r.node = &Node{ID: r.id, Origin: r.origin, Records: r.Records, Name: r.name, Storage: r.storage, Layout: layout}
	r.node.link()
	r.node.estimatedBytes = estimateBytes(r.node)
}

// register gives an id to a shuffle and its guide, unless they have one, and frees their output once they are unreachable.
func (g *Graph) register(s *Shuffle) {
	if s.Guide != nil {
		g.register(s.Guide.Shuffle)
	}
	if s.ID == 0 {
		s.ID = task.ShuffleID(g.lastShuffle.Add(1))
		runtime.AddCleanup(s, g.keeper.ShuffleReleased, s.ID)
	}
}

// refresh makes a new node if the RDD's marks or its parents' nodes have changed. The caller holds the graph's lock.
func (r *RDD) refresh() {
	r.refreshed = r.graph.version
	sameParents := slices.EqualFunc(r.node.Inputs, r.parents, func(in Input, parent *RDD) bool { return in.Parent == parent.node })
	if sameParents && r.node.Name == r.name && r.node.Storage == r.storage {
		return
	}
	fresh := *r.node
	fresh.Name, fresh.Storage, fresh.Inputs = r.name, r.storage, slices.Clone(fresh.Inputs)
	for i, parent := range r.parents {
		fresh.Inputs[i].Parent = parent.node
	}
	fresh.link()
	r.node = &fresh
}
