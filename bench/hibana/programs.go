// Package hibana holds the benchmark programs as ordinary user code on package rdd. They match
// those in ../peers/Programs.scala operation for operation.
package hibana

import (
	"context"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hibana-go/hibana/bench/job"
	"github.com/hibana-go/hibana/rdd"
)

// Programs holds the programs by name.
var Programs = map[string]func(context.Context, *rdd.Context, job.Args) (answer string, err error){
	"logs":       logs,
	"wordcount":  wordCount,
	"sort":       sortLines,
	"topk":       topK,
	"join":       join,
	"pagerank":   pageRank,
	"tasks":      tasks,
	"start":      start,
	"sum":        sumByKey,
	"structkeys": structKeys,
	"pointers":   postSizes,
	"smallfiles": wordCount,
	"reducers":   manyReducers,
	"manykeys":   manyKeys,
	"wide":       wide,
	"logsort":    sortLog,
	"hotjoin":    hotJoin,

	"lookup":           lookUp(),
	"lookup-broadcast": lookUp(rdd.BroadcastRight()),
	"lookup-outer":     lookUpOuter,
	"rounds-2":         cachedRounds(2),
	"rounds-100":       cachedRounds(100),

	"q1":             q1Parquet,
	"q3":             q3,
	"q6":             q6,
	"q18":            q18,
	"q1-csv":         q1CSV,
	"q1-json":        q1JSON,
	"csv-to-parquet": csvToParquet,
	"articles":       articles,
	"events":         events,
	"large-rows":     largeRows,
}

type request struct {
	client, endpoint string
	status           int
	size             int64
}

func parseRequest(line string) request {
	client, rest, _ := strings.Cut(line, " ")
	_, rest, _ = strings.Cut(rest, `"`)
	_, rest, _ = strings.Cut(rest, " ")
	endpoint, rest, _ := strings.Cut(rest, " ")
	_, rest, _ = strings.Cut(rest, " ")
	status, rest, _ := strings.Cut(rest, " ")
	size, _, _ := strings.Cut(rest, " ")
	r := request{client: client, endpoint: endpoint, status: int(number(status))}
	if size != "-" {
		r.size = number(size)
	}
	return r
}

func logs(ctx context.Context, sc *rdd.Context, args job.Args) (string, error) {
	requests := sc.TextFile(args.Input).Map(parseRequest).Cache()
	sizes, err := requests.Stats(ctx, func(r request) float64 { return float64(r.size) })
	if err != nil {
		return "", err
	}
	statuses, err := topTen(ctx, requests.MapToPair(func(r request) (int, int64) { return r.status, 1 }))
	if err != nil {
		return "", err
	}
	clients, err := topTen(ctx, requests.MapToPair(func(r request) (string, int64) { return r.client, 1 }))
	if err != nil {
		return "", err
	}
	endpoints, err := topTen(ctx, requests.MapToPair(func(r request) (string, int64) { return r.endpoint, 1 }))
	return fmt.Sprintf("%d %.0f %.0f %.0f; %s; %s; %s", sizes.Count, sizes.Sum, sizes.Min, sizes.Max, statuses, clients, endpoints), err
}

func wordCount(ctx context.Context, sc *rdd.Context, args job.Args) (string, error) {
	return topTen(ctx, words(sc.TextFile(args.Input)))
}

func words(lines rdd.RDD[string]) rdd.PairRDD[string, int64] {
	return lines.FlatMap(strings.FieldsSeq).MapToPair(func(word string) (string, int64) { return word, 1 })
}

func sortLines(ctx context.Context, sc *rdd.Context, args job.Args) (string, error) {
	return "", sc.TextFile(args.Input).
		MapToPair(func(line string) (string, string) { return line[:10], line[11:] }).
		SortByKey().
		SaveAsTextFile(ctx, args.Output)
}

func topK(ctx context.Context, sc *rdd.Context, args job.Args) (string, error) {
	return summary(ctx, sc.TextFile(args.Input).MapToPair(keyAndNumber).GroupByKey().MapValues(sumOfThreeBest))
}

func sumOfThreeBest(scores []int64) int64 {
	var first, second, third int64
	for _, score := range scores {
		first, second, third = max(first, score), max(second, min(first, score)), max(third, min(second, score))
	}
	return first + second + third
}

func join(ctx context.Context, sc *rdd.Context, args job.Args) (string, error) {
	urls := func(name string) rdd.PairRDD[string, bool] {
		return sc.TextFile(filepath.Join(args.Input, name)).MapToPair(func(url string) (string, bool) { return url, true })
	}
	unmatched, err := urls("found.txt").LeftOuterJoin(urls("seen.txt")).
		Filter(func(_ string, j rdd.Joined[bool, rdd.Optional[bool]]) bool { return !j.Right.OK }).
		Count(ctx)
	return fmt.Sprint(unmatched), err
}

func pageRank(ctx context.Context, sc *rdd.Context, args job.Args) (string, error) {
	links := sc.TextFile(args.Input).
		MapToPair(func(line string) (int64, int64) {
			from, to := keyAndNumber(line)
			return number(from), to
		}).
		GroupByKey().
		Cache()
	ranks := links.MapValues(func([]int64) float64 { return 1 })
	for range 10 {
		ranks = links.Join(ranks).
			FlatMapToPair(shareRank).
			ReduceByKey(rdd.Sum).
			MapValues(func(received float64) float64 { return 0.15 + 0.85*received })
	}
	stats, err := ranks.Values().Stats(ctx, func(rank float64) float64 { return rank })
	return fmt.Sprintf("%d %.2f %.4f", stats.Count, stats.Sum, stats.Max), err
}

func shareRank(_ int64, node rdd.Joined[[]int64, float64]) iter.Seq2[int64, float64] {
	return func(yield func(int64, float64) bool) {
		share := node.Right / float64(len(node.Left))
		for _, to := range node.Left {
			if !yield(to, share) {
				return
			}
		}
	}
}

func tasks(ctx context.Context, sc *rdd.Context, args job.Args) (string, error) {
	n, err := sc.Parallelize(slices.Repeat([]int{1}, int(args.Size)), rdd.Partitions(int(args.Size))).Count(ctx)
	return fmt.Sprint(n), err
}

func start(ctx context.Context, sc *rdd.Context, _ job.Args) (string, error) {
	sum, err := sc.Parallelize([]int{1, 2, 3, 4, 5}).Map(func(n int) int { return n * n }).Reduce(ctx, rdd.Sum)
	return fmt.Sprint(sum), err
}

// topTen lists the keys with the largest sums as key=sum.
func topTen[K comparable](ctx context.Context, counts rdd.PairRDD[K, int64]) (string, error) {
	top, err := counts.ReduceByKey(rdd.Sum).TopByValue(ctx, 10)
	entries := make([]string, len(top))
	for i, p := range top {
		entries[i] = fmt.Sprintf("%v=%d", p.Key, p.Value)
	}
	return strings.Join(entries, " "), err
}

// summary describes one number for each key: how many there are, their sum and the largest.
func summary[K comparable](ctx context.Context, numbers rdd.PairRDD[K, int64]) (string, error) {
	stats, err := numbers.Values().Stats(ctx, func(n int64) float64 { return float64(n) })
	return fmt.Sprintf("%d %.0f %.0f", stats.Count, stats.Sum, stats.Max), err
}

func keyAndNumber(line string) (string, int64) {
	key, digits, _ := strings.Cut(line, ",")
	return key, number(digits)
}

func number(digits string) int64 {
	n, err := strconv.Atoi(digits)
	if err != nil {
		panic(err)
	}
	return int64(n)
}
