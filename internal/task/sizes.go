package task

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// BlockSize is how much one map task wrote for one reducer, before compression.
type BlockSize struct {
	Reducer int
	Bytes   int64
}

// BlockSizes is what the driver learns of the sizes of one map task's blocks. It takes a few hundred bytes at most,
// however many reducers there are: if many got records, it lists only the blocks that stand out.
type BlockSizes struct {
	// Listed holds a reducer and a size for each block, as varints.
	Listed []byte
	// Rest is the total of the blocks that are not listed.
	Rest int64
}

const maxListedSizes = 64

// SummarizeSizes returns the summary of the blocks that are not empty. It may reorder them.
func SummarizeSizes(blocks []BlockSize) (s BlockSizes) {
	for _, b := range blocks {
		s.Rest += b.Bytes
	}
	if len(blocks) > maxListedSizes {
		mean := s.Rest / int64(len(blocks))
		blocks = slices.DeleteFunc(blocks, func(b BlockSize) bool { return b.Bytes < 2*mean })
		slices.SortFunc(blocks, func(a, b BlockSize) int {
			return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Reducer, b.Reducer))
		})
	}
	for _, b := range blocks[:min(len(blocks), maxListedSizes)] {
		s.Listed = binary.AppendUvarint(binary.AppendUvarint(s.Listed, uint64(b.Reducer)), uint64(b.Bytes))
		s.Rest -= b.Bytes
	}
	return s
}

// All yields the blocks that are listed.
func (s BlockSizes) All(yield func(BlockSize) bool) {
	for rest := s.Listed; len(rest) > 0; {
		reducer, n := binary.Uvarint(rest)
		size, m := binary.Uvarint(rest[n:])
		if rest = rest[n+m:]; !yield(BlockSize{int(reducer), int64(size)}) {
			return
		}
	}
}

// Of estimates the size of a reducer's block. It takes what is not listed to be spread evenly over all reducers.
func (s BlockSizes) Of(reducer, reducers int) int64 {
	size := s.Rest / int64(reducers)
	for b := range s.All {
		if b.Reducer == reducer {
			size += b.Bytes
		}
	}
	return size
}
