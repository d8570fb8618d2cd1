package rdd_test

import (
	"context"
	"errors"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hibana-go/hibana/rdd"
)

// started returns a function for tasks to call, and a channel that is closed when the first does.
func started() (func(), <-chan struct{}) {
	c := make(chan struct{})
	return sync.OnceFunc(func() { close(c) }), c
}

func inBackground(action func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- action() }()
	return done
}

func TestCancellingStopsEndlessTasks(t *testing.T) {
	sc := openLocal(t)
	forever := func(i int64) iter.Seq[int64] {
		return func(yield func(int64) bool) {
			for yield(i) {
				i++
			}
		}
	}
	for name, endless := range map[string]rdd.RDD[int64]{
		"source":   sc.Range(0, math.MaxInt64),
		"sequence": sc.Range(0, 2).FlatMap(forever),
	} {
		ctx, cancel := context.WithCancel(t.Context())
		err := errorOf(endless.Filter(func(int64) bool { cancel(); return false }).Distinct().Count(ctx))
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
		same(t, must(sc.Range(0, 5).Count(t.Context())), 5) // needs the cores back
	}
}

func TestCancellingOneJobSparesAnotherThatSharesItsShuffle(t *testing.T) {
	sc := openLocal(t)
	start, running := started()
	release := make(chan struct{})
	sorted := sc.Range(0, 100).Map(func(i int64) int64 { start(); <-release; return i }).SortBy(itself)
	ctx, cancel := context.WithCancel(t.Context())
	first := inBackground(func() error { return errorOf(sorted.Count(ctx)) })
	<-running
	var got []int64
	second := inBackground(func() (err error) { got, err = sorted.Collect(t.Context()); return err })
	cancel()
	same(t, errors.Is(<-first, context.Canceled), true)
	close(release)
	succeeds(t, <-second)
	same(t, got, multiples(0, 100, 1))
}

func TestConcurrentJobsShareAShuffle(t *testing.T) {
	numbers, computed := counted(openLocal(t), 1000, 8)
	shuffled := numbers.Repartition(3)
	var jobs sync.WaitGroup
	for range 16 {
		jobs.Go(func() { same(t, must(shuffled.Reduce(t.Context(), rdd.Sum)), 499_500) })
	}
	jobs.Wait()
	same(t, computed.Load(), 1000)
}

func TestCloseFailsRunningActions(t *testing.T) {
	sc := openLocal(t)
	start, running := started()
	done := inBackground(func() error { return sc.Range(0, math.MaxInt64).Foreach(t.Context(), func(int64) { start() }) })
	<-running
	succeeds(t, sc.Close())
	failsWith(t, <-done, "closed")
	failsWith(t, errorOf(sc.Range(0, 1).Count(t.Context())), "closed")
}

func TestAFairPoolGetsCoresFromAnEarlierJob(t *testing.T) {
	sc := openLocal(t, "spark.scheduler.mode=FAIR")
	start, running := started()
	var finished atomic.Int64
	const tasks = 200_000
	long, stop := context.WithCancel(rdd.WithJob(t.Context(), rdd.JobOptions{Pool: "batch"}))
	done := inBackground(func() error {
		return sc.Range(0, tasks, rdd.Partitions(tasks)).ForeachPartition(long, func(task *rdd.Task, _ iter.Seq[int64]) error {
			if start(); task.Partition() == 0 {
				<-task.Context().Done() // so that the pool always holds a core
			}
			finished.Add(1)
			return nil
		})
	})
	<-running
	before := must(sc.Range(0, 1, rdd.Partitions(1)).Map(func(int64) int64 { return finished.Load() }).
		First(rdd.WithJob(t.Context(), rdd.JobOptions{Pool: "interactive"})))
	stop()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("the long job ended with %v", err)
	}
	if before >= tasks-1 {
		t.Errorf("the short job waited for all %d tasks of the long one", before)
	}
}

func TestTakeReadsOnlyWhatItNeeds(t *testing.T) {
	ctx := t.Context()
	numbers, computed := counted(openLocal(t), 10_000, 100)
	same(t, must(numbers.First(ctx)), 0)
	same(t, must(numbers.IsEmpty(ctx)), false)
	same(t, must(numbers.Take(ctx, 3)), []int64{0, 1, 2})
	same(t, must(numbers.Take(ctx, 0)), []int64{})
	same(t, computed.Swap(0), 5)
	same(t, must(numbers.Take(ctx, 150)), multiples(0, 150, 1))
	same(t, computed.Swap(0), 150)

	for i, err := range numbers.All(ctx) {
		if succeeds(t, err); i == 250 {
			break
		}
	}
	same(t, computed.Load(), 300)
}

func TestLargeResultsAreRefused(t *testing.T) {
	sc, ctx := open(t, "spark.driver.maxResultSize=64k"), t.Context()
	failsWith(t, errorOf(sc.Range(0, math.MaxInt64).Collect(ctx)), "spark.driver.maxResultSize")
	spread := sc.Range(0, 100_000, rdd.Partitions(100))
	failsWith(t, errorOf(spread.Collect(ctx)), "spark.driver.maxResultSize")
	failsWith(t, errorOf(spread.Take(ctx, 50_000)), "spark.driver.maxResultSize")
	var count int
	for _, err := range spread.All(ctx) {
		succeeds(t, err)
		count++
	}
	same(t, count, 100_000)
}

func TestAddFileTakesACopy(t *testing.T) {
	sc, ctx := open(t), t.Context()
	path := filepath.Join(folderOf(t, "names", "before"), "names")
	succeeds(t, sc.AddFile(ctx, path))
	succeeds(t, os.WriteFile(path, []byte("after"), 0o666))
	read := func(name string) rdd.RDD[string] {
		return sc.Range(0, 2).Process(func(task *rdd.Task, _ int64, emit func(string)) error {
			path, err := task.File(name)
			if err == nil {
				emit(string(must(os.ReadFile(path))))
			}
			return err
		})
	}
	same(t, must(read("names").Collect(ctx)), slices.Repeat([]string{"before"}, 2))
	failsWith(t, errorOf(read("other").Count(ctx)), "other")
	failsWith(t, sc.AddFile(ctx, path), "names")
}
