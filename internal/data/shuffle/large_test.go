package shuffle

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/frame"
)

var stringType = codec.TypeOf(reflect.TypeFor[string]())

// gathered is the stream of some values, each under the key that keyOf gives its index.
func gathered(w *Workspace, values codec.Values, keyOf func(int) string) Stream {
	return func(yield func(*Records) bool) bool {
		b, n := w.NewFormat(stringType, values.Type()).NewBatcher(yield), 0
		for i := range values.Len() {
			codec.Slice[string](b.Keys)[n] = keyOf(i)
			b.Values.At(n).CopyFrom(values.At(i))
			if n++; n == b.Keys.Len() || !b.IsLight(n-1) && !b.HasRoom(n-1) {
				b.Flush(n)
				n = 0
			}
		}
		return b.Flush(n)
	}
}

func noKey(int) string { return "" }

func smallThenLarge[T any](small, large T) codec.Values {
	return codec.ValuesOf(slices.Concat(slices.Repeat([]T{small}, 1000), slices.Repeat([]T{large}, 20)))
}

func TestABatchEndsAtItsFirstLargeRecordWhateverTheTiming(t *testing.T) {
	large := strings.Repeat("x", batchBytes)
	want := slices.Concat([]int{1, 4, 16, 64}, slices.Repeat([]int{batchSize}, 7), []int{20}, slices.Repeat([]int{1}, 19))
	for _, values := range []codec.Values{
		smallThenLarge("", large),
		smallThenLarge(nil, make([]int64, batchBytes/8)),
		smallThenLarge([]string{"a"}, []string{"a", large}),
		smallThenLarge(map[int]*string{}, map[int]*string{1: &large}),
	} {
		slowly := func(i int) string {
			if i%200 == 0 {
				time.Sleep(time.Millisecond)
			}
			return ""
		}
		for _, keyOf := range []func(int) string{noKey, slowly} {
			inWorkspace(t, 1<<20, func(w *Workspace) {
				var lengths []int
				gathered(w, values, keyOf)(func(r *Records) bool {
					lengths = append(lengths, r.Len())
					return true
				})
				if !slices.Equal(lengths, want) {
					t.Errorf("batches of %v have the lengths %v", values.Type().Reflect(), lengths)
				}
			})
		}
	}
}

// mostPrecombined returns the most accumulators of large size that a table held at once.
func mostPrecombined(w *Workspace, accumulator *codec.Type, fold Fold, in Stream, isLarge func(codec.Values) bool) (most int) {
	held := 0
	counted := func(accumulators codec.Values, known int, ids []int32, values codec.Values) {
		fold(accumulators, known, ids, values)
		for id := known; id < accumulators.Len(); id++ {
			if isLarge(accumulators.At(id)) {
				held++
			}
		}
		most = max(most, held)
	}
	w.NewFormat(stringType, accumulator).Precombine(counted, in, func(*Records) bool {
		held = 0
		return true
	})
	return most
}

func TestATableNoticesLargeAccumulators(t *testing.T) {
	const limit, size, small = 8 << 20, 256 << 10, 20_000
	large := strings.Repeat("x", size)
	numbered := func(i int) string { return fmt.Sprint(i) }
	first := func(a, _ string) string { return a }
	isLarge := func(one codec.Values) bool { return codec.Slice[string](one)[0] != "" }
	for name, c := range map[string]struct {
		values []string
		create func(string) string
	}{
		"large values after many small ones": {append(make([]string, small), slices.Repeat([]string{large}, 200)...), func(s string) string { return s }},
		"large accumulators of small values": {make([]string, 500), func(string) string { return large }},
	} {
		inWorkspace(t, limit, func(w *Workspace) {
			most := mostPrecombined(w, stringType, FoldOf(c.create, first), gathered(w, codec.ValuesOf(c.values), numbered), isLarge)
			if most*size > limit || most*size < limit/4 {
				t.Errorf("%s: the table held %d at once", name, most)
			}
		})
	}
}

func TestATableCountsWhatPartsOfItsValuesPin(t *testing.T) {
	const limit, size = 8 << 20, 64 << 10
	lines := codec.ValuesOf(slices.Repeat([]string{strings.Repeat("x", size)}, 1000))
	start := func(line string) []string { return []string{line[:10]} }
	fold := FoldOf(start, func(starts []string, line string) []string { return append(starts, line[:10]) })
	inWorkspace(t, limit, func(w *Workspace) {
		in := gathered(w, lines, func(i int) string { return fmt.Sprint(i) })
		if most := mostPrecombined(w, codec.TypeOf(reflect.TypeFor[[]string]()), fold, in, func(codec.Values) bool { return true }); most*size > limit {
			t.Errorf("the table pinned %d lines at once", most)
		}
	})
}

func TestAMergeOfLargeRecordsKeepsToItsLimit(t *testing.T) {
	const limit, size = 512 << 10, 100 << 10
	padding := strings.Repeat("x", size)
	for _, inKeys := range []bool{false, true} {
		random, records := rand.New(rand.NewPCG(1, 0)), make([]record, 300)
		for i := range records {
			records[i] = record{fmt.Sprint(random.IntN(50)), fmt.Sprint(i)}
			if isLarge := random.IntN(3) == 0; isLarge && inKeys {
				records[i].key += padding
			} else if isLarge {
				records[i].value += padding
			}
		}
		inWorkspace(t, limit, func(w *Workspace) {
			sorter := w.NewSorter(Order{})
			defer sorter.Close()
			inputOf(records)(sorter.AddBatch)
			spilled, held := len(sorter.runs.runs), 0
			got := recordsOf(func(yield func(*Batch) bool) bool {
				merged := sorter.cursor().(*merger)
				return w.drain(merged, func(b *Batch) bool {
					now := 0
					for _, r := range merged.runs {
						now += len(r.key) + len(r.value) + len(r.records)
					}
					held = max(held, now)
					return yield(b)
				})
			})
			slices.SortStableFunc(records, func(a, b record) int { return strings.Compare(a.key, b.key) })
			if narrowed := len(sorter.runs.runs) < spilled; !slices.Equal(got, records) || held > limit || narrowed != inKeys {
				t.Errorf("large keys: %v; in order: %v; held %d bytes; %d runs became %d",
					inKeys, slices.Equal(got, records), held, spilled, len(sorter.runs.runs))
			}
		})
	}
}

func TestASideThatIsSetAsideHasTheSameBatches(t *testing.T) {
	forSeeds(t, func(t *testing.T, w *Workspace, random *rand.Rand) {
		records := append(randomRecords(random), record{"large", strings.Repeat("x", 2*frame.TargetSize)}, record{})
		spool := w.NewSpool()
		defer spool.Reset()
		side, want := w.SetAside(Side{Encoded: inputOf(records)}, spool), slices.Collect(slices.Chunk(records, batchSize))
		side.Encoded(func(b *Batch) bool {
			sameRecords(t, recordsOf(func(yield func(*Batch) bool) bool { return yield(b) }), want[0])
			want = want[1:]
			return true
		})
		if len(want) > 0 {
			t.Errorf("%d batches are missing", len(want))
		}
	})
}
