package shuffle

import (
	"strconv"
	"testing"
)

func numberedRecords(from, to int) (records []record) {
	for i := from; i < to; i++ {
		records = append(records, record{key: strconv.Itoa(i)})
	}
	return records
}

func TestKeyFilterPassesAllItsKeysAndFewOthers(t *testing.T) {
	inWorkspace(t, 1<<20, func(w *Workspace) {
		passing := func(f *KeyFilter, records []record) (n int) {
			for _, b := range batchesOf(records) {
				n += len(f.positions(b.Keys, new([batchSize]uint8)))
			}
			return n
		}
		for _, keys := range []int{0, 1, 50, 20_000} {
			own := numberedRecords(0, keys)
			f := w.NewKeyFilter(inputOf(own))
			if got, others := passing(f, own), passing(f, numberedRecords(keys, keys+20_000)); got != keys || others > 200 {
				t.Errorf("a filter of %d keys passed %d of them, and %d of 20,000 others", keys, got, others)
			}
		}
		if w.NewKeyFilter(inputOf(numberedRecords(0, 70_000))) != nil {
			t.Error("a filter outgrew the limit")
		}
	})
}
