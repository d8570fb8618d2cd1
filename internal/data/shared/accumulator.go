package shared

import (
	"cmp"
	"slices"
	"sync"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/task"
)

// Update is all that one partition added to one accumulator, encoded.
type Update struct {
	Accumulator task.AccumulatorID
	// Source is the partition of the RDD, or of the action, whose function added it.
	Source task.BlockID
	// Value holds one value, or one for each piece of a partition that tasks shared.
	Value []byte
}

// Concatenate returns one update for all those that have the same accumulator and source, with their values in order.
func Concatenate(updates []Update) (joined []Update) {
	for _, u := range updates {
		at := slices.IndexFunc(joined, func(j Update) bool { return j.Accumulator == u.Accumulator && j.Source == u.Source })
		if at < 0 {
			at, joined = len(joined), append(joined, Update{Accumulator: u.Accumulator, Source: u.Source})
		}
		joined[at].Value = append(joined[at].Value, u.Value...)
	}
	return joined
}

// Merger is the user's functions of an accumulator, on values of any type.
type Merger interface {
	// Zero returns one new value.
	Zero() codec.Values
	// MergeInto merges the one value of update into that of total.
	MergeInto(total, update codec.Values)
}

// Accumulator is a total that counts each partition once, and does not depend on the order in which tasks ended.
//
// Updates are merged by RDD and then by partition. Those of a new job nearly always come last in that order, so
// they are merged into the total so far. Only one that comes earlier has the total worked out again.
type Accumulator struct {
	ID   task.AccumulatorID
	Name string
	// Merger is nil on an executor, which has no total.
	Merger Merger
	// AnyOrder says that the order of merging does not matter and that merging never panics.
	// An update can then be forgotten once it is merged.
	AnyOrder bool

	mu      sync.Mutex
	counted map[task.BlockID]bool
	fresh   []Update

	// merging guards the rest. It is held while the user's functions run, which must not hold up Apply.
	merging sync.Mutex
	updates []Update // in order
	// total covers the first merged of the updates. It is empty if it must be worked out again.
	total  codec.Values
	merged int
}

// Apply keeps an update, unless its partition has been counted. It runs no user code.
func (a *Accumulator) Apply(u Update) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.counted == nil {
		a.counted = map[task.BlockID]bool{}
	}
	if !a.counted[u.Source] {
		a.counted[u.Source] = true
		a.fresh = append(a.fresh, u)
	}
}

// Total returns one value that the caller may change: the merge of all updates.
func (a *Accumulator) Total() codec.Values {
	a.merging.Lock()
	defer a.merging.Unlock()
	a.admitFresh()
	total := a.total
	a.total = codec.Values{} // until the merging is through, since the user's function may panic
	if total.Len() == 0 {
		total, a.merged = a.Merger.Zero(), 0
	}
	for _, u := range a.updates[a.merged:] {
		for rest, more := u.Value, true; more; more = len(rest) > 0 {
			update := total.Type().Make(1)
			var err error
			if rest, err = update.Decode(rest); err != nil {
				panic(err) // the same program encoded it
			}
			a.Merger.MergeInto(total, update)
		}
	}
	copied := total.Type().Make(1)
	copied.CopyFrom(total)
	if copied.Detach() != nil {
		return total // it cannot be copied, so the next call starts again
	}
	if a.AnyOrder {
		a.updates = nil
	}
	a.total, a.merged = total, len(a.updates)
	return copied
}

// admitFresh moves the updates that have come since the last call to their places in the order.
func (a *Accumulator) admitFresh() {
	a.mu.Lock()
	fresh := a.fresh
	a.fresh = nil
	a.mu.Unlock()
	slices.SortFunc(fresh, compareUpdates)
	inOrder := len(fresh) == 0 || len(a.updates) == 0 || compareUpdates(a.updates[len(a.updates)-1], fresh[0]) < 0
	a.updates = append(a.updates, fresh...)
	if !inOrder {
		slices.SortFunc(a.updates, compareUpdates)
		a.total = codec.Values{}
	}
}

func compareUpdates(a, b Update) int {
	return cmp.Or(cmp.Compare(a.Source.RDD, b.Source.RDD), cmp.Compare(a.Source.Partition, b.Source.Partition))
}
