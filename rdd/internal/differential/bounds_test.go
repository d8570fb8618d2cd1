package differential

// Shapes in which a task would hold many times its memory limit, if an operator counted wrongly.
// They look at the live heap from inside the job. The benchmark measures whole processes.

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/rdd"
)

const smallLimit = 16 << 20

// heapProbe notes the largest live heap that it has seen. One task uses it at a time.
type heapProbe struct{ calls, peak int64 }

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // which empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// every returns an identity function that looks at the heap at each nth call.
func (p *heapProbe) every(n int64) func(string) string {
	return func(s string) string {
		if p.calls++; p.calls%n == 0 {
			p.peak = max(p.peak, liveHeap())
		}
		return s
	}
}

// numbered returns n records of a size in one partition, each of which starts with its number.
func numbered(sc *rdd.Context, n int64, size int) rdd.RDD[string] {
	return sc.Range(0, n, rdd.Partitions(1)).Map(func(i int64) string { return fmt.Sprintf("%07d", i) + strings.Repeat("x", size) })
}

func numberOf(record string) string { return record[:7] }

func rightOf(j rdd.Joined[string, string]) string { return j.Right }

func TestTheLiveHeapStaysWithinTheLimit(t *testing.T) {
	const n = 150
	file := filepath.Join(t.TempDir(), "lines")
	succeed(os.WriteFile(file, []byte(strings.Repeat("a line"+strings.Repeat(" ", 4000)+"\n", 50*n)), 0o600))

	for name, count := range map[string]func(context.Context, *rdd.Context, *heapProbe) (int64, error){
		"a chain of joins": func(ctx context.Context, sc *rdd.Context, probe *heapProbe) (int64, error) {
			joined, right := numbered(sc, n, 0).KeyBy(numberOf), numbered(sc, n, 10<<10).KeyBy(numberOf)
			for range 20 {
				joined = joined.Join(right).MapValues(rightOf).MapValues(probe.every(3 * n))
			}
			return joined.Count(ctx)
		},
		"a chain of zips": func(ctx context.Context, sc *rdd.Context, probe *heapProbe) (int64, error) {
			zipped, sorted := numbered(sc, n, 0), numbered(sc, n, 15<<10).SortBy(numberOf)
			for range 12 {
				zipped = zipped.Zip(sorted).Map(rightOf)
			}
			return zipped.Map(probe.every(n / 3)).Count(ctx)
		},
		"a zip of large records": func(ctx context.Context, sc *rdd.Context, probe *heapProbe) (int64, error) {
			return numbered(sc, n, 0).Zip(numbered(sc, n, 1<<20)).Map(rightOf).Map(probe.every(n / 3)).Count(ctx)
		},
		"keys that are cut from large records": func(ctx context.Context, sc *rdd.Context, probe *heapProbe) (int64, error) {
			return numbered(sc, n, 1<<20).Map(probe.every(n / 3)).Map(numberOf).Distinct().Count(ctx)
		},
		"accumulators that keep parts of lines": func(ctx context.Context, sc *rdd.Context, probe *heapProbe) (int64, error) {
			lines := sc.TextFile(file).Coalesce(1).Map(probe.every(25 * n))
			starts, err := lines.MapToPair(func(line string) (string, string) { return "", line[:6] }).AggregateByKey(
				func() []string { return nil },
				func(all []string, start string) []string { return append(all, start) },
				func(all, others []string) []string { return append(all, others...) }).First(ctx)
			return int64(len(starts.Value) / 50), err
		},
	} {
		sc := must(rdd.New(t.Context(), rdd.Config{Master: "local[1]", Settings: map[string]string{"spark.executor.memory": "16m"}}))
		before, probe := liveHeap(), new(heapProbe)
		got, err := count(t.Context(), sc, probe)
		if grown := probe.peak - before; err != nil || got != n || probe.peak == 0 || grown > smallLimit {
			t.Errorf("%s: %d records and error %v, with %d MiB live", name, got, err, grown>>20)
		}
		succeed(sc.Close())
	}
}

func TestASortOfLargeRecordsSamplesWhatTheDriverCanHold(t *testing.T) {
	const n = 120
	settings := map[string]string{"spark.executor.memory": "16m", "spark.driver.maxResultSize": "2m"}
	sc := must(rdd.New(t.Context(), rdd.Config{Master: "local[2]", Settings: settings}))
	defer func() { succeed(sc.Close()) }()
	for _, partitions := range []int{2, 60} { // in 60, even one record from each is too much
		records := numbered(sc, n, 100<<10).Repartition(partitions)
		for _, sorted := range []rdd.RDD[string]{records.SortFunc(strings.Compare, rdd.Partitions(2)), records.SortBy(identity[string], rdd.Partitions(2))} {
			parts := must(sorted.Map(numberOf).Glom().Collect(t.Context()))
			if all := slices.Concat(parts...); len(all) != n || !slices.IsSorted(all) || min(len(parts[0]), len(parts[1])) < n/8 {
				t.Errorf("from %d partitions: %v", partitions, parts)
			}
		}
	}
}
