package shuffle

import (
	"errors"
	"slices"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/task"
)

// Selection is the outputs in a store that the scheduler has accepted for a shuffle, indexed by reducer.
// A store may also have those of attempts that were outrun or distrusted.
type Selection struct {
	store       *Store
	holding     *holding
	fingerprint uint64
	attempts    map[task.ID]bool
	latest      *layout // guarded by the store's lock
}

// layout is where the outputs of a selection were at one version of their holding. It does not change.
type layout struct {
	version  int
	inMemory []*output
	index    frameIndex
	segments []*segment
}

var (
	// ErrUnknownSelection asks the caller of [Store.Select] to list the attempts.
	ErrUnknownSelection = errors.New("the executor has not been told which outputs are wanted")

	errMissing = errors.New("the executor no longer has it")
	errMoved   = errors.New("the output has left memory")
)

// Select returns the selection of a [Holder]. The attempts may be nil if an earlier call has listed them.
func (s *Store) Select(shuffle task.ShuffleID, fingerprint uint64, attempts []task.ID) (*Selection, error) {
	const remembered = 4
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.shuffles[shuffle]
	if h == nil {
		return nil, errMissing
	}
	for _, known := range h.selections {
		if known.fingerprint == fingerprint {
			return known, nil
		}
	}
	if len(attempts) == 0 {
		return nil, ErrUnknownSelection
	}
	selection := &Selection{store: s, holding: h, fingerprint: fingerprint, attempts: make(map[task.ID]bool, len(attempts))}
	for _, attempt := range attempts {
		selection.attempts[attempt] = true
	}
	h.selections = append([]*Selection{selection}, h.selections[:min(len(h.selections), remembered-1)]...)
	return selection, nil
}

func (s *Selection) currentLayout() (*layout, error) {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	if s.latest != nil && s.latest.version == s.holding.version {
		return s.latest, nil
	}
	l, listed := &layout{version: s.holding.version}, map[*segment]bool{}
	for attempt := range s.attempts {
		o := s.holding.outputs[attempt]
		if o == nil {
			return nil, errMissing
		}
		if o.place != nil {
			l.inMemory = append(l.inMemory, o)
		}
		for _, seg := range o.segments {
			if !listed[seg] {
				l.segments, listed[seg] = append(l.segments, seg), true
			}
		}
	}
	slices.SortFunc(l.inMemory, compareOutputs)
	l.index = newFrameIndex(framesInMemory(l.inMemory))
	s.latest = l
	return l, nil
}

// Reader is the [Cursor] over a range of a selection. It follows outputs that move to disk meanwhile.
type Reader struct {
	selection *Selection
	left      Range
	merged    Cursor // nil until the outputs have been looked up
	files     lastFile
}

// Read returns a reader, which the caller closes. The frames that it returns have been checked.
func (s *Selection) Read(r Range) *Reader { return &Reader{selection: s, left: r} }

// At implements [Cursor].
func (r *Reader) At() Position { return r.left.From }

// Take implements [Cursor].
func (r *Reader) Take() (f frame.Frame, err error) {
	if r.merged == nil {
		err = r.open()
	} else {
		f, err = r.merged.Take()
	}
	switch {
	case errors.Is(err, errMoved):
		r.merged = nil
		return nil, nil
	case err != nil:
		return nil, err
	}
	if r.left.From = r.merged.At(); !r.left.From.Before(r.left.To) {
		r.left.From = End
	}
	return f, nil
}

func (r *Reader) open() error {
	l, err := r.selection.currentLayout()
	if err != nil {
		return err
	}
	cursors := []Cursor{&memoryCursor{outputs: l.inMemory, refs: l.index.of(r.left), at: r.left.From}}
	for _, s := range l.segments {
		if c := s.newCursor(r.left, r.selection.attempts, &r.files); c.at != End {
			cursors = append(cursors, c)
		}
	}
	r.merged = Merge(cursors)
	return nil
}

// Close frees the reader's file.
func (r *Reader) Close() { r.files.close() }

// Frames returns the frames in a range of a shuffle whose outputs are all in this store.
// Its errors are those of [Directory.Blame].
func (s *Store) Frames(d *Directory, r Range) frame.Stream {
	return func(yield func(frame.Frame, error) bool) {
		for _, h := range d.Holders(r) {
			selection, err := s.Select(d.Shuffle, h.Fingerprint, h.Attempts)
			if err != nil {
				yield(nil, d.Blame(h, err))
				return
			}
			reader := selection.Read(r)
			defer reader.Close()
			for f, err := range FramesOf(reader, r) {
				if err != nil {
					err = d.Blame(h, err)
				}
				if !yield(f, err) {
					return
				}
			}
		}
	}
}
