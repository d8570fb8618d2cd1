package rdd_test

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hibana-go/hibana/rdd"
)

func multiples(start, end, step int64) (numbers []int64) {
	for i := start; i < end; i += step {
		numbers = append(numbers, i)
	}
	return numbers
}

func TestValuesArriveInOrder(t *testing.T) {
	withAndWithoutSpills(t, func(t *testing.T, sc *rdd.Context) {
		const n, keys = 6000, 300
		want := map[int64][]int64{}
		for k := range int64(keys) {
			want[k] = multiples(k, n, keys)
		}
		in := modulo(sc, n, keys, 5)
		lists := in.MapValues(func(v int64) []int64 { return []int64{v} })
		concat := func(a, b []int64) []int64 { return append(a, b...) }
		push := func(a []int64, v int64) []int64 { return append(a, v) }
		for name, grouped := range map[string]rdd.PairRDD[int64, []int64]{
			"GroupByKey":     in.GroupByKey(rdd.Partitions(3)),
			"MapGroups":      in.MapGroups(func(_ int64, vs iter.Seq[int64]) []int64 { return slices.Collect(vs) }),
			"ReduceByKey":    lists.ReduceByKey(concat),
			"FoldByKey":      lists.FoldByKey(func() []int64 { return nil }, concat),
			"AggregateByKey": in.AggregateByKey(func() []int64 { return nil }, push, concat),
			"CombineByKey":   in.CombineByKey(func(v int64) []int64 { return []int64{v} }, push, concat),
			"partitioned":    lists.PartitionBy(rdd.HashPartitioner[int64](2)).ReduceByKey(concat),
		} {
			t.Run(name, func(t *testing.T) {
				same(t, must(grouped.CollectAsMap(t.Context())), want)
				same(t, must(grouped.Count(t.Context())), keys)
			})
		}
	})
}

func TestKeysAreEqualByContent(t *testing.T) {
	withAndWithoutSpills(t, func(t *testing.T, sc *rdd.Context) {
		floats := sc.Parallelize([]float64{math.Copysign(0, -1), math.NaN(), 0, math.Inf(1), -math.NaN(), -1})
		counts := floats.MapToPair(func(f float64) (float64, int) { return f, 1 }).ReduceByKey(rdd.Sum).SortByKey()
		same(t, fmt.Sprint(must(counts.Collect(t.Context()))), "[{-1 1} {-0 2} {+Inf 1} {NaN 2}]")

		noon := time.Date(2024, 5, 1, 12, 0, 0, 0, time.FixedZone("JST", 9*3600))
		times := sc.Parallelize([]time.Time{noon, noon.UTC(), noon.Add(1)}).KeyBy(func(t time.Time) time.Time { return t })
		sizes := times.GroupByKey().SortByKey().Map(func(k time.Time, vs []time.Time) string { return fmt.Sprint(k.Location(), len(vs)) })
		same(t, must(sizes.Collect(t.Context())), []string{"JST 2", "JST 1"})
		same(t, must(times.Join(times).Count(t.Context())), 5)
		same(t, len(must(times.CollectAsMap(t.Context()))), 2)
		same(t, len(must(times.Lookup(t.Context(), noon.Local()))), 2)
	})
}

func TestKeysOfEveryLength(t *testing.T) {
	withAndWithoutSpills(t, func(t *testing.T, sc *rdd.Context) {
		var keys []string
		for n := range 300 {
			keys = append(keys, strings.Repeat("\x00", n), strings.Repeat("\xff", n+1))
		}
		twice := sc.Parallelize(slices.Concat(keys, keys), rdd.Partitions(3))
		counted := twice.MapToPair(func(k string) (string, int) { return k, 1 }).ReduceByKey(rdd.Sum)
		slices.Sort(keys)
		same(t, must(counted.Filter(func(_ string, n int) bool { return n == 2 }).SortByKey().Keys().Collect(t.Context())), keys)
	})
}

func TestRefusedKeys(t *testing.T) {
	sc := open(t)
	pointers := sc.Range(0, 3).KeyBy(func(i int64) *int64 { return &i })
	failsWith(t, errorOf(pointers.GroupByKey().Count(t.Context())), "GroupByKey at", "keyed_test.go:", "*int64")
	boxed := sc.Range(0, 3).Map(func(i int64) any { return i })
	failsWith(t, errorOf(boxed.Distinct().Count(t.Context())), "Distinct at", "interface")
	failsWith(t, errorOf(boxed.Max(t.Context())), "Max at", "keyed_test.go:")
}

func TestJoins(t *testing.T) {
	withAndWithoutSpills(t, func(t *testing.T, sc *rdd.Context) {
		// Keys below 200 are on the left twice, and those from 100 to 399 on the right three times.
		left := modulo(sc, 400, 200, 3)
		right := modulo(sc, 900, 300, 2).MapToPair(func(k, v int64) (int64, string) { return k + 100, fmt.Sprint(v) })
		ctx := t.Context()
		same(t, must(left.Join(right).Count(ctx)), 600)
		same(t, must(left.LeftOuterJoin(right).Count(ctx)), 600+200)
		same(t, must(left.RightOuterJoin(right).Count(ctx)), 600+600)
		same(t, must(left.CoGroup(right).Count(ctx)), 400)
		sameSet(t, must(left.SubtractByKey(right).Values().Collect(ctx)), append(multiples(0, 100, 1), multiples(200, 300, 1)...))

		full := left.FullOuterJoin(right).Cache()
		same(t, must(full.Count(ctx)), 600+200+600)
		same(t, fmt.Sprint(must(full.Lookup(ctx, 7))), "[{{7 true} { false}} {{207 true} { false}}]")
		same(t, fmt.Sprint(must(full.Lookup(ctx, 399))), "[{{0 false} {299 true}} {{0 false} {599 true}} {{0 false} {899 true}}]")
		same(t, fmt.Sprint(must(left.Join(right).Lookup(ctx, 100))), "[{100 0} {100 300} {100 600} {300 0} {300 300} {300 600}]")
		same(t, fmt.Sprint(must(left.CoGroup(right).Lookup(ctx, 101))), "[{[101 301] [1 301 601]}]")
	})
}

func TestSets(t *testing.T) {
	withAndWithoutSpills(t, func(t *testing.T, sc *rdd.Context) {
		lists := func(from, to int64) rdd.RDD[[]int64] {
			once := sc.Range(from, to).Map(func(i int64) []int64 { return []int64{i} })
			return once.Union(once)
		}
		firsts := func(r rdd.RDD[[]int64]) []int64 {
			return must(r.Map(func(l []int64) int64 { return l[0] }).Collect(t.Context()))
		}
		sameSet(t, firsts(lists(0, 500).Distinct()), multiples(0, 500, 1))
		sameSet(t, firsts(lists(0, 500).Intersection(lists(200, 900))), multiples(200, 500, 1))
		sameSet(t, firsts(lists(0, 500).Subtract(lists(2, 900))), []int64{0, 0, 1, 1})
	})
}

func TestSortsAreStable(t *testing.T) {
	withAndWithoutSpills(t, func(t *testing.T, sc *rdd.Context) {
		const n, keys = 3000, 70
		var up, down []int64
		for k := range int64(keys) {
			up, down = append(up, multiples(k, n, keys)...), append(down, multiples(keys-1-k, n, keys)...)
		}
		ctx, numbers := t.Context(), sc.Range(0, n, rdd.Partitions(4))
		key := func(i int64) string { return fmt.Sprintf("a long shared prefix %02d", i%keys) }
		compare := func(a, b int64) int { return int(a%keys - b%keys) }
		same(t, must(numbers.KeyBy(key).SortByKey().Values().Collect(ctx)), up)
		same(t, must(numbers.KeyBy(key).SortByKey(rdd.Descending(), rdd.Partitions(100)).Values().Collect(ctx)), down)
		same(t, must(numbers.SortBy(key, rdd.Partitions(1)).Collect(ctx)), up)
		same(t, must(numbers.SortBy(key, rdd.Descending()).Collect(ctx)), down)
		same(t, must(numbers.SortFunc(compare).Collect(ctx)), up)
		same(t, must(numbers.SortFunc(compare, rdd.Descending()).Collect(ctx)), down)
	})
}

func TestSortBalancesItsRanges(t *testing.T) {
	sorted := open(t).Range(0, 100_000, rdd.Partitions(3)).SortBy(func(i int64) int64 { return -i }, rdd.Partitions(10))
	for _, partition := range must(sorted.Glom().Collect(t.Context())) {
		if len(partition) < 6000 || len(partition) > 14_000 {
			t.Errorf("a partition has %d of 100000 records, want about a tenth", len(partition))
		}
	}
}

func TestSortSkimsLargeFiles(t *testing.T) {
	const lines = 20_000
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "%05d%994s\n", i, "")
	}
	sc, dir := openLocal(t), folderOf(t, "ordered", text.String())
	var seen atomic.Int64
	keys := func() rdd.RDD[string] {
		seen.Store(0)
		return sc.TextFile(dir, rdd.Partitions(2)).Map(func(line string) string { seen.Add(1); return line[:5] })
	}
	check := func(name string, keys rdd.RDD[string], want int, passes float64) {
		t.Helper()
		partitions := must(keys.SortBy(func(key string) string { return key }, rdd.Partitions(4)).Glom().Collect(t.Context()))
		if all := slices.Concat(partitions...); len(all) != want || !slices.IsSorted(all) {
			t.Errorf("%s: %d keys, want %d in order", name, len(all), want)
		}
		for _, partition := range partitions {
			near(t, name+": a partition's share", float64(len(partition))/float64(want), 0.25, 0.1)
		}
		near(t, name+": passes over the input", float64(seen.Load())/lines, passes, 0.02)
	}
	check("plain", keys(), lines, 1.125)
	check("cached", keys().Cache(), lines, 1)
	check("rare", keys().Filter(func(key string) bool { return strings.HasSuffix(key, "99") }), lines/100, 2.125)
	check("by partition", keys().MapPartitions(func(_ *rdd.Task, in iter.Seq[string], emit func(string) bool) error {
		in(emit)
		return nil
	}), lines, 2)
}

func TestSortValuesBy(t *testing.T) {
	withAndWithoutSpills(t, func(t *testing.T, sc *rdd.Context) {
		ctx, in := t.Context(), modulo(sc, 1200, 200, 3)
		parity := rdd.SortValuesBy(func(v int64) int64 { return v / 200 % 2 })
		same(t, must(in.GroupByKey(parity).Lookup(ctx, 5)), [][]int64{{5, 405, 805, 205, 605, 1005}})
		same(t, must(in.GroupByKey(parity, rdd.Descending()).Lookup(ctx, 5)), [][]int64{{205, 605, 1005, 5, 405, 805}})
		same(t, must(in.TopPerKey(4, parity).Lookup(ctx, 5)), [][]int64{{205, 605, 1005, 5}})
		same(t, must(in.TopPerKey(2).Lookup(ctx, 5)), [][]int64{{1005, 805}})
		same(t, must(in.TopPerKey(0).Lookup(ctx, 5)), [][]int64{nil})
		first := in.MapGroups(func(_ int64, vs iter.Seq[int64]) int64 {
			for v := range vs {
				return v
			}
			return -1
		}, parity, rdd.Descending())
		sameSet(t, must(first.Values().Collect(ctx)), multiples(200, 400, 1))
		failsWith(t, errorOf(in.GroupByKey(rdd.SortValuesBy(strings.ToLower)).Count(ctx)), "SortValuesBy", "int64")
	})
}

type byRemainder struct{ n int }

func (p byRemainder) NumPartitions() int      { return p.n }
func (p byRemainder) Partition(key int64) int { return int(key) % p.n }

func TestPartitioners(t *testing.T) {
	sc, ctx := open(t), t.Context()
	in := sc.Parallelize([]int64{5, 2, 4, 1, 3}).KeyBy(func(i int64) int64 { return i })
	same(t, must(in.PartitionBy(byRemainder{2}).Keys().Glom().Collect(ctx)), [][]int64{{2, 4}, {5, 1, 3}})
	same(t, must(in.RepartitionAndSortWithinPartitions(byRemainder{2}).Keys().Glom().Collect(ctx)), [][]int64{{2, 4}, {1, 3, 5}})
	hash := rdd.HashPartitioner[int64](3)
	for i, keys := range must(in.PartitionBy(hash).Keys().Glom().Collect(ctx)) {
		for _, key := range keys {
			same(t, hash.Partition(key), i)
		}
	}
	negative := in.MapToPair(func(k, v int64) (int64, int64) { return -k, v })
	failsWith(t, errorOf(negative.PartitionBy(byRemainder{2}).Count(ctx)), "put the key -", "in partition -1")
	failsWith(t, errorOf(in.GroupByKey(rdd.PartitionWith(rdd.HashPartitioner[string](2))).Count(ctx)), "keys of type string, not int64")
}

func TestPartitionedInputsAreNotShuffledAgain(t *testing.T) {
	sc := open(t)
	a, b := modulo(sc, 10, 5, 2).PartitionBy(byRemainder{3}), modulo(sc, 10, 5, 4).PartitionBy(byRemainder{3})
	identity := func(v int64) int64 { return v }
	for want, lineages := range map[int][]string{
		1: {a.ReduceByKey(rdd.Sum).MapValues(identity).GroupByKey().DebugString(), a.Distinct().PartitionBy(byRemainder{3}).DebugString()},
		2: {a.Join(b).DebugString(), a.Union(b).GroupByKey().DebugString(), a.SubtractByKey(b).DebugString(),
			a.GroupByKey(rdd.Partitions(3)).DebugString(), a.Coalesce(3).GroupByKey().DebugString()},
	} {
		for _, lineage := range lineages {
			if got := strings.Count(lineage, "+-"); got != want {
				t.Errorf("%d shuffles, want %d:\n%s", got, want, lineage)
			}
		}
	}
	same(t, must(a.Union(b).GroupByKey().Lookup(t.Context(), 4)), [][]int64{{4, 9, 4, 9}})
}

func TestOneKeyLargerThanMemory(t *testing.T) {
	sc, ctx := openLocal(t, "spark.executor.memory=16m"), t.Context()
	const n = 10 * 16 << 10 // of 1 KiB
	filler := strings.Repeat("x", 1<<10)
	hot := sc.Range(0, n).MapToPair(func(int64) (string, string) { return "hot", filler }).PartitionBy(rdd.HashPartitioner[string](2))
	few := rdd.AsPairs(sc.Parallelize([]rdd.Pair[string, int]{pair("hot", 1), pair("hot", 2), pair("cold", 3)}))

	sizes := hot.MapGroups(func(_ string, values iter.Seq[string]) (size int) {
		for v := range values {
			size += len(v)
		}
		return size
	})
	same(t, must(sizes.Collect(ctx)), []rdd.Pair[string, int]{pair("hot", n<<10)})
	same(t, must(hot.Join(few).Count(ctx)), 2*n)
	same(t, must(few.Join(hot).Count(ctx)), 2*n)
	failsWith(t, errorOf(hot.GroupByKey().Count(ctx)), "use MapGroups")
}

func TestCombiningManyDistinctKeys(t *testing.T) {
	// Past 131072 keys with no repeat, the map side stops combining for a while.
	const keys = 150_000
	sums := modulo(open(t), 2*keys, keys, 1).ReduceByKey(rdd.Sum)
	same(t, must(sums.Filter(func(k, sum int64) bool { return sum == 2*k+keys }).Count(t.Context())), keys)
}
