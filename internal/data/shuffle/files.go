package shuffle

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"

	"github.com/zeebo/xxh3"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/sys/scratch"
)

// outputFiles is a map output on disk. The data file holds each reducer's frames in turn. The index holds,
// for each reducer, the offsets of their start and end and the xxh3 of those two, as little-endian 64-bit words.
type outputFiles struct{ data, index string }

const indexEntrySize = 24

// writeFiles writes for each reducer what earlier gives, if it is not nil, and then the held frames.
func writeFiles(dirs []string, key outputKey, held *heldOutput, earlier func(io.Writer, int) error) (_ *outputFiles, err error) {
	data, err := frame.CreateFile(scratch.Pick(dirs, key.attempt), fmt.Sprintf("shuffle-%d-%d-*.data", key.shuffle, key.attempt))
	if err != nil {
		return nil, err
	}
	files := &outputFiles{data.Name(), data.Name() + ".index"}
	defer func() {
		if err != nil {
			data.Remove()
			files.remove()
		}
	}()
	var index []byte
	for reducer := range held.reducers() {
		index = binary.LittleEndian.AppendUint64(index, uint64(data.Size()))
		if earlier != nil {
			if err := earlier(data, reducer); err != nil {
				return nil, err
			}
		}
		if err := data.Append(held.block(reducer)...); err != nil {
			return nil, err
		}
		index = binary.LittleEndian.AppendUint64(index, uint64(data.Size()))
		index = binary.LittleEndian.AppendUint64(index, xxh3.Hash(index[len(index)-16:]))
	}
	if err := data.Close(); err != nil {
		return nil, err
	}
	return files, scratch.Explain(os.WriteFile(files.index, index, 0o600))
}

func (f *outputFiles) block(reducer int) (Block, error) {
	index, err := os.Open(f.index)
	if err != nil {
		return Block{}, err
	}
	defer index.Close()
	return f.blockIn(index, reducer)
}

// blockIn reads a reducer's entry from the content of the index.
func (f *outputFiles) blockIn(index io.ReaderAt, reducer int) (Block, error) {
	var entry [indexEntrySize]byte
	if _, err := index.ReadAt(entry[:], int64(reducer)*indexEntrySize); err != nil {
		return Block{}, fmt.Errorf("reading %s: %w", f.index, err)
	}
	if xxh3.Hash(entry[:16]) != binary.LittleEndian.Uint64(entry[16:]) {
		return Block{}, fmt.Errorf("reading %s: %w", f.index, frame.ErrCorrupt)
	}
	from, to := int64(binary.LittleEndian.Uint64(entry[:])), int64(binary.LittleEndian.Uint64(entry[8:]))
	return Block{file: f.data, from: from, to: to}, nil
}

func (f *outputFiles) remove() {
	// What cannot be removed goes with the scratch folder.
	_ = os.Remove(f.data)
	_ = os.Remove(f.index)
}
