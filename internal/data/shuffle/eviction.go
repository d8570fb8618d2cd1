package shuffle

import (
	"cmp"
	"slices"
	"time"

	"github.com/hibana-go/hibana/internal/data/frame"
)

// eviction moves an output from memory to disk. It takes others of the same shuffle along, up to a quarter of the
// budget, so that files are few and a reducer reads what many small map tasks wrote for it in one piece.
type eviction struct {
	store   *Store
	holding *holding
	output  *output
	// enough is the size at which it takes no more outputs along.
	enough     int64
	compressor frame.Compressor
}

// evictionFailure remembers that the disk took no segment. The outputs then stay in memory, so nothing is lost.
// Map tasks meanwhile write their own output to disk, and so fail if the disk is still full.
type evictionFailure struct{ at time.Time }

func (f evictionFailure) isRecent() bool { return !f.at.IsZero() && time.Since(f.at) < time.Second }

// canEvict reports false if outputs could not be moved to disk a moment ago.
func (s *Store) canEvict() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.failure.isRecent()
}

func (e eviction) run() {
	e.store.evicting.Lock()
	defer e.store.evicting.Unlock()
	outputs, frames := e.choose()
	if len(outputs) == 0 {
		return
	}
	members := make([]member, len(outputs))
	for i, o := range outputs {
		members[i] = o.member
	}
	written, err := writeSegment(e.store.NextDir(), members, e.compressor, func(w *segmentWriter) error {
		for _, ref := range newFrameIndex(frames).refs {
			f := frames[ref.output][ref.frame]
			if err := w.add(f.Position, int(ref.output), f.frame); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		e.fail()
	} else if !e.replace(outputs, written) {
		written.remove()
	}
}

// choose returns the outputs to move, in the order of their map partitions, and the frames of each.
func (e eviction) choose() (outputs []*output, frames [][]placedFrame) {
	e.store.mu.Lock()
	defer e.store.mu.Unlock()
	if e.output.place == nil {
		return nil, nil // it went along with another
	}
	if e.store.failure.isRecent() {
		e.output.lease.Renew()
		return nil, nil
	}
	outputs = append(outputs, e.output)
	// Two attempts at one map partition go to different segments, in which each position then has one frame.
	taken, size := map[int32]bool{e.output.mapPartition: true}, e.output.size
	for next := e.holding.inMemory.Front(); next != nil && size < e.enough; next = next.Next() {
		if o := next.Value.(*output); !taken[o.mapPartition] {
			outputs, taken[o.mapPartition], size = append(outputs, o), true, size+o.size
		}
	}
	slices.SortFunc(outputs, compareOutputs)
	return outputs, framesInMemory(outputs)
}

func compareOutputs(a, b *output) int { return cmp.Compare(a.mapPartition, b.mapPartition) }

// framesInMemory is called with the store's lock held.
func framesInMemory(outputs []*output) [][]placedFrame {
	frames := make([][]placedFrame, len(outputs))
	for i, o := range outputs {
		frames[i] = *o.frames.Load()
	}
	return frames
}

// replace points the outputs that have not been removed meanwhile to their segment. It reports whether there are any.
func (e eviction) replace(outputs []*output, written *segment) bool {
	e.store.mu.Lock()
	defer e.store.mu.Unlock()
	segments := []*segment{written}
	for _, o := range outputs {
		if o.place != nil {
			e.holding.leaveMemory(o)
			o.segments = segments
			written.users++
		}
	}
	return written.users > 0
}

func (e eviction) fail() {
	e.store.mu.Lock()
	defer e.store.mu.Unlock()
	e.store.failure = evictionFailure{time.Now()}
	if e.output.place != nil {
		e.output.lease.Renew()
	}
}
