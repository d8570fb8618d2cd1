package shuffle

import (
	"math/rand/v2"
	"slices"
	"testing"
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
