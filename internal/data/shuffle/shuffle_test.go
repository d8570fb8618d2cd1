package shuffle

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/task"
)

func TestTableNumbersKeysAsItMeetsThem(t *testing.T) {
	forSeeds(t, func(t *testing.T, _ *Workspace, random *rand.Rand) {
		table, ids := newTable(), map[string]int32{}
		defer table.release()
		for _, b := range batchesOf(randomRecords(random)) {
			checkFind(t, table, ids, b.Keys, random.IntN(4) > 0)
		}
	})
}

// checkFind holds a table to ids, a map that it keeps up to date.
func checkFind(t *testing.T, table *table, ids map[string]int32, keys []string, insert bool) {
	t.Helper()
	for i, id := range table.find(keys, insert) {
		want, known := ids[keys[i]]
		if !known && insert {
			want = int32(len(ids))
			ids[keys[i]] = want
		} else if !known {
			want = absent
		}
		if id != want || id != absent && table.keys(nil, int(id))[0] != keys[i] {
			t.Fatalf("%q has the number %d, want %d", keys[i], id, want)
		}
	}
}

func TestSorterIsStable(t *testing.T) {
	forSeeds(t, func(t *testing.T, w *Workspace, random *rand.Rand) {
		records, order := randomRecords(random), Order{Descending: random.IntN(2) == 0}
		if random.IntN(4) == 0 {
			order.Compare = func(a, b string) int { return len(a) - len(b) }
		}
		sorter := w.NewSorter(order)
		defer sorter.Close()
		inputOf(records)(sorter.AddBatch)
		slices.SortStableFunc(records, func(a, b record) int { return order.compare(a.key, b.key) })
		sameRecords(t, recordsOf(sorter.Sorted), records)
	})
}

func TestRangesAgreeWithTheirOrder(t *testing.T) {
	forSeeds(t, func(t *testing.T, _ *Workspace, random *rand.Rand) {
		records, order := randomRecords(random), Order{Descending: random.IntN(2) == 0}
		sample := Sample{Count: int64(len(records))}
		for _, r := range records[:len(records)/3] {
			sample.Keys = append(sample.Keys, r.key)
		}
		p := Partitioner{N: 1 + random.IntN(40), Ranges: &Ranges{Descending: order.Descending}}
		p.Ranges.Fit([]Sample{sample}, p.N, order)
		for _, r := range records {
			if got, want := p.Of(r.key), p.Ranges.Search(r.key, order); got != want || got >= p.N {
				t.Fatalf("%q is in partition %d of %d, want %d", r.key, got, p.N, want)
			}
		}
	})
}

func TestGrouperKeepsTheOrderOfValues(t *testing.T) {
	forSeeds(t, func(t *testing.T, w *Workspace, random *rand.Rand) {
		records := randomRecords(random)
		cut, want := len(records)/3, map[string][2]string{}
		grouper := w.NewGrouper(2)
		defer grouper.Close()
		for side, some := range [][]record{records[:cut], records[cut:]} {
			grouper.Add(side, inputOf(some))
			for _, r := range some {
				values := want[r.key]
				values[side] += r.value
				want[r.key] = values
			}
		}
		grouper.Groups(func(g *Group) bool {
			var got [2]string
			for side := range got {
				for c := g.Next(side); c.Count > 0; c = g.Next(side) {
					got[side] += string(c.Values)
				}
			}
			if got != want[g.Key] {
				t.Errorf("%q has %q, want %q", g.Key, got, want[g.Key])
			}
			delete(want, g.Key)
			return true
		})
		if len(want) > 0 {
			t.Errorf("%d groups are missing", len(want))
		}
	})
}

func write(w *Workspace, store *Store, p *Partitioner, records []record) []task.MapOutput {
	writer := w.NewWriter(p.N)
	defer writer.Close()
	for _, b := range batchesOf(records) {
		writer.AddBatch(b, p)
	}
	return []task.MapOutput{writer.Commit(store, 1)}
}

func TestReducersGetTheirRecordsInOrderWhereverTheyAreKept(t *testing.T) {
	forSeeds(t, func(t *testing.T, w *Workspace, random *rand.Rand) {
		records, p, store := randomRecords(random), &Partitioner{N: 1 + random.IntN(9)}, NewStore("1", w.Dir)
		outputs := write(w, store, p, records)
		defer store.Remove(1)
		check := func() {
			for reducer := range p.N {
				want := slices.DeleteFunc(slices.Clone(records), func(r record) bool { return p.Of(r.key) != reducer })
				sameRecords(t, recordsOf(w.Batches(store.Frames(1, outputs, reducer))), want)
			}
		}
		check()
		greedy := w.Budget.Account(0)
		defer greedy.Release()
		greedy.Grow(w.Budget.Limit())
		if files, _ := os.ReadDir(w.Dir); len(files) != 2 {
			t.Errorf("an evicted output is in %v, want a data file and an index", files)
		}
		check()
	})
}

func TestDigestTellsOrders(t *testing.T) {
	inWorkspace(t, 1<<20, func(w *Workspace) {
		store := NewStore("1", w.Dir)
		digest := func(records ...record) uint64 {
			defer store.Remove(1)
			return write(w, store, &Partitioner{N: 1}, records)[0].Digest
		}
		a, b := record{"k", "a"}, record{"k", "b"}
		if first := digest(a, b); digest(a, b) != first || digest(b, a) == first {
			t.Error("the digest must depend on the records and their order, and nothing else")
		}
	})
}

func TestEveryDamagedByteIsAFetchError(t *testing.T) {
	inWorkspace(t, 16, func(w *Workspace) {
		store := NewStore("1", w.Dir)
		outputs := write(w, store, &Partitioner{N: 1}, []record{{"key", strings.Repeat("v", 300)}, {"last", ""}})
		defer store.Remove(1)
		files, err := filepath.Glob(filepath.Join(w.Dir, "*"))
		if w.Must(err); len(files) != 2 {
			t.Errorf("the output is in %v", files)
		}
		for _, name := range files {
			whole, err := os.ReadFile(name)
			w.Must(err)
			for i := range whole {
				flipped := slices.Clone(whole)
				flipped[i] ^= 0x10
				for _, damaged := range [][]byte{flipped, whole[:i]} {
					w.Must(os.WriteFile(name, damaged, 0o600))
					if _, ok := errors.AsType[*task.FetchError](lastError(store.Frames(1, outputs, 0))); !ok {
						t.Errorf("damage at byte %d of %s went unnoticed", i, name)
					}
				}
			}
			w.Must(os.WriteFile(name, whole, 0o600))
		}
	})
}

func lastError(frames frame.Stream) (last error) {
	for _, err := range frames {
		last = err
	}
	return last
}
