package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"strings"

	"github.com/hibana-go/hibana/rdd"
)

// A program returns the workload's number of records if it has worked.
type program func(context.Context, workload) (int64, error)

var programs = map[string]program{
	"repartition": func(ctx context.Context, w workload) (int64, error) { return w.records().Repartition(400).Count(ctx) },
	"sortbykey":   func(ctx context.Context, w workload) (int64, error) { return w.pairs().SortByKey().Count(ctx) },
	"sortby": func(ctx context.Context, w workload) (int64, error) {
		return w.records().SortBy(func(r string) string { return r }).Count(ctx)
	},
	"sortfunc": func(ctx context.Context, w workload) (int64, error) {
		return w.records().SortFunc(strings.Compare).Count(ctx)
	},
	"reducebykey": func(ctx context.Context, w workload) (int64, error) { return w.pairs().ReduceByKey(longer).Count(ctx) },
	"groupbykey":  func(ctx context.Context, w workload) (int64, error) { return w.pairs().GroupByKey().Count(ctx) },
	"join":        func(ctx context.Context, w workload) (int64, error) { return w.pairs().Join(w.pairs()).Count(ctx) },
	"cogroup":     func(ctx context.Context, w workload) (int64, error) { return w.pairs().CoGroup(w.pairs()).Count(ctx) },
	"distinct":    func(ctx context.Context, w workload) (int64, error) { return w.records().Distinct().Count(ctx) },
	"intersection": func(ctx context.Context, w workload) (int64, error) {
		return w.records().Intersection(w.records()).Count(ctx)
	},
	"zip": func(ctx context.Context, w workload) (int64, error) { return w.records().Zip(w.records()).Count(ctx) },
	// Each id is a part of its record, and keeps it in memory.
	"ids":        func(ctx context.Context, w workload) (int64, error) { return w.records().Map(id).Distinct().Count(ctx) },
	"onegroup":   streamOneGroup,
	"top":        topIDs,
	"cache":      cache,
	"checkpoint": checkpoint,
	"cartesian":  cartesian,
	"text":       saveAndRead(),
	"zstd":       saveAndRead(rdd.Compression("zstd")),
	"splitby":    splitBy,
	"mixed":      reduceSmallThenLarge,
	"sets":       collectSets,
	"vectors":    sumVectors,
	"joins12":    chainJoins(12),
	"joins60":    chainJoins(60),
	"cogroups":   nestCoGroups,
	"zips":       chainZips,
}

func longer(a, b string) string {
	if len(b) > len(a) {
		return b
	}
	return a
}

func streamOneGroup(ctx context.Context, w workload) (int64, error) {
	return w.records().KeyBy(func(string) string { return "" }).MapGroups(func(_ string, records iter.Seq[string]) (n int64) {
		for range records {
			n++
		}
		return n
	}).Values().Reduce(ctx, rdd.Sum)
}

func topIDs(ctx context.Context, w workload) (int64, error) {
	n := min(w.count, 10_000)
	top, err := w.records().Map(id).Top(ctx, int(n))
	return w.count - n + int64(len(top)), err
}

func cache(ctx context.Context, w workload) (int64, error) {
	cached := w.records().Persist(rdd.MemoryAndDisk)
	if _, err := cached.Count(ctx); err != nil {
		return 0, err
	}
	return cached.Count(ctx)
}

func checkpoint(ctx context.Context, w workload) (int64, error) {
	if err := w.sc.SetCheckpointDir(w.dir); err != nil {
		return 0, err
	}
	return w.records().Checkpoint().Count(ctx)
}

func cartesian(ctx context.Context, w workload) (int64, error) {
	n, err := w.sc.Parallelize([]string{"a", "b"}, rdd.Partitions(1)).Cartesian(w.records()).Count(ctx)
	return n / 2, err
}

func saveAndRead(opts ...rdd.Option) program {
	return func(ctx context.Context, w workload) (int64, error) {
		dir := filepath.Join(w.dir, "output")
		if err := w.records().SaveAsTextFile(ctx, dir, opts...); err != nil {
			return 0, err
		}
		return w.sc.TextFile(dir).Count(ctx)
	}
}

func splitBy(ctx context.Context, w workload) (int64, error) {
	const folders = 24
	dir := filepath.Join(w.dir, "output")
	folder := func(r string) string { return fmt.Sprint((r[idLength-1] + 16*r[idLength-2]) % folders) }
	if err := w.records().SaveAsTextFile(ctx, dir, rdd.SplitBy(folder)); err != nil {
		return 0, err
	}
	return w.sc.TextFile(filepath.Join(dir, "*")).Count(ctx)
}

func reduceSmallThenLarge(ctx context.Context, w workload) (int64, error) {
	n, err := w.smallThenLarge(2).ReduceByKey(longer).Count(ctx)
	return n - 1, err
}

// collectSets gathers the starts of a file's lines in sets. It takes one line in sixteen,
// so that a set holds little of each chunk of the file.
func collectSets(ctx context.Context, w workload) (int64, error) {
	dir := filepath.Join(w.dir, "lines")
	if err := w.records().SaveAsTextFile(ctx, dir); err != nil {
		return 0, err
	}
	type set = map[string]struct{}
	taken := func(line string) bool { return line[idLength-1] == '0' }
	sizes := w.sc.TextFile(dir).Filter(taken).MapToPair(func(line string) (string, string) { return line[2:5], id(line) }).AggregateByKey(
		func() set { return set{} },
		func(s set, start string) set {
			s[start] = struct{}{}
			return s
		},
		func(s, other set) set {
			maps.Copy(s, other)
			return s
		}).MapValues(func(s set) int64 { return int64(len(s)) })
	n, err := sizes.Values().Reduce(ctx, rdd.Sum)
	if want := (w.count + 15) / 16; err == nil && n != want {
		err = fmt.Errorf("the sets have %d members, want %d", n, want)
	}
	return w.count, err
}

// sumVectors has tiny values, and accumulators of the workload's size.
func sumVectors(ctx context.Context, w workload) (int64, error) {
	size := w.size
	return w.numbers().MapToPair(func(i int64) (string, int64) { return fmt.Sprint(i), i }).AggregateByKey(
		func() []byte { return []byte(record(0, size)) },
		func(sums []byte, i int64) []byte {
			sums[i%int64(size)]++
			return sums
		},
		func(sums, others []byte) []byte {
			for i, n := range others {
				sums[i] += n
			}
			return sums
		}).Count(ctx)
}

// chainJoins makes one stage of some joins, each with all of the workload's records on its right.
func chainJoins(joins int) program {
	return func(ctx context.Context, w workload) (int64, error) {
		joined, right := w.pairs(), w.pairs().ReduceByKey(longer)
		for range joins {
			joined = joined.Join(right).MapValues(func(j rdd.Joined[string, string]) string { return j.Right })
		}
		return joined.Count(ctx)
	}
}

func nestCoGroups(ctx context.Context, w workload) (int64, error) {
	left := w.pairs().ReduceByKey(longer)
	nested := left
	for range 24 {
		nested = left.CoGroup(nested).MapValues(func(j rdd.Joined[[]string, []string]) string { return j.Right[0] })
	}
	return nested.Count(ctx)
}

func chainZips(ctx context.Context, w workload) (int64, error) {
	sorted := w.pairs().SortByKey().Values()
	zipped := sorted
	for range 24 {
		zipped = zipped.Zip(sorted).TryMap(func(j rdd.Joined[string, string]) (string, error) {
			if j.Left != j.Right {
				return "", errors.New("the sides are in different orders")
			}
			return j.Right, nil
		})
	}
	return zipped.Count(ctx)
}
