package main

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hibana-go/hibana/internal/vet/testdata/lib"
	"github.com/hibana-go/hibana/rdd"
)

func capturedVariables(ctx context.Context, numbers rdd.RDD[int]) {
	count, results, byValue := 0, []int{}, map[int]int{}
	var exact atomic.Int64
	var plain int64
	var mu sync.Mutex
	var text strings.Builder
	note := func(n int) {
		byValue[n]++ // want writes: captured variable byValue
	}
	numbers.Foreach(ctx, func(n int) {
		count++                    // want writes: captured variable count
		exact.Add(1)               // want writes: captured variable exact
		atomic.AddInt64(&plain, 1) // want writes: captured variable plain
		fmt.Fprint(&text, n)       // want writes: captured variable text
		note(n)
		increment(&count) // want writes: in increment, at writes.go:
		mu.Lock()
		results = append(results, n) // want writes: captured variable results
		mu.Unlock()
	})
	println(results)

	lib.Each(numbers, func(n int) int {
		count += n // want writes: the function of Map
		return n
	})
	numbers.Map(lib.Numbering()) // want writes: captured variable next
	t := new(tally)
	numbers.Foreach(ctx, t.add)
	numbers.Foreach(ctx, t.addToCopy)
	numbers.SaveTo(ctx, new(memorySink))
	numbers.FlatMap(func(n int) iter.Seq[int] {
		return func(yield func(int) bool) {
			count-- // want writes: the function of FlatMap
			yield(n)
		}
	})

	numbers.Foreach(ctx, func(int) {
		count++ //hibana:ignore only ever run with one local core
		//hibana:ignore
		count++
		count++ // want writes: count
	})
}

func increment(n *int) { *n++ }

type tally struct{ sum int }

func (t *tally) add(n int) {
	t.sum += n // want writes: captured variable t
}

func (t tally) addToCopy(n int) { t.sum += n }

type memorySink struct{ all []int }

func (s *memorySink) Write(_ *rdd.Task, in iter.Seq[int]) (any, error) {
	s.all = slices.Collect(in) // want writes: the function of SaveTo
	return nil, nil
}

func (s *memorySink) Commit(context.Context, []any) error {
	s.all = nil
	return nil
}

func (s *memorySink) Abort(context.Context) error { return nil }

func ownVariables(ctx context.Context, numbers rdd.RDD[int], weights []int) {
	checked := false
	numbers.MapPartitions(func(_ *rdd.Task, in iter.Seq[int], emit func(int) bool) error {
		sum, own := 0, slices.Clone(weights)
		add := func(n int) { sum += n }
		for n := range in {
			add(n)
			own[0]++
		}
		emit(sum)
		return nil
	}).SaveAsTextFile(ctx, "out", rdd.BeforeCommit(func() error {
		checked = true
		return nil
	}))
	println(checked)

	var once sync.Once
	var table map[int]int
	numbers.Map(func(n int) int {
		once.Do(func() { table = map[int]int{} })
		return table[n]
	})
}

func broadcasts(sc *rdd.Context, numbers rdd.RDD[int]) {
	prices, sizes := sc.Broadcast(map[int]int{}), sc.Broadcast([]int{})
	prices.Value()[1] = 2 // want broadcasts: a broadcast's value is changed
	numbers.Map(func(n int) int {
		all := prices.Value()
		all[n]++       // want broadcasts: changed
		delete(all, n) // want broadcasts: changed
		own := sizes.Value()
		own = slices.Clone(own)
		own[0] = lib.SafeMedian(sizes.Value())
		return lib.Median(sizes.Value()) // want broadcasts: in lib.Median, at lib.go:
	})
}

func guardedWrites(ctx context.Context, numbers rdd.RDD[int], out *[]int) (all []int) {
	var mu sync.Mutex
	var once sync.Once
	first, calls := 0, 0
	numbers.Foreach(ctx, func(n int) {
		once.Do(func() { first = n }) // want writes: captured variable first
		mu.Lock()
		defer mu.Unlock()
		all = append(all, n)   // want writes: captured variable all
		*out = append(*out, n) // want writes: captured variable out
	})
	println(first)
	numbers.Foreach(ctx, lib.Logged(func(int) {
		calls++ // want writes: captured variable calls
	}))
	return
}

func caches(numbers rdd.RDD[int]) {
	var mu sync.Mutex
	squares := map[int]int{}
	numbers.Map(func(n int) int {
		mu.Lock()
		defer mu.Unlock()
		squares[n] = n * n
		return squares[n]
	}).Map(func(n int) int {
		mu.Lock()
		defer mu.Unlock()
		return squares[n]
	}).Map(memoized())
}

func memoized() func(int) int {
	var mu sync.Mutex
	squares := map[int]int{}
	return func(n int) int {
		mu.Lock()
		defer mu.Unlock()
		squares[n] = n * n
		return squares[n]
	}
}
