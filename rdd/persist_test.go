package rdd_test

import (
	"io/fs"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/hibana-go/hibana/rdd"
)

// bytesBelow returns the size of the files in a folder that may be changing.
func bytesBelow(dir string) (size int64) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(_ string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() && e.Name() != "key" { // of local-cluster's executors
			if info, err := e.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

func scratchBytes(sc *rdd.Context) int64 {
	dir, _ := sc.Setting("spark.local.dir")
	return bytesBelow(dir)
}

// onceCollected collects garbage until a condition holds.
func onceCollected(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if runtime.GC(); time.Now().After(deadline) {
			t.Fatal("never true: ", what)
		}
	}
}

func TestStorageLevels(t *testing.T) {
	const fits, tooMany = 10_000, 2_000_000 // of 8 bytes, under a budget of 8 MiB
	for _, c := range []struct {
		level              rdd.StorageLevel
		records            int64
		recomputed, onDisk bool
	}{
		{rdd.MemoryOnly, fits, false, false},
		{rdd.MemoryOnly, tooMany, true, false},
		{rdd.MemoryAndDisk, fits, false, false},
		{rdd.MemoryAndDisk, tooMany, false, true},
		{rdd.DiskOnly, fits, false, true},
	} {
		sc := openLocal(t, "spark.executor.memory=16m")
		numbers, computed := counted(sc, c.records, 20)
		must(numbers.Persist(c.level).Count(t.Context()))
		same(t, must(numbers.Reduce(t.Context(), rdd.Sum)), c.records*(c.records-1)/2)
		again, onDisk := computed.Load()-c.records, scratchBytes(sc) > 0
		if again > 0 != c.recomputed || again == c.records || onDisk != c.onDisk {
			t.Errorf("%+v: computed %d again, on disk: %v", c, again, onDisk)
		}
		numbers.Unpersist()
		same(t, scratchBytes(sc), 0)
		computed.Store(0)
		must(numbers.Count(t.Context()))
		same(t, computed.Load(), c.records)
	}
}

func TestTheLeastRecentlyUsedIsEvicted(t *testing.T) {
	sc, ctx := openLocal(t, "spark.executor.memory=16m"), t.Context()
	const third = 400_000 // two fit
	a, computedA := counted(sc, third, 1)
	b, computedB := counted(sc, third, 1)
	c, _ := counted(sc, third, 1)
	for _, r := range []rdd.RDD[int64]{a, b, a, c, a, b} {
		must(r.Cache().Count(ctx))
	}
	same(t, [2]int64{computedA.Load(), computedB.Load()}, [2]int64{third, 2 * third})
}

func TestAPartitionReadInPartIsNotCached(t *testing.T) {
	numbers := open(t).Range(0, 100).Cache()
	must(numbers.First(t.Context()))
	same(t, must(numbers.Count(t.Context())), 100)
}

func TestCheckpointCutsLineage(t *testing.T) {
	sc, ctx, dir := openLocal(t), t.Context(), t.TempDir()
	succeeds(t, sc.SetCheckpointDir(dir))
	numbers, computed := counted(sc, 100, 4)
	saved := numbers.KeyBy(itself).PartitionBy(byRemainder{3}).MapValues(func(v int64) int64 { computed.Add(1); return v }).Checkpoint()
	grouped := saved.GroupByKey()
	same(t, must(grouped.Count(ctx)), 100)
	same(t, must(saved.Lookup(ctx, 7)), []int64{7})
	same(t, computed.Load(), 200)
	if lineage := grouped.DebugString(); strings.Contains(lineage, "Range") || strings.Contains(lineage, "+-") {
		t.Errorf("the lineage has the source or a shuffle:\n%s", lineage)
	}
	same(t, bytesBelow(dir) > 0, true)
	runtime.KeepAlive(saved)
	onceCollected(t, "the checkpoint is removed", func() bool { return bytesBelow(dir) == 0 })
}

func TestUnreachableShufflesAndCachesAreFreed(t *testing.T) {
	sc := open(t, "hibana.shuffle.spillThreshold=4k", "spark.shuffle.compress=false")
	kept := sc.Range(0, 100_000).Repartition(2).Persist(rdd.DiskOnly)
	must(kept.Count(t.Context()))
	same(t, scratchBytes(sc) > 2*800_000, true)
	runtime.KeepAlive(kept)
	onceCollected(t, "the scratch folder is empty", func() bool { return scratchBytes(sc) == 0 })
}

func liveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // empties pools
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestAThousandRoundsStayBounded(t *testing.T) {
	const rounds, keys, idle = 1000, 1000, 1 << 20
	sc := openLocal(t, "hibana.shuffle.maxIdleBytes=1m")
	state := modulo(sc, keys, keys, 2)
	var early int64
	for round := range rounds {
		state = state.MapToPair(func(k, v int64) (int64, int64) { return (k + 1) % keys, v }).ReduceByKey(rdd.Sum)
		if must(state.Count(t.Context())); round == rounds/5 {
			early = liveHeap()
		}
	}
	// Each round shuffles 18 KB, and its lineage stays reachable.
	if perRound := (liveHeap() - early) / (rounds * 4 / 5); perRound > 3000 || scratchBytes(sc) > 2*idle {
		t.Errorf("the heap grows by %d bytes a round, and the disk holds %d", perRound, scratchBytes(sc))
	}
	same(t, must(state.Lookup(t.Context(), 7)), []int64{7})
}

func TestLongChains(t *testing.T) {
	sc := open(t)
	narrow, wide := sc.Range(0, 4), sc.Range(0, 4)
	for i := range 10_000 {
		if narrow = narrow.Map(func(i int64) int64 { return i + 1 }); i%5 == 0 {
			wide = wide.Repartition(1)
		}
	}
	same(t, must(narrow.Collect(t.Context())), multiples(10_000, 10_004, 1))
	same(t, must(wide.Collect(t.Context())), multiples(0, 4, 1))
}

func TestDebugString(t *testing.T) {
	sc := open(t)
	lineage := modulo(sc, 1, 1, 2).Named("source").Cache().GroupByKey(rdd.Partitions(3)).DebugString()
	for _, part := range []string{"(3) GroupByKey", "+-", "(2) MapToPair", "source", "helpers_test.go:", "persist_test.go:"} {
		if !strings.Contains(lineage, part) {
			t.Errorf("no %q in\n%s", part, lineage)
		}
	}
}
