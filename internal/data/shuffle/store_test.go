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

// mapStage writes one shuffle into a store. The test defers its remove.
type mapStage struct {
	*Workspace
	store       *Store
	partitioner *Partitioner
	outputs     []task.MapOutput
	records     [][]record
}

func newMapStage(w *Workspace, maps, reducers int) *mapStage {
	return &mapStage{w, NewStore("1", w.Dir), &Partitioner{N: reducers}, make([]task.MapOutput, maps), make([][]record, maps)}
}

func (s *mapStage) remove() { s.store.Remove(1) }

// write runs another attempt at a map partition, which replaces any before it.
func (s *mapStage) write(partition int, records ...record) {
	s.ID++
	writer := s.NewWriter(partition, s.partitioner.N)
	defer writer.Close()
	for _, b := range batchesOf(records) {
		writer.AddBatch(b, s.partitioner)
	}
	s.outputs[partition], s.records[partition] = writer.Commit(s.store, 1), records
}

func (s *mapStage) read(r Range) frame.Stream { return s.store.Frames(NewDirectory(1, s.outputs), r) }

// want returns the records of a range that starts and ends between blocks.
func (s *mapStage) want(r Range) (records []record) {
	byReducer := make([][]record, s.partitioner.N)
	for partition, some := range s.records {
		for _, one := range some {
			if at := StartOf(s.partitioner.Of(one.key), partition); !at.Before(r.From) && at.Before(r.To) {
				byReducer[at.Reducer] = append(byReducer[at.Reducer], one)
			}
		}
	}
	return slices.Concat(byReducer...)
}

func (s *mapStage) evictAll() {
	greedy := s.Budget.Account(0)
	greedy.Grow(s.Budget.Limit())
	greedy.Release()
}

func (s *mapStage) files() []string {
	names, err := filepath.Glob(filepath.Join(s.Dir, "*"))
	s.Must(err)
	return names
}

func TestAnyRangeHasItsRecordsInOrderWhereverTheyAreKept(t *testing.T) {
	forSeeds(t, func(t *testing.T, w *Workspace, random *rand.Rand) {
		w.Compression.Output = frame.Codec(random.IntN(3))
		maps, reducers := 1+random.IntN(6), []int{1, 3, 2000}[random.IntN(3)]
		s := newMapStage(w, maps, reducers)
		defer s.remove()
		for _, partition := range append(random.Perm(maps), random.IntN(maps)) { // one is written twice
			records := randomRecords(random)
			s.write(partition, records[:len(records)/(1+random.IntN(8))]...)
		}
		anywhere := func() Position { return StartOf(random.IntN(reducers), random.IntN(maps)) }
		for round := range 3 {
			for _, r := range []Range{InputOf(random.IntN(reducers)), {anywhere(), anywhere()}, {To: End}} {
				if !r.From.Before(r.To) {
					continue
				}
				frames := func(yield func(frame.Frame, error) bool) {
					for f, err := range s.read(r) {
						if yield(f, err); round == 1 && r.To == End {
							s.evictAll() // under the reader
						}
					}
				}
				sameRecords(t, recordsOf(w.Batches(frames)), s.want(r))
			}
		}
	})
}

func TestSmallOutputsShareAFileInWhichEmptyBlocksTakeNoRoom(t *testing.T) {
	inWorkspace(t, 4<<20, func(w *Workspace) {
		s := newMapStage(w, 2000, 100_000)
		defer s.remove()
		for partition := range s.outputs {
			s.write(partition, record{strings.Repeat("k", partition%20), "v"})
		}
		s.evictAll()
		info, err := os.Stat(s.files()[0])
		if w.Must(err); len(s.files()) != 1 || info.Size() > 2000*50 {
			t.Errorf("2,000 records are in %d files, of which the first has %d bytes", len(s.files()), info.Size())
		}
		for _, r := range []Range{InputOf(s.partitioner.Of("kkk")), InputOf(99_999), {To: End}} {
			sameRecords(t, recordsOf(w.Batches(s.read(r))), s.want(r))
		}
	})
}

func TestAWriterBoundsItsBuffers(t *testing.T) {
	inWorkspace(t, 1<<20, func(w *Workspace) {
		for _, c := range []struct{ reducers, size int }{{20, 200_000}, {20_000, 100}} {
			s, writer := newMapStage(w, 1, c.reducers), w.NewWriter(0, c.reducers)
			for i := range 2 * c.reducers {
				writer.Add(i%c.reducers, "", make([]byte, c.size))
			}
			kept := 0
			for _, b := range writer.buckets {
				kept += cap(b.buffer)
			}
			s.outputs[0] = writer.Commit(s.store, 1)
			writer.Close()
			if read := len(recordsOf(w.Batches(s.read(Range{To: End})))); kept > 2<<20 || read != 2*c.reducers {
				t.Errorf("%d reducers kept %d bytes of buffers, and got %d records", c.reducers, kept, read)
			}
			s.remove()
		}
	})
}

func TestOutputThatCannotGoToDiskIsKept(t *testing.T) {
	inWorkspace(t, 1<<20, func(w *Workspace) {
		s := newMapStage(w, 2, 1)
		s.store = NewStore("1", filepath.Join(w.Dir, "missing"))
		defer s.remove()
		s.write(0, record{"first", "a"})
		s.evictAll()
		if w.Budget.Used() == 0 {
			t.Error("output that stayed in memory no longer counts")
		}
		s.write(1, record{"second", "b"})
		sameRecords(t, recordsOf(w.Batches(s.read(InputOf(0)))), s.want(InputOf(0)))
	})
}

func TestDigestTellsOrders(t *testing.T) {
	inWorkspace(t, 1<<20, func(w *Workspace) {
		digest := func(records ...record) uint64 {
			s := newMapStage(w, 1, 1000)
			defer s.remove()
			s.write(0, records...)
			return s.outputs[0].Digest
		}
		a, b, other := record{"k", "a"}, record{"k", "b"}, record{"for another reducer", ""}
		if first := digest(a, b, other); digest(other, a, b) != first || digest(b, a, other) == first {
			t.Error("the digest must depend on each reducer's records and their order, and nothing else")
		}
	})
}

func TestEveryDamagedByteIsAFetchError(t *testing.T) {
	inWorkspace(t, 16, func(w *Workspace) {
		w.Compression.Output = frame.S2
		s := newMapStage(w, 1, 1)
		defer s.remove()
		s.write(0, record{"key", strings.Repeat("v", 300)}, record{"last", ""})
		if len(s.files()) != 1 {
			t.Errorf("the output is in %v", s.files())
		}
		name := s.files()[0]
		whole, err := os.ReadFile(name)
		w.Must(err)
		for i := range whole {
			flipped := slices.Clone(whole)
			flipped[i] ^= 0x10
			for _, damaged := range [][]byte{flipped, whole[:i]} {
				w.Must(os.WriteFile(name, damaged, 0o600))
				if _, ok := errors.AsType[*task.FetchError](lastError(s.read(InputOf(0)))); !ok {
					t.Errorf("damage at byte %d went unnoticed", i)
				}
			}
		}
	})
}

func lastError(frames frame.Stream) (last error) {
	for _, err := range frames {
		last = err
	}
	return last
}
