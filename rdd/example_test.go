package rdd_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hibana-go/hibana/rdd"
)

func Example() {
	rdd.Main(func(ctx context.Context, sc *rdd.Context) error {
		top, err := sc.Parallelize([]string{"to be or", "not to be"}).
			FlatMap(strings.FieldsSeq).
			MapToPair(func(word string) (string, int) { return word, 1 }).
			ReduceByKey(rdd.Sum).
			TopByValue(ctx, 3)
		fmt.Println(top)
		return err
	})
	// Output: [{be 2} {to 2} {not 1}]
}

func ExampleNew() {
	ctx := context.Background()
	sc, err := rdd.New(ctx, rdd.Config{Master: "local[2]", Settings: map[string]string{"spark.executor.memory": "256m"}})
	if err != nil {
		log.Fatal(err)
	}
	defer sc.Close()

	fmt.Println(sc.Range(1, 101).Reduce(ctx, rdd.Sum))
	// Output: 5050 <nil>
}

func ExampleContext_TextFile() {
	rdd.Main(func(ctx context.Context, sc *rdd.Context) error {
		dir, err := os.MkdirTemp("", "example")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)

		output := filepath.Join(dir, "fruit")
		fruit := sc.Parallelize([]string{"apple", "fig", "pear"}, rdd.Partitions(2))
		if err := fruit.SaveAsTextFile(ctx, output, rdd.Compression("gzip")); err != nil {
			return err
		}
		lines, err := sc.TextFile(output).Collect(ctx)
		fmt.Println(lines)
		return err
	})
	// Output: [apple fig pear]
}

func ExampleContext_Broadcast() {
	rdd.Main(func(ctx context.Context, sc *rdd.Context) error {
		cents := sc.Broadcast(map[string]int{"tea": 450, "cup": 700})
		total, err := sc.Parallelize([]string{"tea", "cup", "tea"}).
			Map(func(item string) int { return cents.Value()[item] }).
			Reduce(ctx, rdd.Sum)
		fmt.Println(total)
		return err
	})
	// Output: 1600
}

func ExampleContext_Counter() {
	rdd.Main(func(ctx context.Context, sc *rdd.Context) error {
		skipped := sc.Counter("skipped")
		numbers, err := sc.Parallelize([]string{"1", "two", "3"}).
			Process(func(t *rdd.Task, s string, emit func(int)) error {
				if n, err := strconv.Atoi(s); err == nil {
					emit(n)
				} else {
					skipped.Add(t, 1)
				}
				return nil
			}).
			Collect(ctx)
		fmt.Println(numbers, skipped.Value())
		return err
	})
	// Output: [1 3] 1
}

func ExampleRDD_Filter() {
	rdd.Main(func(ctx context.Context, sc *rdd.Context) error {
		// Take stops as soon as it has enough, however long the range.
		first, err := sc.Range(1, 1<<60).Filter(func(n int64) bool { return n%7 == 0 }).Take(ctx, 3)
		fmt.Println(first)
		return err
	})
	// Output: [7 14 21]
}

func ExampleRDD_TryMap() {
	rdd.Main(func(ctx context.Context, sc *rdd.Context) error {
		_, err := sc.Parallelize([]string{"1", "two"}, rdd.Partitions(2)).TryMap(strconv.Atoi).Collect(ctx)
		failed, ok := errors.AsType[*rdd.TaskError](err)
		if !ok {
			return err
		}
		fmt.Println(failed.Partition, errors.Is(err, strconv.ErrSyntax))
		return nil
	})
	// Output: 1 true
}

func ExampleRDD_MapPartitions() {
	rdd.Main(func(ctx context.Context, sc *rdd.Context) error {
		batches, err := sc.Parallelize([]string{"a", "b", "c", "d"}, rdd.Partitions(2)).
			MapPartitions(func(t *rdd.Task, in iter.Seq[string], emit func(string) bool) error {
				emit(fmt.Sprint(t.Partition(), slices.Collect(in)))
				return nil
			}).
			Collect(ctx)
		fmt.Printf("%q\n", batches)
		return err
	})
	// Output: ["0 [a b]" "1 [c d]"]
}

func ExampleRDD_SortBy() {
	rdd.Main(func(ctx context.Context, sc *rdd.Context) error {
		longestFirst := sc.Parallelize([]string{"fig", "apple", "pear", "fig"}).
			Distinct().
			SortBy(func(s string) int { return len(s) }, rdd.Descending())
		for fruit, err := range longestFirst.All(ctx) {
			if err != nil {
				return err
			}
			fmt.Println(fruit)
		}
		return nil
	})
	// Output:
	// apple
	// pear
	// fig
}

func ExampleRDD_Cache() {
	rdd.Main(func(ctx context.Context, sc *rdd.Context) error {
		squares := sc.Range(1, 5).Map(func(n int64) int64 { return n * n }).Cache()
		defer squares.Unpersist()

		largest, err := squares.Max(ctx) // computes the squares, and keeps them
		if err != nil {
			return err
		}
		stats, err := squares.Stats(ctx, func(n int64) float64 { return float64(n) })
		fmt.Println(largest, stats.Mean)
		return err
	})
	// Output: 16 7.5
}

func ExampleRDD_Aggregate() {
	rdd.Main(func(ctx context.Context, sc *rdd.Context) error {
		letters, err := sc.Parallelize([]string{"apple", "fig", "pear"}).Aggregate(ctx,
			func() int { return 0 },
			func(n int, s string) int { return n + len(s) },
			rdd.Sum)
		fmt.Println(letters)
		return err
	})
	// Output: 12
}

func ExamplePairRDD_ReduceByKey() {
	rdd.Main(func(ctx context.Context, sc *rdd.Context) error {
		scores := rdd.AsPairs(sc.Parallelize([]rdd.Pair[string, int]{{Key: "ann", Value: 3}, {Key: "bob", Value: 5}, {Key: "ann", Value: 4}}))
		totals, err := scores.ReduceByKey(rdd.Sum).CollectAsMap(ctx)
		fmt.Println(totals)
		return err
	})
	// Output: map[ann:7 bob:5]
}

func ExamplePairRDD_GroupByKey() {
	rdd.Main(func(ctx context.Context, sc *rdd.Context) error {
		lengths, err := sc.Parallelize([]string{"pear", "fig", "peach"}).
			MapToPair(func(s string) (string, int) { return s[:1], len(s) }).
			GroupByKey().
			CollectAsMap(ctx)
		fmt.Println(lengths)
		return err
	})
	// Output: map[f:[3] p:[4 5]]
}

func ExamplePairRDD_MapGroups() {
	rdd.Main(func(ctx context.Context, sc *rdd.Context) error {
		visits := rdd.AsPairs(sc.Parallelize([]rdd.Pair[string, int]{{Key: "ann", Value: 30}, {Key: "ann", Value: 2}, {Key: "ann", Value: 9}}))
		longestGap := func(_ string, days iter.Seq[int]) (gap int) {
			previous := 0
			for day := range days {
				gap, previous = max(gap, day-previous), day
			}
			return gap
		}
		gaps, err := visits.MapGroups(longestGap, rdd.SortValuesBy(func(day int) int { return day })).Collect(ctx)
		fmt.Println(gaps)
		return err
	})
	// Output: [{ann 21}]
}

func ExamplePairRDD_LeftOuterJoin() {
	rdd.Main(func(ctx context.Context, sc *rdd.Context) error {
		ordered := rdd.AsPairs(sc.Parallelize([]rdd.Pair[string, int]{{Key: "tea", Value: 3}, {Key: "cup", Value: 2}}))
		inStock := rdd.AsPairs(sc.Parallelize([]rdd.Pair[string, int]{{Key: "tea", Value: 1}, {Key: "pot", Value: 9}}))
		missing, err := ordered.LeftOuterJoin(inStock).
			MapValues(func(j rdd.Joined[int, rdd.Optional[int]]) int {
				if !j.Right.OK {
					return j.Left
				}
				return max(0, j.Left-j.Right.Value)
			}).
			SortByKey().
			Collect(ctx)
		fmt.Println(missing)
		return err
	})
	// Output: [{cup 2} {tea 2}]
}
