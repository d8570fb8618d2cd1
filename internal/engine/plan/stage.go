package plan

import (
	"cmp"
	"slices"

	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/task"
)

// Stage is the code that a set of tasks share. Each computes one partition of Node, and passes the records to Sink.
type Stage struct {
	Node *Node
	Sink Operator
	// SinkID stands for the sink of a result stage where an RDD's id is needed, as when accumulators count partitions.
	SinkID task.RDDID
	// Shuffle is what a map stage writes, and Partitioner how. They are zero in a result stage.
	Shuffle     task.ShuffleID
	Partitioner *shuffle.Partitioner
	// Guide is nil unless the sink reads all of a shuffle before it reads Node.
	Guide *Input
}

// MapStage returns the stage that writes a shuffled input.
func (in Input) MapStage() Stage {
	s := Stage{Node: in.Parent, Sink: in.Shuffle.Writer, Shuffle: in.Shuffle.ID, Partitioner: in.Shuffle.Partitioner}
	if guide := in.Shuffle.Guide; guide != nil {
		s.Guide = &Input{Parent: in.guideParent, Shuffle: guide.Shuffle, Whole: true}
	}
	return s
}

// Detach returns a copy of the stage to send to executors. The copy ends at shuffles, and lacks
// what only the driver needs. It has no splits either, since each task brings its own.
func (s Stage) Detach() *Stage {
	nodes := s.Node.NarrowAncestry()
	slices.SortFunc(nodes, func(a, b *Node) int { return cmp.Compare(a.ID, b.ID) }) // parents first
	copies := make(map[*Node]*Node, len(nodes))
	for _, n := range nodes {
		detached := &Node{ID: n.ID, Records: n.Records, Storage: n.Storage}
		detached.Layout = Layout{Partitions: n.Partitions, Op: n.Op, Traits: n.Traits, Inputs: make([]Input, len(n.Inputs))}
		for i, in := range n.Inputs {
			if in.Shuffle != nil {
				detached.Inputs[i] = in.detachShuffle()
			} else {
				detached.Inputs[i] = Input{Parent: copies[in.Parent], First: in.First}
			}
		}
		detached.link()
		copies[n] = detached
	}
	s.Node = copies[s.Node]
	if s.Guide != nil {
		s.Guide = new(s.Guide.detachShuffle())
	}
	return &s
}

func (in Input) detachShuffle() Input {
	return Input{Shuffle: &Shuffle{ID: in.Shuffle.ID}, Whole: in.Whole}
}

// FindShuffle returns the input through which a task of the stage could read a shuffle if nothing were cached.
func (s Stage) FindShuffle(id task.ShuffleID) (Input, bool) {
	if s.Guide != nil && s.Guide.Shuffle.ID == id {
		return *s.Guide, true
	}
	for _, n := range s.Node.NarrowAncestry() {
		for _, in := range n.Inputs {
			if in.Shuffle != nil && in.Shuffle.ID == id {
				return in, true
			}
		}
	}
	return Input{}, false
}
