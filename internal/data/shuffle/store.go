package shuffle

import (
	"container/list"
	"sync"
	"sync/atomic"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/sys/scratch"
	"github.com/hibana-go/hibana/internal/task"
)

// Store holds the map outputs of one executor. An output stays in memory until the budget needs the room,
// and then goes to a segment together with others of its shuffle. Readers get at both through a [Selection].
type Store struct {
	executor task.ExecutorID
	dirs     []string
	lastDir  atomic.Int64

	mu       sync.Mutex
	shuffles map[task.ShuffleID]*holding
	failure  evictionFailure

	// evicting is held while outputs go to disk.
	evicting sync.Mutex
}

// holding is what a store has of one shuffle. The store's lock guards it.
type holding struct {
	outputs  map[task.ID]*output
	inMemory list.List // of *output, oldest first
	// version rises when an output moves or is removed.
	version    int
	selections []*Selection // the latest few
}

// output is what one attempt at a map task wrote.
type output struct {
	member
	// frames, in the order of their positions, is nil once the output is on disk or removed. Readers take no lock for it.
	frames   atomic.Pointer[[]placedFrame]
	segments []*segment

	// These are set while it is in memory.
	size  int64
	lease *memory.Lease
	place *list.Element
}

// NewStore returns an empty store whose files are spread over dirs.
func NewStore(executor task.ExecutorID, dirs ...string) *Store {
	return &Store{executor: executor, dirs: dirs, shuffles: map[task.ShuffleID]*holding{}}
}

// NextDir returns the folder for a new file. Calls take the store's folders in turn.
func (s *Store) NextDir() string { return scratch.Pick(s.dirs, s.lastDir.Add(1)) }

// Remove drops every output of a shuffle.
func (s *Store) Remove(shuffle task.ShuffleID) {
	var unused []*segment
	s.mu.Lock()
	if h := s.shuffles[shuffle]; h != nil {
		for attempt := range h.outputs {
			unused = append(unused, h.remove(attempt)...)
		}
	}
	delete(s.shuffles, shuffle)
	s.mu.Unlock()
	removeAll(unused)
}

// RemoveOutput drops the output of one attempt.
func (s *Store) RemoveOutput(shuffle task.ShuffleID, attempt task.ID) {
	var unused []*segment
	s.mu.Lock()
	if h := s.shuffles[shuffle]; h != nil {
		unused = h.remove(attempt)
		if len(h.outputs) == 0 {
			delete(s.shuffles, shuffle)
		}
	}
	s.mu.Unlock()
	removeAll(unused)
}

func removeAll(segments []*segment) {
	for _, s := range segments {
		s.remove()
	}
}

// remove drops an output, if there is one, and returns the segments that nothing uses any more.
func (h *holding) remove(attempt task.ID) (unused []*segment) {
	o := h.outputs[attempt]
	if o == nil {
		return nil
	}
	delete(h.outputs, attempt)
	h.leaveMemory(o)
	for _, s := range o.segments {
		s.users--
		if s.users == 0 {
			unused = append(unused, s)
		}
	}
	return unused
}

func (h *holding) leaveMemory(o *output) {
	h.version++
	if o.place != nil {
		h.inMemory.Remove(o.place)
		o.lease.Cancel()
		o.frames.Store(nil)
		o.place, o.lease = nil, nil
	}
}

// holdingFor is called with the lock held.
func (s *Store) holdingFor(shuffle task.ShuffleID) *holding {
	if s.shuffles[shuffle] == nil {
		s.shuffles[shuffle] = &holding{outputs: map[task.ID]*output{}}
	}
	return s.shuffles[shuffle]
}

// addOnDisk adds the outputs that are the members of each of some segments.
func (s *Store) addOnDisk(shuffle task.ShuffleID, segments ...*segment) {
	var replaced []*segment
	s.mu.Lock()
	h, members := s.holdingFor(shuffle), segments[0].members
	for _, m := range members {
		replaced = append(replaced, h.remove(m.attempt)...)
		h.outputs[m.attempt] = &output{member: m, segments: segments}
	}
	for _, added := range segments {
		added.users = len(members)
	}
	s.mu.Unlock()
	removeAll(replaced)
}

// addInMemory adds an output of size bytes, which takes over what an account holds.
func (s *Store) addInMemory(shuffle task.ShuffleID, m member, frames []placedFrame, size int64, account *memory.Account, work *Workspace) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h, o := s.holdingFor(shuffle), &output{member: m, size: size}
	o.frames.Store(&frames)
	h.outputs[m.attempt], o.place = o, h.inMemory.PushBack(o)
	o.lease = account.Keep(size, eviction{s, h, o, work.Budget.Limit() / 4, work.Compression.forOutput()}.run)
}

// Adopt copies every output of a directory into the store, from a cursor over all their frames.
// They keep the ids of their attempts, so only the executor of each [task.MapOutput] changes.
func (s *Store) Adopt(d *Directory, frames Cursor, codec frame.Codec) error {
	var members []member
	memberOf := map[int32]int{}
	for i, out := range d.outputs {
		if out.Bytes > 0 {
			memberOf[int32(i)] = len(members)
			members = append(members, member{out.Attempt, int32(i)})
		}
	}
	if len(members) == 0 {
		return nil
	}
	copied, err := writeSegment(s.NextDir(), members, frame.Compressor{Codec: codec}, func(w *segmentWriter) error {
		for at := frames.At(); at != End; at = frames.At() {
			f, err := frames.Take()
			if f != nil && err == nil {
				err = w.add(at, memberOf[at.Map], f)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		s.addOnDisk(d.Shuffle, copied)
	}
	return err
}
