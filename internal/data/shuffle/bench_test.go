package shuffle

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/memory"
)

const benchmarkRecords = 1 << 20

// randomKeys returns n records whose keys are drawn from some distinct ones.
func randomKeys(n, distinct int, format string) []record {
	random, records := rand.New(rand.NewPCG(1, 0)), make([]record, n)
	for i := range records {
		records[i] = record{fmt.Sprintf(format, uint32(random.IntN(distinct))*2654435761), "8 bytes."}
	}
	return records
}

func perRecord(b *testing.B, run func()) {
	b.ReportAllocs()
	for b.Loop() {
		run()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*benchmarkRecords), "ns/record")
}

func BenchmarkTable(b *testing.B) {
	for _, distinct := range []int{1 << 10, 1 << 19} {
		for name, format := range map[string]string{"short": "%x", "long": "https://example.com/pages/%x"} {
			b.Run(fmt.Sprint(name, "/", distinct), func(b *testing.B) {
				batches, table := batchesOf(randomKeys(benchmarkRecords, distinct, format)), newTable()
				perRecord(b, func() {
					table.reset()
					for _, batch := range batches {
						table.find(batch.Keys, true)
					}
				})
			})
		}
	}
}

func sortAll(w *Workspace, in Input) {
	sorter := w.NewSorter(Order{})
	defer sorter.Close()
	in(sorter.AddBatch)
	sorter.Sorted(func(*Batch) bool { return true })
}

func BenchmarkSort(b *testing.B) {
	in := inputOf(randomKeys(benchmarkRecords, 1<<31, "%010d"))
	inWorkspace(b, memory.MaxBuffer, func(w *Workspace) { perRecord(b, func() { sortAll(w, in) }) })
}

func BenchmarkMerge(b *testing.B) {
	for _, runs := range []int{4, 64} {
		b.Run(fmt.Sprint(runs), func(b *testing.B) {
			inWorkspace(b, memory.MaxBuffer, func(w *Workspace) {
				sorter := w.NewSorter(Order{})
				defer sorter.Close()
				for run := range slices.Chunk(randomKeys(benchmarkRecords, 1<<31, "%010d"), benchmarkRecords/runs) {
					inputOf(run)(sorter.AddBatch)
					sorter.spill()
				}
				perRecord(b, func() { w.drain(sorter.cursor(), func(*Batch) bool { return true }) })
			})
		})
	}
}

func TestPointerFreeRecordsCostNoAllocationEach(t *testing.T) {
	const n = 100_000
	in, number := inputOf(randomKeys(n, n/4, "%08x")), codec.TypeOf(reflect.TypeFor[int64]())
	sum := FoldOf(func(v int64) int64 { return v }, func(a, v int64) int64 { return a + v })
	for name, run := range map[string]func(*Workspace){
		"sort and merge": func(w *Workspace) { sortAll(w, in) },
		"combine": func(w *Workspace) {
			w.NewFormat(number, number).Combine(sum, sum, w.NewFormat(number, number).Decoded(in), func(*Records) bool { return true })
		},
		"write": func(w *Workspace) {
			writer := w.NewWriter(0, 4)
			defer writer.Close()
			in(func(b *Batch) bool { writer.AddBatch(b, &Partitioner{N: 4}); return true })
		},
	} {
		inWorkspace(t, 2<<20, func(w *Workspace) {
			if allocations := testing.AllocsPerRun(1, func() { run(w) }); allocations > n/50 {
				t.Errorf("%s: %v allocations for %d records", name, allocations, n)
			}
		})
	}
}
