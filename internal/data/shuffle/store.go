package shuffle

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/task"
)

// Store holds the map outputs of one executor.
type Store struct {
	executor task.ExecutorID
	dirs     []string

	mu       sync.RWMutex
	shuffles map[task.ShuffleID]map[task.ID]*output
}

type outputKey struct {
	shuffle task.ShuffleID
	attempt task.ID
}

// output is held in memory, or in files, or was lost on the way from one to the other.
// It is replaced, not changed.
type output struct {
	held  *heldOutput
	lease *memory.Lease
	files *outputFiles
	lost  error
}

type heldOutput struct {
	frames []frame.Frame
	starts []int32 // each reducer's first frame, and the end
}

func (h *heldOutput) reducers() int { return len(h.starts) - 1 }

func (h *heldOutput) block(reducer int) []frame.Frame {
	return h.frames[h.starts[reducer]:h.starts[reducer+1]]
}

func (h *heldOutput) overhead() int64 { return int64(24*len(h.frames) + 4*len(h.starts) + 256) }

// NewStore returns an empty store whose files are spread over dirs.
func NewStore(executor task.ExecutorID, dirs ...string) *Store {
	return &Store{executor: executor, dirs: dirs, shuffles: map[task.ShuffleID]map[task.ID]*output{}}
}

// Block is what one map task wrote for one reducer.
type Block struct {
	held     []frame.Frame
	file     string
	from, to int64
}

// Size returns the bytes of the block's frames.
func (b Block) Size() int64 {
	size := b.to - b.from
	for _, f := range b.held {
		size += int64(len(f))
	}
	return size
}

// Frames is the block's [frame.Stream].
func (b Block) Frames(yield func(frame.Frame, error) bool) {
	if b.to > b.from {
		frame.ReadFile(b.file, b.from, b.to)(yield)
		return
	}
	frame.Of(b.held)(yield)
}

// ReadAt fills p with the block's bytes from an offset, unchecked. They must lie within the block.
func (b Block) ReadAt(p []byte, offset int64) (n int, err error) {
	if b.to > b.from {
		file, err := os.Open(b.file)
		if err != nil {
			return 0, err
		}
		defer file.Close()
		return file.ReadAt(p, b.from+offset)
	}
	for i := 0; n < len(p); i++ {
		skipped := min(offset, int64(len(b.held[i])))
		offset -= skipped
		n += copy(p[n:], b.held[i][skipped:])
	}
	return n, nil
}

// Block finds a reducer's part of an attempt's output.
func (s *Store) Block(shuffle task.ShuffleID, attempt task.ID, reducer int) (Block, error) {
	s.mu.RLock()
	o := s.shuffles[shuffle][attempt]
	s.mu.RUnlock()
	switch {
	case o == nil:
		return Block{}, errors.New("the executor no longer has it")
	case o.lost != nil:
		return Block{}, o.lost
	case o.files != nil:
		return o.files.block(reducer)
	case reducer < 0 || reducer >= o.held.reducers():
		return Block{}, fmt.Errorf("it has no partition %d", reducer)
	}
	return Block{held: o.held.block(reducer)}, nil
}

// Frames returns a reducer's part of outputs, which are all in this store, in their order.
// Its errors are of type [*task.FetchError].
func (s *Store) Frames(shuffle task.ShuffleID, outputs []task.MapOutput, reducer int) frame.Stream {
	return func(yield func(frame.Frame, error) bool) {
		var at int
		going := true
		each := func(f frame.Frame, err error) bool {
			if err != nil {
				err = &task.FetchError{Shuffle: shuffle, Map: at, Output: outputs[at], Err: err}
			}
			going = yield(f, err) && err == nil
			return going
		}
		for ; going && at < len(outputs); at++ {
			if outputs[at].Bytes == 0 {
				continue
			}
			if block, err := s.Block(shuffle, outputs[at].Attempt, reducer); err != nil {
				each(nil, err)
			} else {
				block.Frames(each)
			}
		}
	}
}

// Remove drops every output of a shuffle.
func (s *Store) Remove(shuffle task.ShuffleID) {
	s.mu.Lock()
	outputs := s.shuffles[shuffle]
	delete(s.shuffles, shuffle)
	s.mu.Unlock()
	for _, o := range outputs {
		o.free()
	}
}

// RemoveOutput drops the output of one attempt.
func (s *Store) RemoveOutput(shuffle task.ShuffleID, attempt task.ID) {
	s.mu.Lock()
	o := s.shuffles[shuffle][attempt]
	if delete(s.shuffles[shuffle], attempt); len(s.shuffles[shuffle]) == 0 {
		delete(s.shuffles, shuffle)
	}
	s.mu.Unlock()
	if o != nil {
		o.free()
	}
}

func (o *output) free() {
	if o.lease != nil {
		o.lease.Cancel()
	}
	if o.files != nil {
		o.files.remove()
	}
}

func (s *Store) add(key outputKey, o *output) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.put(key, o)
}

func (s *Store) put(key outputKey, o *output) {
	if s.shuffles[key.shuffle] == nil {
		s.shuffles[key.shuffle] = map[task.ID]*output{}
	}
	s.shuffles[key.shuffle][key.attempt] = o
}

func (s *Store) keep(key outputKey, held *heldOutput, size int64, account *memory.Account) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.put(key, &output{held: held, lease: account.Keep(size, func() { s.moveToDisk(key, held) })})
}

func (s *Store) moveToDisk(key outputKey, held *heldOutput) {
	moved := new(output)
	if moved.files, moved.lost = writeFiles(s.dirs, key, held, nil); moved.lost != nil {
		moved.files = nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shuffles[key.shuffle][key.attempt] == nil {
		moved.free()
		return
	}
	s.put(key, moved)
}
