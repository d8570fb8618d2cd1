package operator

import (
	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
)

// Grouping reads the values of each key of one input together.
type Grouping struct {
	Pairs PairType
	// Order is nil to keep the values as they came.
	Order      Ordering
	Descending bool
}

// Read passes each group to yield, with the format that decodes it.
func (g Grouping) Read(c *executor.Call, yield func(*shuffle.Format, *shuffle.Group) bool) bool {
	in := readPairs(c, g.Pairs, 0)
	grouper := c.Workspace().NewGrouper(1)
	defer grouper.Close()
	if g.Order == nil {
		grouper.Add(0, in.Encoded)
	} else {
		_, value := Fields(g.Pairs)
		sortKey, one := g.Order.SortKey(), value.Make(1)
		grouper.AddOrdered(in.Encoded, func(dst, value []byte) []byte {
			in.Format.Take(shuffle.Chunk{Values: value, Count: 1}, one)
			return sortKey(one, dst)
		}, g.Descending)
	}
	return grouper.Groups(func(group *shuffle.Group) bool { return yield(in.Format, group) })
}

// StreamGroup lends yield the values of a group, a batch at a time.
func StreamGroup(format *shuffle.Format, g *shuffle.Group, yield func(codec.Values) bool) {
	for chunk := g.Next(0); chunk.Count > 0 && format.Each(chunk, yield); {
		chunk = g.Next(0)
	}
}

// Sides are the two inputs of a co-group, which share a type of key.
type Sides struct{ Left, Right PairType }

// Keyed returns the operation in which op reads the sides.
func (s Sides) Keyed(op plan.Operator) Keyed {
	return Keyed{Op: op, Inputs: []PairType{s.Left, s.Right}}
}

// CoGroup passes yield each key of either side, with its values from both.
func (s Sides) CoGroup(c *executor.Call, yield func(key, left, right codec.Values) bool) bool {
	left := readPairs(c, s.Left, 0)
	right, release := readPairsAside(c, s.Right, 1)
	defer release()
	grouper := c.Workspace().NewGrouper(2)
	defer grouper.Close()
	grouper.Add(0, left.Encoded)
	grouper.Add(1, right.Encoded)
	return grouper.Groups(func(g *shuffle.Group) bool {
		key := left.Format.GroupKey(g)
		return yield(key, left.Format.Values(g, 0), right.Format.Values(g, 1))
	})
}
