package shuffle

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/task"
)

// This file moves a whole map output from one store to another. On the way it is the number of reducers, and
// then for each the size of its frames and the frames. Numbers are little-endian and 64 bits wide.

// Export writes the output of one attempt in the form that [Store.Import] reads.
func (s *Store) Export(shuffle task.ShuffleID, attempt task.ID, to io.Writer) error {
	s.mu.RLock()
	o := s.shuffles[shuffle][attempt]
	s.mu.RUnlock()
	w := bufio.NewWriterSize(to, 256<<10) // it keeps its first error for Flush
	switch {
	case o == nil:
		return errors.New("the executor no longer has it")
	case o.lost != nil:
		return o.lost
	case o.files != nil:
		if err := o.files.export(w); err != nil {
			return err
		}
	default:
		o.held.export(w)
	}
	return w.Flush()
}

func (h *heldOutput) export(w *bufio.Writer) {
	writeWord(w, int64(h.reducers()))
	for reducer := range h.reducers() {
		writeWord(w, Block{held: h.block(reducer)}.Size())
		for _, f := range h.block(reducer) {
			_, _ = w.Write(f)
		}
	}
}

func (f *outputFiles) export(w *bufio.Writer) error {
	index, err := os.ReadFile(f.index)
	if err != nil {
		return err
	}
	data, err := os.Open(f.data)
	if err != nil {
		return err
	}
	defer data.Close()
	reducers, entries, frames := len(index)/indexEntrySize, bytes.NewReader(index), bufio.NewReader(data)
	writeWord(w, int64(reducers))
	for reducer := range reducers { // their frames follow one another in the file
		block, err := f.blockIn(entries, reducer)
		if err != nil {
			return err
		}
		writeWord(w, block.Size())
		if _, err := io.CopyN(w, frames, block.Size()); err != nil {
			return fmt.Errorf("copying %s: %w", f.data, err)
		}
	}
	if _, err := frames.ReadByte(); err == nil { // the index was cut short
		return fmt.Errorf("reading %s: %w", f.index, frame.ErrCorrupt)
	}
	return nil
}

// maxReducers is far more than any shuffle has. It keeps a damaged stream from exhausting memory.
const maxReducers = 1 << 28

// Import stores on disk what [Store.Export] wrote, under the same attempt. It checks each frame, and keeps
// nothing if one is damaged or missing.
func (s *Store) Import(shuffle task.ShuffleID, attempt task.ID, from io.Reader) error {
	r := bufio.NewReaderSize(from, 64<<10)
	reducers, err := readWord(r)
	if err != nil {
		return err
	}
	if reducers < 1 || reducers > maxReducers {
		return frame.ErrCorrupt
	}
	key := outputKey{shuffle, attempt}
	files, err := writeFiles(s.dirs, key, &heldOutput{starts: make([]int32, reducers+1)}, func(data io.Writer, _ int) error {
		size, err := readWord(r)
		if err != nil {
			return err
		}
		for f, err := range frame.ReadAll(r, size) {
			if err == nil {
				_, err = data.Write(f)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shuffles[shuffle][attempt] != nil { // an earlier copy, which tasks may be reading
		files.remove()
	} else {
		s.put(key, &output{files: files})
	}
	return nil
}

func writeWord(w *bufio.Writer, n int64) {
	_, _ = w.Write(binary.LittleEndian.AppendUint64(w.AvailableBuffer(), uint64(n)))
}

func readWord(r io.Reader) (int64, error) {
	var word [8]byte
	_, err := io.ReadFull(r, word[:])
	return int64(binary.LittleEndian.Uint64(word[:])), err
}
