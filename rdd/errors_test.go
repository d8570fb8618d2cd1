package rdd_test

import (
	"errors"
	"io"
	"iter"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/hibana-go/hibana/rdd"
)

func itself(i int64) int64 { return i }

// counted returns the numbers below n, and how many have been computed.
func counted(sc *rdd.Context, n int64, partitions int) (rdd.RDD[int64], *atomic.Int64) {
	computed := new(atomic.Int64)
	return sc.Range(0, n, rdd.Partitions(partitions)).Map(func(i int64) int64 { computed.Add(1); return i }), computed
}

func TestTransformationsRunNoJob(t *testing.T) {
	sc := openLocal(t)
	numbers, computed := counted(sc, 10, 2)
	all := numbers.SortBy(itself).ZipWithIndex().SortByKey().Values().Distinct().Repartition(3).Cache()
	same(t, must(all.NumPartitions(t.Context())), 3)
	all.DebugString()
	same(t, computed.Load(), 0)
}

func TestFirstActionNamesTheLineThatBuiltABadRDD(t *testing.T) {
	sc, other := open(t), open(t)
	numbers := sc.Range(0, 10)
	for cause, bad := range map[string]rdd.RDD[int64]{
		"Range at":                        sc.Range(0, 1, rdd.Partitions(-1)),
		"Descending does not apply":       numbers.Distinct(rdd.Descending()),
		"a function argument is nil":      numbers.Filter(nil),
		"at most 1":                       numbers.Sample(false, 2, 0),
		"Repartition at":                  numbers.Repartition(0),
		"different Contexts":              numbers.Union(other.Range(0, 1)),
		"zero value":                      numbers.Union(rdd.RDD[int64]{}),
		"not a storage level":             sc.Range(0, 1).Persist(7),
		"already persisted":               sc.Range(0, 1).Cache().Persist(rdd.DiskOnly),
		"call SetCheckpointDir":           sc.Range(0, 1).Checkpoint(),
		"weights are all zero":            numbers.RandomSplit([]float64{0}, 0)[0],
		"different numbers of partitions": numbers.Zip(numbers.Coalesce(1)).Map(func(j rdd.Joined[int64, int64]) int64 { return j.Left }),
	} {
		failsWith(t, errorOf(bad.Map(itself).Count(t.Context())), cause, "errors_test.go:")
	}
	failsWith(t, errorOf(rdd.RDD[int64]{}.Map(itself).Collect(t.Context())), "zero value")
	failsWith(t, errorOf(numbers.Fold(t.Context(), nil, rdd.Sum)), "Fold at", "nil")
	failsWith(t, errorOf(numbers.Take(t.Context(), -1)), "Take at", "negative")
}

func divideBy(i int64) int64 { return 1 / i }

func TestUserFailuresAreTaskErrors(t *testing.T) {
	sc, ctx := open(t, "spark.master=local[2,3]"), t.Context()
	numbers := sc.Range(-5, 5)

	err := errorOf(numbers.Map(divideBy).Count(ctx))
	failsWith(t, err, "divide by zero", "rdd_test.divideBy", "errors_test.go:")
	if e, ok := errors.AsType[*rdd.TaskError](err); !ok || e.Partition != 1 || e.Attempt != 2 {
		t.Errorf("got %#v, want the third attempt at partition 1", err)
	}

	same(t, errors.Is(errorOf(numbers.TryMap(func(int64) (int64, error) { return 0, io.EOF }).Count(ctx)), io.EOF), true)
	same(t, errors.Is(numbers.Foreach(ctx, func(int64) { panic(io.EOF) }), io.EOF), true)
	failsWith(t, numbers.Foreach(ctx, func(int64) { runtime.Goexit() }), "Goexit")
	merge := func(_, b int64) int64 { return divideBy(b) }
	failsWith(t, errorOf(numbers.Aggregate(ctx, func() int64 { return 0 }, func(int64, int64) int64 { return 0 }, merge)), "on the driver", "divideBy")
}

func TestRetriesLeaveNoTrace(t *testing.T) {
	sc := open(t, "spark.master=local[2,2]")
	flaky := sc.Range(0, 100).Process(func(task *rdd.Task, i int64, emit func(int64)) error {
		if emit(i); i%50 == 25 && task.Attempt() == 0 {
			return io.ErrUnexpectedEOF
		}
		return nil
	})
	same(t, must(flaky.Cache().Repartition(1).Collect(t.Context())), multiples(0, 100, 1))
}

func TestRecordsThatCannotBeEncodedFailWithoutRetry(t *testing.T) {
	sc := open(t, "spark.master=local[2,4]")
	cycle := []any{nil}
	cycle[0] = cycle
	for cause, record := range map[string]any{"func": t.Name, "chan": make(chan int), "cycle": cycle} {
		err := errorOf(sc.Range(0, 1).Map(func(int64) any { return record }).Repartition(1).Count(t.Context()))
		failsWith(t, err, cause, "attempt 0")
	}
}

func TestAFailingInputUnwindsItsReader(t *testing.T) {
	sc := openLocal(t)
	failing := sc.Range(-3, 3, rdd.Partitions(1)).Map(divideBy)
	var deferred, committed bool
	err := failing.ForeachPartition(t.Context(), func(_ *rdd.Task, in iter.Seq[int64]) error {
		defer func() { deferred = recover() != nil }()
		for i := range in {
			_ = i
		}
		committed = true
		return nil
	})
	failsWith(t, err, "divide by zero")
	same(t, [2]bool{deferred, committed}, [2]bool{true, false})
}

func TestRecoveringDoesNotHideAFailureDownstream(t *testing.T) {
	sc := open(t)
	swallowing := sc.Range(0, 1).Process(func(_ *rdd.Task, i int64, emit func(int64)) error {
		defer func() { _ = recover() }()
		emit(i)
		return nil
	})
	failsWith(t, errorOf(swallowing.Map(divideBy).Count(t.Context())), "divide by zero")
	sequence := sc.Range(0, 1).FlatMap(func(i int64) iter.Seq[int64] {
		return func(yield func(int64) bool) {
			defer func() { _ = recover() }()
			yield(i)
		}
	})
	failsWith(t, errorOf(sequence.Map(divideBy).Count(t.Context())), "recovered from a panic")
}

func TestInputsAreSingleUse(t *testing.T) {
	twice := func(in iter.Seq[int64]) int64 {
		in(func(int64) bool { return false })
		in(func(int64) bool { return false })
		return 0
	}
	sc := open(t)
	failsWith(t, sc.Range(0, 4).ForeachPartition(t.Context(), func(_ *rdd.Task, in iter.Seq[int64]) error { twice(in); return nil }), "used twice")
	failsWith(t, errorOf(modulo(sc, 4, 1, 1).MapGroups(func(_ int64, in iter.Seq[int64]) int64 { return twice(in) }).Count(t.Context())), "read twice")
}

func TestBadConfigs(t *testing.T) {
	for want, cfg := range map[string]rdd.Config{
		"spark.executor.memory": {Settings: map[string]string{"spark.executor.memroy": "1g"}},
		"lots":                  {Settings: map[string]string{"spark.executor.memory": "lots"}},
		"local[x]":              {Master: "local[x]"},
	} {
		failsWith(t, errorOf(rdd.New(t.Context(), cfg)), want)
	}
}
