package scheduler

import (
	"slices"

	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
)

// shuffleSizes is what the map tasks of a shuffle have said of their blocks.
type shuffleSizes struct {
	byMap     []task.BlockSizes
	byReducer []int64 // their sums; nil until they are needed
}

func (z *shuffleSizes) set(mapPartition, maps int, sizes task.BlockSizes) {
	if z.byMap == nil {
		z.byMap = make([]task.BlockSizes, maps)
	}
	z.byMap[mapPartition], z.byReducer = sizes, nil
}

// ofReducers returns about how many bytes each reducer of a complete shuffle reads.
func (z *shuffleSizes) ofReducers(reducers int) []int64 {
	if len(z.byReducer) == reducers {
		return z.byReducer
	}
	z.byReducer = make([]int64, reducers)
	var rest int64
	for _, sizes := range z.byMap {
		rest += sizes.Rest
		for b := range sizes.All {
			z.byReducer[b.Reducer] += b.Bytes
		}
	}
	for i := range z.byReducer {
		z.byReducer[i] += rest / int64(reducers)
	}
	return z.byReducer
}

// measureInput returns about how many bytes each task of a ready stage reads from shuffles, or nil if that is not known.
// It counts the shuffles of which a task reads the partition with its own number, and so none behind a union or a coalesce.
func (s *Scheduler) measureInput(st *stage) (sizes []int64) {
	if len(st.inputs) == 0 || st.Helps != nil {
		return nil
	}
	seen := map[*plan.Node]bool{}
	for stack := []*plan.Node{st.Node}; len(stack) > 0; {
		n := pop(&stack)
		if seen[n] || n.SelfContained() || n.Traits.Has(plan.Concatenates) || n.Persisted() && slices.Contains(st.caches, s.caches[n.ID]) {
			continue
		}
		seen[n] = true
		for _, in := range n.Inputs {
			switch {
			case in.Shuffle == nil && in.Partitions == nil:
				stack = append(stack, in.Parent)
			case in.Shuffle != nil && !in.Whole:
				sizes = addSizes(sizes, st, s.shuffles[in.Shuffle.ID], n.Partitions)
			}
		}
	}
	return sizes
}

func addSizes(sizes []int64, st *stage, sh *shuffle, reducers int) []int64 {
	if sh == nil || sh.sizes.byMap == nil {
		return sizes
	}
	if sizes == nil {
		sizes = make([]int64, st.Tasks)
	}
	byReducer := sh.sizes.ofReducers(reducers)
	for i := range sizes {
		sizes[i] += byReducer[st.partition(i)]
	}
	return sizes
}

func (st *stage) describeSizes() event.PartitionSizes {
	if len(st.sizes) == 0 {
		return event.PartitionSizes{}
	}
	sorted := slices.Sorted(slices.Values(st.sizes))
	largest := sorted[len(sorted)-1]
	return event.PartitionSizes{Median: sorted[(len(sorted)-1)/2], Largest: largest, LargestPartition: st.partition(slices.Index(st.sizes, largest))}
}
