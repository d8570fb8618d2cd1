package plan

import "github.com/hibana-go/hibana/internal/task"

// A hot partition of a join is shared between tasks. Each computes a piece of it: some rows of the join, and
// what the rest of the stage makes of them. It stores the records that come out in a shuffle of the stage's own.
// The partition's task then passes those of all pieces to the sink, in order. So the sink sees exactly what
// it would have seen, and only the work between the join and the sink is spread.

// Share is a task's part in a partition that is shared. It is zero for any other partition.
type Share struct {
	// Shuffle has one map partition for each piece in the stage, and one reducer.
	Shuffle task.ShuffleID
	// Pieces are the one that the task computes, or all that it gathers. First is the map partition of the first.
	Pieces  []Piece
	First   int
	Gathers bool
}

// Piece is a run of the rows of a join's partition.
type Piece struct {
	// Index says which it is of Count.
	Index, Count int
	// The piece has the rows of the left records from From up to To, unless ByRows is set.
	From, To Cut
	// ByRows has the task make all the rows before its own and drop them. It suits a right side that is large,
	// since every left record may then have rows for several pieces.
	ByRows bool
	// MaxBytes is the size of stored records at which the piece stops, and leaves the rest to the task that gathers.
	// It keeps a join that multiplies its input from filling the disk.
	MaxBytes int64
}

// IsLast reports whether no piece follows.
func (p Piece) IsLast() bool { return p.Index == p.Count-1 }

// Cut is a place in a reducer's input: an offset into the records from one map partition.
type Cut struct {
	Map    int
	Offset int64
}

// DivisibleSink is a sink that can drain each piece by itself, so that no records need be stored.
type DivisibleSink interface {
	// Combine returns a partition's result, given those of its pieces.
	Combine(results [][]byte) []byte
}

// SharedJoin returns the join whose partitions the stage's tasks could share, or nil. Both its inputs must be shuffled,
// and all that follows it must work record by record. None of it may be persisted, since a block has one writer.
func (s Stage) SharedJoin() *Node {
	n := s.Node
	for !n.Persisted() && n.Traits.Has(RecordByRecord) && n.Inputs[0].Shuffle == nil {
		n = n.Inputs[0].Parent
	}
	if n.Persisted() || !n.Traits.Has(Joins) || n.Inputs[0].Shuffle == nil || n.Inputs[1].Shuffle == nil {
		return nil
	}
	return n
}
