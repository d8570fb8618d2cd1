package rdd_test

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/hibana-go/hibana/rdd"
)

func asFloat(i int64) float64 { return float64(i) }

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

func TestActionsOnNoRecords(t *testing.T) {
	sc, ctx := open(t), t.Context()
	for _, none := range []rdd.RDD[int64]{sc.Range(5, 0), sc.From(numbersBelow(nil))} {
		for _, err := range []error{errorOf(none.First(ctx)), errorOf(none.Min(ctx)), errorOf(none.Max(ctx)), errorOf(none.Reduce(ctx, rdd.Sum))} {
			same(t, errors.Is(err, rdd.ErrEmpty), true)
		}
		for _, got := range [][]int64{
			must(none.SortBy(itself).Distinct().Coalesce(1).Collect(ctx)), must(none.Take(ctx, 1)), must(none.Top(ctx, 1)),
			must(none.TakeSample(ctx, true, 1, 0)), must(none.ZipWithIndex().Lookup(ctx, 0)),
		} {
			same(t, got, []int64{})
		}
		same(t, must(none.IsEmpty(ctx)), true)
		same(t, must(none.Fold(ctx, func() int64 { return 0 }, rdd.Sum)), 0)
		same(t, must(none.CountApproxDistinct(ctx, 0.1)), 0)
		same(t, must(none.CountBy(ctx, itself)), map[int64]int64{})
		same(t, must(none.Stats(ctx, asFloat)), rdd.Stats{})
		same(t, must(none.Histogram(ctx, asFloat, []float64{0, 1})), []int64{0})
	}
}

// numbersBelow is a Source with a split for each limit.
type numbersBelow []int64

func (limits numbersBelow) Splits(context.Context) (splits []rdd.Split, _ error) {
	for _, limit := range limits {
		if limit < 0 {
			return nil, errors.ErrUnsupported
		}
		splits = append(splits, rdd.Split{Data: limit})
	}
	return splits, nil
}

func (numbersBelow) Read(_ *rdd.Task, s rdd.Split, emit func(int64) bool) error {
	for i := range s.Data.(int64) {
		if !emit(i) {
			break
		}
	}
	return nil
}

func TestUserSource(t *testing.T) {
	sc, ctx := open(t), t.Context()
	same(t, must(sc.From(numbersBelow{2, 0, 1}).Glom().Collect(ctx)), [][]int64{{0, 1}, {}, {0}})
	same(t, must(sc.From(numbersBelow{math.MaxInt64}).Take(ctx, 2)), []int64{0, 1})
	err := errorOf(sc.From(numbersBelow{-1}).Count(ctx))
	failsWith(t, err, "From at", "actions_test.go:")
	same(t, errors.Is(err, errors.ErrUnsupported), true)
}

func TestFoldsMergeInPartitionOrder(t *testing.T) {
	ctx, numbers := t.Context(), open(t).Range(0, 200, rdd.Partitions(50))
	lists, none := numbers.Map(func(i int64) []int64 { return []int64{i} }), func() []int64 { return nil }
	want := multiples(0, 200, 1)
	same(t, must(lists.Reduce(ctx, concat)), want)
	same(t, must(lists.Fold(ctx, none, concat)), want)
	same(t, must(numbers.Aggregate(ctx, none, func(a []int64, i int64) []int64 { return append(a, i) }, concat)), want)
}

func TestTopsBreakTiesAsDocumented(t *testing.T) {
	sc, ctx := open(t), t.Context()
	numbers := sc.Range(0, 1000, rdd.Partitions(7))
	same(t, must(numbers.Top(ctx, 2)), []int64{999, 998})
	same(t, must(numbers.TakeOrdered(ctx, math.MaxInt)), multiples(0, 1000, 1))
	same(t, must(numbers.TopFunc(ctx, 3, func(a, b int64) int { return cmp.Compare(a%10, b%10) })), []int64{9, 19, 29})
	byRest := numbers.MapToPair(func(i int64) (int64, int64) { return -i, i % 10 })
	same(t, must(byRest.TopByValue(ctx, 2)), []rdd.Pair[int64, int64]{{-999, 9}, {-989, 9}})
	floats := sc.Parallelize([]float64{1, math.NaN(), math.Inf(-1)})
	same(t, math.IsNaN(must(floats.Max(ctx))), true)
	same(t, must(floats.Min(ctx)), math.Inf(-1))
}

func TestStatsKeepTheirPrecisionFarFromZero(t *testing.T) {
	const base = 1e12
	stats := must(open(t).Range(base, base+1001, rdd.Partitions(3)).Stats(t.Context(), asFloat))
	near(t, "the variance", stats.Variance, (1001*1001-1)/12, 1e-3)
	stats.Variance = 0
	same(t, stats, rdd.Stats{Count: 1001, Sum: 1001 * (base + 500), Min: base, Max: base + 1000, Mean: base + 500})
}

func TestHistogramEdges(t *testing.T) {
	values := open(t).Parallelize([]float64{-1, 0, 0.5, 1, 10, 11, math.NaN()})
	value := func(x float64) float64 { return x }
	same(t, must(values.Histogram(t.Context(), value, []float64{0, 1, 10})), []int64{2, 2})
	failsWith(t, errorOf(values.Histogram(t.Context(), value, []float64{1, 1})), "Histogram at", "edges")
}

func TestCountApproxDistinct(t *testing.T) {
	keys := modulo(open(t), 100_000, 30_000, 4).Keys()
	near(t, "the estimate", float64(must(keys.CountApproxDistinct(t.Context(), 0.01))), 30_000, 900)
	same(t, must(keys.CountApproxDistinct(t.Context(), 0.0001)), 30_000)
	failsWith(t, errorOf(keys.CountApproxDistinct(t.Context(), 0)), "relative error")
}

func TestSamples(t *testing.T) {
	ctx, numbers := t.Context(), open(t).Range(0, 20_000, rdd.Partitions(4))
	tenth := must(numbers.Sample(false, 0.1, 1).Collect(ctx))
	near(t, "a tenth", float64(len(tenth)), 2000, 170)
	same(t, must(numbers.Sample(false, 0.1, 1).Collect(ctx)), tenth)
	same(t, slices.Equal(must(numbers.Sample(false, 0.1, 2).Collect(ctx)), tenth), false)
	near(t, "three times over", float64(must(numbers.Sample(true, 3, 1).Count(ctx))), 60_000, 1000)

	parts := numbers.RandomSplit([]float64{1, 0, 3}, 1)
	near(t, "a quarter", float64(must(parts[0].Count(ctx))), 5000, 250)
	same(t, must(parts[0].Union(parts[1:]...).SortBy(itself).Collect(ctx)), must(numbers.Collect(ctx)))

	byParity := numbers.KeyBy(func(i int64) int64 { return i % 2 })
	same(t, must(byParity.SampleByKey(false, map[int64]float64{0: 1, 1: 0}, 1).CountByKey(ctx)), map[int64]int64{0: 10_000})
	failsWith(t, errorOf(byParity.SampleByKey(false, map[int64]float64{0: 1}, 1).Count(ctx)), "no fraction for the key 1")

	drawn := must(numbers.TakeSample(ctx, false, 500, 1))
	same(t, slices.IsSorted(drawn), false)
	slices.Sort(drawn)
	same(t, len(slices.Compact(drawn)), 500)
	near(t, "the median", float64(drawn[250]), 10_000, 1800)
}

func TestZipNeedsEqualPartitions(t *testing.T) {
	sc := open(t)
	for _, n := range []int64{99, 101} {
		failsWith(t, errorOf(sc.Range(0, 100).Zip(sc.Range(0, n)).Count(t.Context())), "different numbers of records")
	}
	failsWith(t, errorOf(sc.Range(0, 100).Zip(sc.Range(-50, 50).Map(divideBy)).Count(t.Context())), "divide by zero")
}

func TestRangeSpansAllOfInt64(t *testing.T) {
	halves := open(t).Range(math.MinInt64, math.MaxInt64, rdd.Partitions(1))
	same(t, must(halves.Take(t.Context(), 2)), []int64{math.MinInt64, math.MinInt64 + 1})
}
