package shuffle

import (
	"fmt"
	"slices"
	"sync"

	"github.com/hibana-go/hibana/internal/sys/scratch"
	"github.com/hibana-go/hibana/internal/task"
)

// Directory says which executors hold the output of a shuffle. All the tasks of an executor share one,
// so that none of them does work for each map partition.
type Directory struct {
	Shuffle task.ShuffleID
	// Bytes is the size of all the output, and Digest a hash of it.
	Bytes  int64
	Digest uint64

	outputs []task.MapOutput
	holders func() []*Holder
}

// Holder is one executor's part of a [Directory].
type Holder struct {
	Executor task.ExecutorID
	// Attempts made the outputs that it holds, in the order of their map partitions. FirstMap is the first of those.
	Attempts []task.ID
	FirstMap int
	// Fingerprint is a hash of the attempts, which stands for them in requests.
	Fingerprint uint64
}

// NewDirectory returns the directory of outputs, which are indexed by map partition and must not change.
// It leaves out those that have no bytes.
func NewDirectory(id task.ShuffleID, outputs []task.MapOutput) *Directory {
	d := &Directory{Shuffle: id, outputs: outputs, holders: sync.OnceValue(func() []*Holder { return holdersOf(outputs) })}
	for _, out := range outputs {
		d.Bytes, d.Digest = d.Bytes+out.Bytes, fold(d.Digest+1, out.Digest)
	}
	return d
}

func holdersOf(outputs []task.MapOutput) (holders []*Holder) {
	byExecutor := map[task.ExecutorID]*Holder{}
	for i, out := range outputs {
		if out.Bytes == 0 {
			continue
		}
		h := byExecutor[out.Executor]
		if h == nil {
			h = &Holder{Executor: out.Executor, FirstMap: i}
			byExecutor[out.Executor], holders = h, append(holders, h)
		}
		h.Attempts = append(h.Attempts, out.Attempt)
		h.Fingerprint = fold(h.Fingerprint+1, uint64(out.Attempt))
	}
	return holders
}

// Holders returns the executors that may have frames in a range. The caller does not change the slice.
func (d *Directory) Holders(r Range) []*Holder {
	if r.From.Reducer != r.To.Reducer {
		return d.holders()
	}
	inRange := map[task.ExecutorID]bool{}
	for _, out := range d.outputs[r.From.Map:min(int(r.To.Map)+1, len(d.outputs))] {
		inRange[out.Executor] = true
	}
	var some []*Holder
	for _, h := range d.holders() {
		if inRange[h.Executor] {
			some = append(some, h)
		}
	}
	return some
}

// HeldBy returns the map partitions whose output is on some executors.
func (d *Directory) HeldBy(isChosen func(task.ExecutorID) bool) (mapPartitions []int) {
	chosen := map[task.ExecutorID]bool{}
	for _, h := range d.holders() {
		chosen[h.Executor] = isChosen(h.Executor)
	}
	for i, out := range d.outputs {
		if chosen[out.Executor] {
			mapPartitions = append(mapPartitions, i)
		}
	}
	return mapPartitions
}

// Follow returns a directory of the same attempts, at the executors that later news gives some map partitions.
// It reports whether any has moved.
func (d *Directory) Follow(later map[int]task.MapOutput) (*Directory, bool) {
	outputs, moved := slices.Clone(d.outputs), false
	for i, out := range later {
		if out.Attempt == outputs[i].Attempt && out.Executor != outputs[i].Executor {
			outputs[i].Executor, moved = out.Executor, true
		}
	}
	return NewDirectory(d.Shuffle, outputs), moved
}

// Blame returns the error of a task that could not read from a holder. That is a [*task.FetchError], which has
// the holder's output computed again, unless the cause is a shortage that will pass.
func (d *Directory) Blame(h *Holder, err error) error {
	if scratch.IsShortage(err) {
		return fmt.Errorf("reading shuffle %d from executor %s: %w", d.Shuffle, h.Executor, err)
	}
	return &task.FetchError{Shuffle: d.Shuffle, Map: h.FirstMap, Output: d.outputs[h.FirstMap], Err: err}
}
