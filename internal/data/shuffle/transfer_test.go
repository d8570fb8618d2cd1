package shuffle

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/task"
)

func TestAnOutputMovesWholeOrNotAtAll(t *testing.T) {
	const shuffle, attempt, reducers = 1, 7, 5
	content := func(s *Store) (all [reducers][]byte) {
		for reducer := range all {
			for f, err := range s.Frames(shuffle, []task.MapOutput{{Attempt: attempt, Bytes: 1}}, reducer) {
				if err != nil {
					t.Fatal(err)
				}
				all[reducer] = append(all[reducer], f...)
			}
		}
		return all
	}
	for _, records := range []int{0, 10, 20_000} { // the last spills
		from := t.TempDir()
		holder := NewStore("a", from)
		work := &Workspace{Attempt: task.NewAttempt(attempt), Budget: memory.NewBudget(1 << 20), Limits: memory.Limits{Buffer: 64 << 10}, Dir: from}
		w := work.NewWriter(reducers)
		for i := range records {
			w.Add(i%3*2, strconv.Itoa(i), []byte("value"))
		}
		w.Commit(holder, shuffle)
		w.Close()
		var sent bytes.Buffer
		if err := holder.Export(shuffle, attempt, &sent); err != nil {
			t.Fatal(err)
		}

		to := t.TempDir()
		adopter, whole := NewStore("b", to), sent.Bytes()
		last := len(whole) - 1
		for _, damaged := range [][]byte{nil, whole[:last/2], whole[:last], append(whole[:last:last], whole[last]^1)} {
			if err := adopter.Import(shuffle, attempt, bytes.NewReader(damaged)); err == nil {
				t.Errorf("%d records: took %d damaged bytes of %d", records, len(damaged), len(whole))
			}
		}
		for range 2 {
			if err := adopter.Import(shuffle, attempt, bytes.NewReader(whole)); err != nil {
				t.Fatal(err)
			}
		}
		got, want := content(adopter), content(holder)
		for reducer := range want {
			if !bytes.Equal(got[reducer], want[reducer]) {
				t.Errorf("%d records: reducer %d has other frames", records, reducer)
			}
		}

		// An index that has lost its last entries must not pass for that of fewer reducers.
		if indexes, _ := filepath.Glob(filepath.Join(to, "*.index")); records > 0 {
			if len(indexes) != 1 || os.Truncate(indexes[0], indexEntrySize) != nil || adopter.Export(shuffle, attempt, &sent) == nil {
				t.Errorf("%d records: exported by a damaged index, of %v", records, indexes)
			}
		}
		adopter.Remove(shuffle)
		if left, _ := os.ReadDir(to); len(left) > 0 || adopter.Export(shuffle, attempt, &sent) == nil {
			t.Errorf("%d records: after its removal, the copy has %v", records, left)
		}
	}
}
