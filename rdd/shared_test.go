package rdd_test

import (
	"io"
	"slices"
	"testing"

	"github.com/hibana-go/hibana/rdd"
)

func concat(a, b []int64) []int64 { return append(a, b...) }

func TestSnapshotsAndCopies(t *testing.T) {
	sc, ctx := open(t), t.Context()
	items := [][]int64{{1}, {2}}
	lists, broadcast := sc.Parallelize(items).Cache(), sc.Broadcast(items)
	items[0][0] = -1
	must(lists.Collect(ctx))[1][0] = -2
	same(t, must(lists.Collect(ctx)), [][]int64{{1}, {2}})
	same(t, broadcast.Value(), [][]int64{{1}, {2}})
}

func TestReducersMayChangeTheirFirstArgument(t *testing.T) {
	sc, ctx := open(t), t.Context()
	one := []int64{1}
	ones := sc.Range(0, 10).Map(func(int64) []int64 { return one })
	add := func(a, b []int64) []int64 { a[0] += b[0]; return a }
	keyed := ones.KeyBy(func([]int64) int64 { return 0 })
	same(t, must(ones.Reduce(ctx, add)), []int64{10})
	same(t, must(keyed.ReduceByKey(add).Lookup(ctx, 0)), [][]int64{{10}})
	same(t, must(keyed.CombineByKey(func(v []int64) []int64 { return v }, add, add).Lookup(ctx, 0)), [][]int64{{10}})
	same(t, one, []int64{1})
}

func TestBroadcastFailures(t *testing.T) {
	sc := open(t)
	offset := sc.Broadcast(int64(10))
	shifted := sc.Range(0, 2).Map(func(i int64) int64 { return i + offset.Value() })
	same(t, must(shifted.Collect(t.Context())), []int64{10, 11})
	offset.Destroy()
	failsWith(t, errorOf(shifted.Count(t.Context())), "estroy")

	channel := sc.Broadcast(make(chan int))
	failsWith(t, sc.Range(0, 1).Foreach(t.Context(), func(int64) { channel.Value() }), "Broadcast at", "shared_test.go:", "chan")
}

func counting(numbers rdd.RDD[int64], counter rdd.Accumulator[int64]) rdd.RDD[int64] {
	return numbers.Process(func(task *rdd.Task, i int64, emit func(int64)) error {
		counter.Add(task, 1)
		emit(i)
		return nil
	})
}

func TestAccumulatorsCountEachPartitionOnce(t *testing.T) {
	sc, ctx := open(t, "spark.master=local[2,2]"), t.Context()
	failOnce := func(task *rdd.Task, i int64, emit func(int64)) error {
		if emit(i); i == 99 && task.Attempt() == 0 {
			return io.EOF
		}
		return nil
	}
	for name, use := range map[string]func(rdd.RDD[int64]) error{
		"recomputed": func(r rdd.RDD[int64]) error { return errorOf(r.Union(r).Cartesian(r.Coalesce(1)).Count(ctx)) },
		"retried":    func(r rdd.RDD[int64]) error { return errorOf(r.Cache().Process(failOnce).Count(ctx)) },
		"sorted":     func(r rdd.RDD[int64]) error { return errorOf(r.SortBy(itself).Count(ctx)) },
		"cached":     func(r rdd.RDD[int64]) error { return errorOf(r.Cache().SortBy(itself).Count(ctx)) },
		"numbered":   func(r rdd.RDD[int64]) error { return errorOf(r.ZipWithIndex().Count(ctx)) },
	} {
		counter := sc.Counter(name)
		numbers := counting(sc.Range(0, 100, rdd.Partitions(4)), counter)
		must(numbers.Take(ctx, 10))
		same(t, counter.Value(), 0)
		succeeds(t, use(numbers))
		if got := counter.Value(); got != 100 {
			t.Errorf("%s: counted %d of 100", name, got)
		}
	}
}

func TestAccumulatorsMergeInPartitionOrder(t *testing.T) {
	sc := openLocal(t)
	seen := sc.Accumulator("seen", func() []int64 { return nil }, concat)
	lastDone := make(chan struct{})
	numbers := sc.Range(0, 20, rdd.Partitions(20)).Process(func(task *rdd.Task, i int64, _ func(int64)) error {
		switch seen.Add(task, []int64{i}); i {
		case 0:
			<-lastDone
		case 19:
			close(lastDone)
		}
		return nil
	})
	must(numbers.Count(t.Context()))
	slices.Reverse(seen.Value())
	same(t, seen.Value(), multiples(0, 20, 1))
	failsWith(t, sc.Range(0, 1).Foreach(t.Context(), func(int64) { seen.Value() }), "only the driver")
}
