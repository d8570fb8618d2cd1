package plan

import "cmp"

// Nothing is known of users' functions, so sizes are guessed as query planners do when they have no statistics.
const (
	unknownSplitBytes = 8 << 20
	shareFiltered     = 0.1
	shareAggregated   = 0.5
)

// EstimatedBytes guesses the size of the node's records from that of its sources, before anything has run.
// A wrong guess may cost time, but must never change a result.
func (n *Node) EstimatedBytes() float64 { return n.estimatedBytes }

func estimateBytes(n *Node) (bytes float64) {
	if len(n.Inputs) == 0 {
		return cmp.Or(n.Bytes, float64(n.Partitions)*unknownSplitBytes)
	}
	for _, in := range n.Inputs {
		if n.Traits.Has(Concatenates) {
			bytes += in.Parent.estimatedBytes
		} else {
			bytes = max(bytes, in.Parent.estimatedBytes)
		}
	}
	switch {
	case n.Traits.Has(Filters):
		return bytes * shareFiltered
	case n.Traits.Has(Aggregates):
		return bytes * shareAggregated
	}
	return bytes
}
