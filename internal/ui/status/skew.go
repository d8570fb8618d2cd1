package status

import (
	"fmt"
	"slices"
	"time"

	"github.com/hibana-go/hibana/internal/ui/human"
)

// minFailedSkew is the least input of a partition whose size could explain a failure.
const minFailedSkew = 64 << 10

// hotPartition finds skew before a task has reported what it read, from the sizes that the shuffle's writers gave.
func (d StageDetail) hotPartition(p pace) Finding {
	sizes := d.Sizes
	// The pieces of a shared partition are smaller than the sizes say.
	if sizes.Largest == 0 || sizes.Largest < dataFactor*sizes.Median || d.Helps != 0 {
		return Finding{}
	}
	attempt := func(state State) *Task {
		i := slices.IndexFunc(d.TaskList, func(t *Task) bool { return int(t.Partition) == sizes.LargestPartition && t.State == state })
		if i < 0 {
			return nil
		}
		return d.TaskList[i]
	}
	var fate string
	switch running := attempt(Running); {
	case attempt(Succeeded) != nil:
		return Finding{}
	case running != nil && isSlow(running.workTime(), time.Duration(p.time)):
		fate = running.took()
	case attempt(Unfinished) != nil && isSlow(attempt(Unfinished).Duration, time.Duration(p.time)):
		fate = "had not ended"
	case attempt(Failed) != nil && sizes.Largest >= minFailedSkew:
		fate = "failed"
	default:
		return Finding{}
	}
	return Finding{Skew,
		fmt.Sprintf("Partition %d has %s of input against a median of %s, and its task %s.",
			sizes.LargestPartition, human.Bytes(sizes.Largest), human.Bytes(sizes.Median), fate),
		d.hotKeyAdvice()}
}

// hotKeyAdvice never suggests more partitions, nor what the engine has already done.
func (d StageDetail) hotKeyAdvice() string {
	const cause = "A few keys hold most of the data, and more partitions will not split a key. "
	const broadcast = "If one side is small, put it on the right and pass `rdd.BroadcastRight()`."
	switch {
	case d.Helps != 0 || d.HelpedBy != 0:
		return "The engine has already shared the join's hot keys between tasks. Filter out a key that means nothing, such as an empty one, before the join. " + broadcast
	case slices.ContainsFunc(d.Graph.Nodes, func(n Node) bool { return len(n.Reads) > 1 }):
		return cause + "`Join` can share a hot key between tasks when the key's rows are on its left side. " + broadcast
	default:
		return cause + "Combine before the shuffle with `ReduceByKey` or `AggregateByKey`, or spread a hot key with a salt."
	}
}
