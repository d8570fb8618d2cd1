package plan

import (
	"reflect"

	"github.com/hibana-go/hibana/internal/data/block"
	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
)

// Node is an RDD as jobs see it. It does not change.
type Node struct {
	ID      task.RDDID
	Origin  *Origin
	Records Records
	// Name and Storage are what the user had asked for when the node was made.
	Name    string
	Storage block.Storage
	Layout

	// These follow from the rest, and are worked out by link.
	selfContained  bool
	shortcut       shortcut
	estimatedBytes float64
}

// Layout says how an RDD is computed.
type Layout struct {
	Partitions int
	Op         Operator
	Traits     Traits
	Inputs     []Input
	// Partitioner is nil unless the partition of every key is known.
	Partitioner *shuffle.Partitioner
	// Summary, if set, runs before any job reads the RDD. It is nil in a [Node].
	Summary Summary

	// Splits tell a source's operator what to read for each partition. They are plain data, which travels with tasks.
	Splits []any
	// Hosts has the machines that store each split. It is nil if none prefers a machine.
	Hosts [][]string
	// Bytes is about how much a source reads, or zero if that is not known.
	Bytes float64
	// Path and Notes describe a source to people.
	Path         string
	Notes        []event.Note
	Checkpointed bool
	// Choices say how the engine chose to compute the RDD. They show on the page of each stage that does.
	Choices []event.Choice
}

// AddSplit adds a partition to a source.
func (l *Layout) AddSplit(split any, hosts []string) {
	if l.Hosts == nil && len(hosts) > 0 {
		l.Hosts = make([][]string, len(l.Splits), len(l.Splits)+1)
	}
	if l.Hosts != nil {
		l.Hosts = append(l.Hosts, hosts)
	}
	l.Splits = append(l.Splits, split)
	l.Partitions++
}

// Operator is code that runs in tasks: an executor.Op, executor.UntypedOp or executor.Sink.
type Operator any

// Traits are what the engine may assume of an operator without looking inside it.
type Traits uint8

const (
	// RecordByRecord says that what becomes of a record does not depend on which other records there are.
	RecordByRecord Traits = 1 << iota
	// KeepsKeys says that every key stays in its partition, so the parent's partitioner still holds.
	KeepsKeys
	// Skimmable says that a source can read an evenly spread part of a split when a sample is all that is needed.
	Skimmable
	// Concatenates says that the partitions are those of the inputs, one input after another. It needs no operator.
	Concatenates
	// Filters says that the operator keeps only some of the records.
	Filters
	// Aggregates says that it makes one record of all that share a key.
	Aggregates
	// Joins says that it joins its two inputs, and can make a [Piece] of a partition.
	Joins
)

// Has reports whether t includes a trait.
func (t Traits) Has(trait Traits) bool { return t&trait != 0 }

// Input joins a node to one of its parents.
type Input struct {
	Parent *Node
	// Shuffle carries the parent's records. It is nil if the input is narrow.
	Shuffle *Shuffle
	// Partitions returns the parent's partitions that a partition of the node reads through a narrow input.
	// Nil means the one with the same number.
	Partitions func(child int) []int
	// First is where the parent's partitions start in a node that [Concatenates].
	First int
	// Whole says that every task reads all the partitions of the shuffle.
	Whole bool

	guideParent *Node // the parent behind Shuffle.Guide
}

// Shuffle is the output of a map stage. That output is freed once no node refers to it.
type Shuffle struct {
	// ID is filled in when the layout becomes a node.
	ID task.ShuffleID
	// Writer is the sink of the map stage.
	Writer      Operator
	Partitioner *shuffle.Partitioner
	// Guide is nil unless the writer needs another input's records.
	Guide *Guide
	// InPlace says that no record leaves its partition, so to the user the input is narrow.
	InPlace bool
}

// Guide is a shuffle that must be complete before another is written, since every task that writes reads all of it.
type Guide struct {
	// Input is the one among the node's inputs whose parent has the records.
	Input int
	// Shuffle is that input's, or one that serves only as the guide.
	Shuffle *Shuffle
}

// Records stands for an RDD's record type. Unlike a [reflect.Type], it can travel to executors.
type Records interface {
	Reflect() reflect.Type
}

// Type returns the type of the node's records.
func (n *Node) Type() *codec.Type { return codec.TypeOf(n.Records.Reflect()) }

// Persisted reports whether tasks keep the node's partitions for later jobs.
func (n *Node) Persisted() bool { return n.Storage.Level != 0 }

// SelfContained reports that the node and its narrow ancestors need no shuffle, cache or particular host,
// so that the scheduler need not look at them.
func (n *Node) SelfContained() bool { return n.selfContained }

// link works out the fields that depend on the parents, which are linked already.
func (n *Node) link() {
	n.selfContained = !n.Persisted() && n.Hosts == nil
	for i, in := range n.Inputs {
		n.selfContained = n.selfContained && in.Shuffle == nil && in.Parent.selfContained
		if in.Shuffle != nil && in.Shuffle.Guide != nil {
			n.Inputs[i].guideParent = n.Inputs[in.Shuffle.Guide.Input].Parent
		}
	}
	n.shortcut = shortcutOf(n)
}

// NarrowAncestry returns n and the nodes that its tasks may compute, each once, nearest first.
func (n *Node) NarrowAncestry() []*Node {
	return n.ancestry(func(in Input) bool { return in.Shuffle == nil })
}

// Ancestry returns n and all its ancestors, each once, nearest first.
func (n *Node) Ancestry() []*Node { return n.ancestry(func(Input) bool { return true }) }

func (n *Node) ancestry(follow func(Input) bool) []*Node {
	found, seen := []*Node{n}, map[*Node]bool{n: true}
	for i := 0; i < len(found); i++ {
		for _, in := range found[i].Inputs {
			if follow(in) && !seen[in.Parent] {
				seen[in.Parent] = true
				found = append(found, in.Parent)
			}
		}
	}
	return found
}
