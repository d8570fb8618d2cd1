package rdd_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/rdd"
)

func printedRows[V any](t *testing.T, p rdd.PairRDD[int64, V]) []string {
	t.Helper()
	return must(p.Map(func(k int64, v V) string { return fmt.Sprint(k, v) }).Collect(t.Context()))
}

func TestBroadcastRightKeepsTheLeftSidesPartitionsAndOrder(t *testing.T) {
	withAndWithoutSpills(t, func(t *testing.T, sc *rdd.Context) {
		const n, keys = 3000, 1000
		left := modulo(sc, n, keys, 5)
		right := modulo(sc, 1400, 700, 3) // two values for each key below 700
		var inner, outer, subtracted []string
		for i := range int64(n) {
			k := i % keys
			if k >= 700 {
				outer, subtracted = append(outer, fmt.Sprintf("%d {%d {0 false}}", k, i)), append(subtracted, fmt.Sprint(k, i))
				continue
			}
			for _, w := range []int64{k, k + 700} {
				inner, outer = append(inner, fmt.Sprintf("%d {%d %d}", k, i, w)), append(outer, fmt.Sprintf("%d {%d {%d true}}", k, i, w))
			}
		}
		joined := left.Join(right, rdd.BroadcastRight())
		same(t, printedRows(t, joined), inner)
		same(t, must(joined.NumPartitions(t.Context())), 5)
		same(t, printedRows(t, left.LeftOuterJoin(right, rdd.BroadcastRight())), outer)
		same(t, printedRows(t, left.SubtractByKey(right, rdd.BroadcastRight())), subtracted)

		none := right.Filter(func(int64, int64) bool { return false })
		same(t, must(left.Join(none, rdd.BroadcastRight()).Count(t.Context())), 0)
		same(t, must(left.SubtractByKey(none, rdd.BroadcastRight()).Count(t.Context())), n)

		partitioned := left.PartitionBy(rdd.HashPartitioner[int64](4)).SubtractByKey(right, rdd.BroadcastRight()).ReduceByKey(rdd.Sum)
		same(t, strings.Count(partitioned.DebugString(), "+-"), 2)
		same(t, must(partitioned.Count(t.Context())), keys-700)
	})
}

func TestBroadcastRightRefusesWhatItCannotDo(t *testing.T) {
	sc := openLocal(t, "spark.executor.memory=64m")
	small := modulo(sc, 10, 10, 2)
	failsWith(t, errorOf(small.Join(small, rdd.BroadcastRight(), rdd.Partitions(2)).Count(t.Context())), "left side's partitions")
	failsWith(t, errorOf(small.RightOuterJoin(small, rdd.BroadcastRight()).Count(t.Context())), "BroadcastRight does not apply here")
	failsWith(t, errorOf(small.Join(modulo(sc, 600_000, 600_000, 2), rdd.BroadcastRight()).Count(t.Context())),
		"too large for BroadcastRight", "16MiB", "spark.executor.memory")
}

func TestALargeSideShufflesOnlyWhatCanMatch(t *testing.T) {
	const n, keys, step = 600_000, 300_000, 10_000
	sc, metrics := openMetered(t)
	large := modulo(sc, n, keys, 3)
	// The last key is not in the large side.
	small := sc.Range(0, keys/step+1).MapToPair(func(i int64) (int64, int64) { return i * step, i })
	var largeFirst, smallFirst []string
	for k := int64(0); k < keys; k += step {
		for _, v := range []int64{k, k + keys} {
			largeFirst, smallFirst = append(largeFirst, fmt.Sprintf("%d {%d %d}", k, v, k/step)), append(smallFirst, fmt.Sprintf("%d {%d %d}", k, k/step, v))
		}
	}

	for name, small := range map[string]rdd.PairRDD[int64, int64]{
		"shuffled": small, "partitioned": small.ReduceByKey(rdd.Sum), "cached": small.ReduceByKey(rdd.Sum).Cache(),
	} {
		t.Run(name, func(t *testing.T) {
			sameSet(t, printedRows(t, large.Join(small)), largeFirst)
			sameSet(t, printedRows(t, small.Join(large)), smallFirst)
			same(t, printedRows(t, small.SubtractByKey(large)), []string{fmt.Sprint(keys, keys/step)})
		})
	}
	same(t, strings.Count(large.Join(small.ReduceByKey(rdd.Sum)).DebugString(), "+-"), 2)
	// These two return every record of the large side.
	same(t, must(large.LeftOuterJoin(small).Count(t.Context())), n)
	same(t, must(small.RightOuterJoin(large).Count(t.Context())), n)
	if shuffled := metrics().ShuffleWrite.Records - 2*n; shuffled > 9*n/50 {
		t.Errorf("nine joins shuffled %d records", shuffled)
	}
}

func TestACachedSideIsReadOnceForAllRoundsOfALoop(t *testing.T) {
	const n, rounds = 2000, 5
	sc, metrics := openMetered(t, "spark.master=local[2]")
	lists := modulo(sc, 2*n, n, 2).GroupByKey().Cache()
	// Each round spoils the slices that it is given, which must not show in the next.
	spoil := func(list []int64) int64 {
		sum := list[0] + list[1]
		clear(list)
		return sum
	}
	for round := range int64(rounds) {
		wanted := sc.Range(round, round+2).MapToPair(func(k int64) (int64, int64) { return k, 0 })
		want := []string{fmt.Sprint(round, 2*round+n), fmt.Sprint(round+1, 2*round+2+n)}
		sameSet(t, printedRows(t, lists.Join(wanted).MapValues(func(j rdd.Joined[[]int64, int64]) int64 { return spoil(j.Left) })), want)
		sameSet(t, printedRows(t, wanted.Join(lists).MapValues(func(j rdd.Joined[int64, []int64]) int64 { return spoil(j.Right) })), want)
	}
	// The first join fills the cache. The next reads it as a right side, and two more prepare it for each side.
	same(t, metrics().Input.Records, 3*n)
}
