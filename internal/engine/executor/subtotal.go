package executor

import (
	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/shared"
	"github.com/hibana-go/hibana/internal/task"
)

// Subtotal is what one call has added to one accumulator.
type Subtotal struct {
	// Sum is empty until Start. The caller puts each value in Addend, and merges it into Sum between Before and After.
	Sum, Addend codec.Values

	accumulator task.AccumulatorID
	isolator    *codec.Isolator // nil if the type needs none
}

// Start sets the sum to one value.
func (s *Subtotal) Start(zero codec.Values) {
	s.Sum, s.Addend, s.isolator = zero, zero.Type().Make(1), codec.NewIsolator(zero.Type(), zero.Type())
}

// Before and After keep the sum from sharing memory with the addend, which the user's function may return or keep.
func (s *Subtotal) Before() {
	if s.isolator != nil {
		s.isolator.Before(s.Addend)
	}
}

// After follows the merge.
func (s *Subtotal) After() {
	if s.isolator != nil {
		s.isolator.After(s.Sum, s.Addend)
	}
}

// LockSubtotal returns the call's subtotal for an accumulator. The caller then calls UnlockSubtotal.
func (c *Call) LockSubtotal(id task.AccumulatorID) *Subtotal {
	c.mu.Lock()
	for i := range c.subtotals {
		if c.subtotals[i].accumulator == id {
			return &c.subtotals[i]
		}
	}
	c.subtotals = append(c.subtotals, Subtotal{accumulator: id})
	return &c.subtotals[len(c.subtotals)-1]
}

// UnlockSubtotal ends what LockSubtotal began.
func (c *Call) UnlockSubtotal() { c.mu.Unlock() }

// DiscardSubtotals forgets what the task has added to accumulators so far, because a later job will add it again.
// It keeps them if the task has cached a partition, since that job would then read the cache and add nothing.
func (c *Call) DiscardSubtotals() {
	if len(c.attempt.blocks) == 0 {
		c.attempt.updates = nil
	}
}

// finish takes whether the call reached the end of its partition, and returns that. Only then do its subtotals count.
func (c *Call) finish(complete bool) bool {
	c.Returned(nil)
	if !complete {
		return false
	}
	for _, s := range c.subtotals {
		if s.Sum.Len() > 0 {
			value, err := s.Sum.Append(nil)
			c.Must(err)
			c.attempt.updates = append(c.attempt.updates, shared.Update{Accumulator: s.accumulator, Source: task.BlockID{RDD: c.id, Partition: c.Partition}, Value: value})
		}
	}
	return true
}
