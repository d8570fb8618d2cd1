package shuffle

import (
	"encoding/binary"
	"os"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/task"
)

// segment is map output on disk: frames in the order of their positions, written once and never copied.
// It is either one spill of a map task, or many small outputs that left memory together.
//
// After every few hundred frames comes their index, itself a frame. It holds varints: the offset of the first frame,
// and for each frame the step from the previous reducer, its member, its serial number and its size.
// So a reducer that got nothing takes no room, and memory holds only a fence for each index.
type segment struct {
	path    string
	members []member
	fences  []fence
	// first and last bound the map partitions and serial numbers of the frames. Their reducers are zero.
	first, last Position
	// users counts the members that the store has not removed. The store's lock guards it.
	users int
}

// member is a map output that has frames in a segment.
type member struct {
	attempt      task.ID
	mapPartition int32
}

// fence finds an index, whose frames end with the one at last.
type fence struct {
	last   Position
	size   int32
	offset int64
}

const framesPerIndex = 512

// remove deletes the file, which the spills of one task share. What cannot be removed goes with the scratch folder.
func (s *segment) remove() { _ = os.Remove(s.path) }

func createSegmentFile(dir string) (*frame.File, error) {
	return frame.CreateFile(dir, "shuffle-*.data")
}

// segmentWriter appends a segment to a file.
type segmentWriter struct {
	*segment
	file       *frame.File
	compressor *frame.Compressor

	index    []byte
	indexed  int
	previous Position
}

func newSegmentWriter(file *frame.File, members []member, compressor *frame.Compressor) *segmentWriter {
	return &segmentWriter{segment: &segment{path: file.Name(), members: members, first: End}, file: file, compressor: compressor}
}

// add appends the next frame, which belongs to the member with an index.
func (w *segmentWriter) add(at Position, memberIndex int, f frame.Frame) error {
	if w.indexed == 0 {
		w.index, w.previous = binary.AppendUvarint(frame.Begin(w.index), uint64(w.file.Size())), Position{}
	}
	if !f.IsCompressed() {
		f = w.compressor.Compress(f)
	}
	for _, n := range [...]int{int(at.Reducer - w.previous.Reducer), memberIndex, int(at.Serial), len(f)} {
		w.index = binary.AppendUvarint(w.index, uint64(n))
	}
	w.previous = at
	w.indexed++

	at.Reducer = 0
	if at.Before(w.first) {
		w.first = at
	}
	if w.last.Before(at) {
		w.last = at
	}
	if err := w.file.Append(f); err != nil || w.indexed < framesPerIndex {
		return err
	}
	return w.finishIndex()
}

// finishIndex writes the index of the frames since the last. It also completes the segment.
func (w *segmentWriter) finishIndex() error {
	if w.indexed == 0 {
		return nil
	}
	index := frame.Seal(w.index, w.indexed)
	w.fences, w.indexed = append(w.fences, fence{w.previous, int32(len(index)), w.file.Size()}), 0
	return w.file.Append(index)
}

// writeSegment makes a file of one segment, whose frames fill adds.
func writeSegment(dir string, members []member, compressor frame.Compressor, fill func(*segmentWriter) error) (*segment, error) {
	file, err := createSegmentFile(dir)
	if err != nil {
		return nil, err
	}
	w := newSegmentWriter(file, members, &compressor)
	if err = fill(w); err == nil {
		err = w.finishIndex()
	}
	if err == nil {
		err = file.Close()
	}
	if err != nil {
		file.Remove()
		return nil, err
	}
	return w.segment, nil
}
