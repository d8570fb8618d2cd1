package task

import (
	"slices"
	"testing"
)

func TestFewSizesAreExact(t *testing.T) {
	blocks := []BlockSize{{7, 100}, {90_000, 1 << 40}}
	s := SummarizeSizes(slices.Clone(blocks))
	if got := slices.Collect(s.All); !slices.Equal(got, blocks) || s.Rest != 0 || s.Of(8, 100_000) != 0 {
		t.Errorf("got %v and a rest of %d", got, s.Rest)
	}
}

func TestManySizesKeepWhatStandsOut(t *testing.T) {
	const reducers = 10_000
	blocks := make([]BlockSize, reducers)
	for i := range blocks {
		blocks[i] = BlockSize{i, 1000}
	}
	blocks[42].Bytes = 5_000_000
	s := SummarizeSizes(blocks)
	if hot, usual := s.Of(42, reducers), s.Of(43, reducers); len(s.Listed) > 8 || hot != 5_000_999 || usual != 999 {
		t.Errorf("%d bytes give the sizes %d and %d", len(s.Listed), hot, usual)
	}
}
