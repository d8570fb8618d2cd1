package executor

import (
	"slices"

	"github.com/hibana-go/hibana/internal/engine/plan"
)

// MayFillBuffers reports whether computing a narrow input may take shuffle buffers, because an
// operator on the way reads a shuffle or brings two inputs together.
func (c *Call) MayFillBuffers(input int) bool {
	return slices.ContainsFunc(c.inputs[input].Parent.NarrowAncestry(), func(n *plan.Node) bool {
		return len(n.Inputs) > 1 && !n.Traits.Has(plan.Concatenates) || len(n.Inputs) == 1 && n.Inputs[0].Shuffle != nil
	})
}
