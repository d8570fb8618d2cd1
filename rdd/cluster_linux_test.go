package rdd_test

import (
	"archive/zip"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/rdd"
)

// openCluster returns a Context with executors of one core each. The first tasks of a stage go to one executor each.
func openCluster(t testing.TB, executors int, settings ...string) *rdd.Context {
	t.Helper()
	return open(t, append(settings, fmt.Sprintf("spark.master=local-cluster[%d,1,512]", executors))...)
}

// stamp says where a record was computed, and differs each time that it is.
type stamp struct {
	PID   int
	Token string
}

func stamps(sc *rdd.Context, partitions int) rdd.RDD[stamp] {
	return sc.Range(0, int64(partitions), rdd.Partitions(partitions)).Map(func(int64) stamp { return stamp{os.Getpid(), rand.Text()} })
}

func pidOf(s stamp) int { return s.PID }

func ownPID[T any](T) int { return os.Getpid() }

func distinct(pids []int) []int { return slices.Compact(slices.Sorted(slices.Values(pids))) }

func TestExecutorsAreProcessesThatEndWithTheContext(t *testing.T) {
	t.Parallel()
	sc := openCluster(t, 2)
	pids := distinct(must(stamps(sc, 8).Map(pidOf).Collect(t.Context())))
	same(t, len(pids), 2)
	same(t, slices.Contains(pids, os.Getpid()), false)
	succeeds(t, sc.Close())
	same(t, slices.ContainsFunc(pids, clustertest.Running), false)
}

func TestDriverHandlesAreRefusedBeforeAnyTaskRuns(t *testing.T) {
	t.Parallel()
	sc, elsewhere, ran := openCluster(t, 1), openLocal(t), filepath.Join(t.TempDir(), "ran")
	numbers, pairs, wake := sc.Range(0, 1), modulo(sc, 1, 1, 1), make(chan int)
	broadcast, counter := elsewhere.Broadcast(1), elsewhere.Counter("")
	for _, c := range []struct {
		f    func(*rdd.Task)
		want string
	}{
		{func(*rdd.Task) { sc.DefaultParallelism() }, "a Context exists only on the driver"},
		{func(*rdd.Task) { _ = numbers.DebugString() }, "an RDD cannot be used inside a task"},
		{func(*rdd.Task) { _ = pairs.DebugString() }, "an RDD cannot be used inside a task"},
		{func(*rdd.Task) { <-wake }, "chan"},
		{func(*rdd.Task) { broadcast.Value() }, "another Context"},
		{func(task *rdd.Task) { counter.Add(task, 1) }, "another Context"},
	} {
		f := c.f
		use := func(task *rdd.Task, _ int64, _ func(int64)) error { f(task); return nil }
		mark := func(i int64) int64 { _ = os.WriteFile(ran, nil, 0o600); return i }
		failsWith(t, errorOf(numbers.Process(use).Count(t.Context())), c.want, "cluster_linux_test.go:")
		// The stages before the one at fault must not run either.
		failsWith(t, errorOf(numbers.Map(mark).Repartition(2).Process(use).Count(t.Context())), c.want)
		if _, err := os.Stat(ran); err == nil {
			t.Fatalf("a task ran before the refusal %q", c.want)
		}
	}
}

var errSentinel = errors.New("out of stock")

type shelfError struct{ shelf int64 }

func (e *shelfError) Error() string { return fmt.Sprint("shelf ", e.shelf) }

func TestErrorsKeepTheirIdentityAcrossProcesses(t *testing.T) {
	t.Parallel()
	numbers := openCluster(t, 1).Range(7, 8, rdd.Partitions(1))
	err := errorOf(numbers.TryMap(func(i int64) (int64, error) {
		_, missing := os.Open("/no such file")
		return 0, fmt.Errorf("picking: %w", errors.Join(errSentinel, io.EOF, missing, &shelfError{i}))
	}).Count(t.Context()))
	for _, want := range []error{errSentinel, io.EOF, fs.ErrNotExist} {
		if !errors.Is(err, want) {
			t.Errorf("%v is not %v", err, want)
		}
	}
	same(t, errors.Is(err, io.ErrUnexpectedEOF), false)
	shelf, _ := errors.AsType[*shelfError](err)
	same(t, shelf, &shelfError{7})
	failure, _ := errors.AsType[*rdd.TaskError](err)
	same(t, failure.Attempt, 3)

	failsWith(t, errorOf(numbers.Map(func(i int64) int64 { return 1 / (i - 7) }).Count(t.Context())), "divide by zero", "cluster_linux_test.go:")
}

func TestSharedVariablesCrossByName(t *testing.T) {
	t.Parallel()
	sc := openCluster(t, 3, "spark.broadcast.blockSize=16k")
	words := sc.Broadcast(strings.Fields(strings.Repeat("one two three ", 50_000)))
	lengths := sc.Counter("lengths")
	// An executor that had fetched the value twice would have it at two addresses.
	copies := sc.Range(0, 9, rdd.Partitions(9)).Process(func(task *rdd.Task, i int64, emit func(string)) error {
		lengths.Add(task, int64(len(words.Value()[149_991+i])))
		if i == 4 && task.Attempt() == 0 {
			return errSentinel
		}
		emit(fmt.Sprintf("%d %p", os.Getpid(), words.Value()))
		return nil
	})
	found := slices.Concat(must(copies.Collect(t.Context())), must(copies.Collect(t.Context())))
	same(t, len(slices.Compact(slices.Sorted(slices.Values(found)))), 3)
	same(t, lengths.Value(), 33)

	failsWith(t, sc.Range(0, 1).Foreach(t.Context(), func(int64) { lengths.Value() }), "only the driver")
	words.Destroy()
	failsWith(t, errorOf(copies.Count(t.Context())), "after Destroy")
}

func TestFilesAndArchivesReachExecutors(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, "early.txt", "early", "late.txt", strings.Repeat("late", 50_000))
	file := must(os.Create(filepath.Join(t.TempDir(), "all.zip")))
	packer := zip.NewWriter(file)
	succeeds(t, errors.Join(packer.AddFS(os.DirFS(dir)), packer.Close(), file.Close()))
	sc := openCluster(t, 3, "spark.files="+dir+"/early.txt#renamed", "spark.archives="+file.Name()+"#packed")
	succeeds(t, sc.AddFile(t.Context(), dir+"/late.txt"))
	succeeds(t, os.RemoveAll(dir))

	sizes := func(name, inside string) ([]int, error) {
		return sc.Range(0, 3).Process(func(task *rdd.Task, _ int64, emit func(int)) error {
			path, err := task.File(name)
			if err == nil {
				emit(len(must(os.ReadFile(filepath.Join(path, inside)))))
			}
			return err
		}).Collect(t.Context())
	}
	same(t, must(sizes("renamed", "")), []int{5, 5, 5})
	same(t, must(sizes("late.txt", "")), []int{200_000, 200_000, 200_000})
	same(t, must(sizes("packed", "early.txt")), []int{5, 5, 5})
	same(t, errors.Is(errorOf(sizes("early.txt", "")), fs.ErrNotExist), true)
}

func TestTasksGoToTheirCachedBlocksOrFetchThem(t *testing.T) {
	t.Parallel()
	sc := openCluster(t, 3, "spark.locality.wait=1h")
	for _, level := range []rdd.StorageLevel{rdd.MemoryOnly, rdd.DiskOnly} {
		kept := stamps(sc, 12).Persist(level)
		first := must(kept.Collect(t.Context()))
		same(t, must(kept.Map(ownPID).Collect(t.Context())), must(kept.Map(pidOf).Collect(t.Context())))
		same(t, must(kept.Coalesce(1).Collect(t.Context())), first) // one task reads from all three
		kept.Unpersist()
		for i, again := range must(kept.Coalesce(1).Collect(t.Context())) {
			same(t, again == first[i], false)
		}
	}
}

func TestATaskGivesUpOnABusyHolder(t *testing.T) {
	t.Parallel()
	sc, gate := openCluster(t, 2, "spark.locality.wait=10ms"), newGate(t)
	kept := stamps(sc, 1).Cache()
	holder := must(kept.Collect(t.Context()))[0]
	blocking := inBackground(func() error { return kept.Foreach(t.Context(), func(stamp) { gate.wait() }) })
	same(t, gate.awaitVisitor(t), holder.PID)
	reader := must(kept.KeyBy(ownPID).First(t.Context()))
	same(t, reader.Value, holder)
	same(t, reader.Key == holder.PID, false)
	gate.open(t)
	succeeds(t, <-blocking)
}

func TestCancellingFreesExecutors(t *testing.T) {
	t.Parallel()
	sc, gate := openCluster(t, 1), newGate(t)
	ctx, cancel := context.WithCancel(t.Context())
	endless := inBackground(func() error {
		return sc.Range(0, 1).ForeachPartition(ctx, func(task *rdd.Task, _ iter.Seq[int64]) error {
			gate.visit()
			<-task.Context().Done()
			return nil
		})
	})
	pid := gate.awaitVisitor(t)
	cancel()
	same(t, errors.Is(<-endless, context.Canceled), true)
	same(t, must(stamps(sc, 1).First(t.Context())).PID, pid)
}

func TestDynamicAllocationFollowsTheWork(t *testing.T) {
	t.Parallel()
	sc := openCluster(t, 3, "spark.dynamicAllocation.enabled=true",
		"spark.dynamicAllocation.schedulerBacklogTimeout=1ms", "spark.dynamicAllocation.executorIdleTimeout=100ms")
	kept, gate := stamps(sc, 1).Cache(), newGate(t)
	holder := must(kept.Collect(t.Context()))[0]

	wide := inBackground(func() error { return stamps(sc, 3).Foreach(t.Context(), func(stamp) { gate.wait() }) })
	clustertest.Eventually(t, "three executors work at once", func() bool { return len(gate.visitors()) == 3 })
	gate.open(t)
	succeeds(t, <-wide)
	clustertest.Eventually(t, "only the executor with a block is left", func() bool {
		return slices.Equal(slices.DeleteFunc(gate.visitors(), gone), []int{holder.PID})
	})
	same(t, must(kept.First(t.Context())), holder)
	kept.Unpersist()
	clustertest.Eventually(t, "the last executor goes", func() bool { return gone(holder.PID) })
	same(t, must(modulo(sc, 100, 10, 2).ReduceByKey(rdd.Sum).Count(t.Context())), 10)
}

func BenchmarkStartToFirstResult(b *testing.B) {
	for b.Loop() {
		sc := openCluster(b, 2)
		same(b, must(sc.Range(0, 5).Map(func(i int64) int64 { return i }).Count(b.Context())), 5)
		b.StopTimer()
		succeeds(b, sc.Close())
		b.StartTimer()
	}
}

func BenchmarkEmptyTasks(b *testing.B) {
	const tasks = 20_000
	for _, master := range []string{"local[2]", "local-cluster[2,1,512]"} {
		b.Run(master, func(b *testing.B) {
			sc := open(b, "spark.master="+master)
			for b.Loop() {
				same(b, must(sc.Parallelize(make([]int, tasks), rdd.Partitions(tasks)).Count(b.Context())), tasks)
			}
			b.ReportMetric(float64(b.N*tasks)/b.Elapsed().Seconds(), "tasks/s")
		})
	}
}
