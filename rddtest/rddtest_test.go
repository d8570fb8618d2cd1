package rddtest_test

import (
	"fmt"
	"iter"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hibana-go/hibana/internal/data/closure"
	"github.com/hibana-go/hibana/rdd"
	"github.com/hibana-go/hibana/rddtest"
)

// spy is a test that only notes its failures.
type spy struct {
	*testing.T
	failures []string
}

func (s *spy) Errorf(format string, args ...any) {
	s.failures = append(s.failures, fmt.Sprintf(format, args...))
}

func needsCopier(t *testing.T) {
	if err := closure.Check(); err != nil {
		t.Skip(err)
	}
}

func succeeds[T any](t *testing.T) func(T, error) T {
	return func(v T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func single(n int64) []int64 { return []int64{n} }

func TestMistakesFailTheTest(t *testing.T) {
	needsCopier(t)
	type job = func(sc *rdd.Context, numbers rdd.RDD[int64]) rdd.RDD[int64]
	length := func(list []int64) int64 { return int64(len(list)) }
	for _, c := range []struct {
		name, want string
		job        job
	}{
		{"a captured counter", `^Map at \S+rddtest_test.go:\d+: a task changed count, which function \S+ \(\S+\) captures\. .* Accumulator`,
			func(_ *rdd.Context, numbers rdd.RDD[int64]) rdd.RDD[int64] {
				var count int64
				return numbers.Map(func(int64) int64 { count++; return count })
			}},
		{"an atomic counter", "a task changed count,", func(_ *rdd.Context, numbers rdd.RDD[int64]) rdd.RDD[int64] {
			var count atomic.Int64
			return numbers.Filter(func(int64) bool { return count.Add(1) > 0 })
		}},
		{"a map within a struct, behind a lock", `a task changed state\.seen,`, func(_ *rdd.Context, numbers rdd.RDD[int64]) rdd.RDD[int64] {
			state := &struct {
				sync.Mutex
				seen map[int64]bool
			}{seen: map[int64]bool{}}
			return numbers.Filter(func(n int64) bool {
				state.Lock()
				defer state.Unlock()
				state.seen[n] = true
				return true
			})
		}},
		{"a sync.Map", "a task changed seen,", func(_ *rdd.Context, numbers rdd.RDD[int64]) rdd.RDD[int64] {
			var seen sync.Map
			return numbers.Filter(func(n int64) bool { seen.Store(n, true); return true })
		}},
		{"a strings.Builder", "a task changed text,", func(_ *rdd.Context, numbers rdd.RDD[int64]) rdd.RDD[int64] {
			var text strings.Builder
			return numbers.Filter(func(int64) bool { text.WriteByte('.'); return true })
		}},
		{"a variable of a reduce function", "a task changed calls,", func(_ *rdd.Context, numbers rdd.RDD[int64]) rdd.RDD[int64] {
			calls := 0
			return numbers.KeyBy(func(int64) int64 { return 0 }).ReduceByKey(func(a, _ int64) int64 { calls++; return a }).Values()
		}},
		{"a broadcast in a task", `a task changed the value of a Broadcast\[\[\]int64\]`, func(sc *rdd.Context, numbers rdd.RDD[int64]) rdd.RDD[int64] {
			b := sc.Broadcast(single(-1))
			return numbers.Map(func(n int64) int64 { b.Value()[0] = n; return n })
		}},
		{"a broadcast on the driver", "the driver changed the value of a Broadcast", func(sc *rdd.Context, numbers rdd.RDD[int64]) rdd.RDD[int64] {
			b := sc.Broadcast(single(-1))
			b.Value()[0] = 1
			return numbers.Map(func(int64) int64 { return b.Value()[0] })
		}},
		{"a reused buffer", `^MapPartitions at \S+: a record changed after it was emitted`, func(_ *rdd.Context, numbers rdd.RDD[int64]) rdd.RDD[int64] {
			return numbers.MapPartitions(func(_ *rdd.Task, in iter.Seq[int64], emit func([]int64) bool) error {
				buffer := single(0)
				for buffer[0] = range in {
					emit(buffer)
				}
				return nil
			}).Glom().Map(func(lists [][]int64) int64 { return lists[0][0] })
		}},
		{"a changed input", `^Filter at \S+: the function changed a record that it was given`, func(_ *rdd.Context, numbers rdd.RDD[int64]) rdd.RDD[int64] {
			return numbers.Map(single).Filter(func(list []int64) bool { list[0]++; return true }).Map(length)
		}},
		{"a map's order", `^Process at \S+: the same records came in another order`, func(_ *rdd.Context, numbers rdd.RDD[int64]) rdd.RDD[int64] {
			return numbers.Process(func(_ *rdd.Task, n int64, emit func(int64)) error {
				for k := range map[int64]bool{1: true, 2: true, 3: true, 4: true} {
					emit(10*n + k)
				}
				return nil
			}).RandomSplit([]float64{1, 1}, 1)[0]
		}},
		{"random numbers below a cache and a union", `^Map at \S+: other records came`, func(_ *rdd.Context, numbers rdd.RDD[int64]) rdd.RDD[int64] {
			return numbers.Union(numbers.Union(numbers.Map(rand.Int64N).Cache()))
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := &spy{T: t}
			sc := rddtest.New(s)
			succeeds[int64](t)(c.job(sc, sc.Range(1, 5000)).Count(t.Context()))
			if len(s.failures) == 0 {
				t.Error("the test did not fail")
			}
			for _, failure := range s.failures {
				if !regexp.MustCompile(c.want).MatchString(failure) {
					t.Errorf("got %q, want %s", failure, c.want)
				}
			}
		})
	}
}

func TestWhatAClusterRefusesIsRefused(t *testing.T) {
	needsCopier(t)
	sc, log := rddtest.New(t), slog.New(slog.NewTextHandler(t.Output(), nil))
	err := sc.Range(0, 1).Foreach(t.Context(), func(int64) { log.Info("") })
	if want := `: log, of type slog.Logger: .*; use Task.Logger`; !regexp.MustCompile(want).MatchString(fmt.Sprint(err)) {
		t.Errorf("got %v, want %s", err, want)
	}
}

var calls, effects atomic.Int64

func TestCorrectJobsPassAndCountOnce(t *testing.T) {
	for _, once := range []bool{false, true} {
		opts, wantCalls := []rddtest.Option{rddtest.Setting("spark.default.parallelism", "3")}, int64(200)
		if once {
			opts, wantCalls = append(opts, rddtest.ComputeOnce()), 100
		}
		sc := rddtest.New(t, opts...)
		counter, weights := sc.Counter(""), sc.Broadcast(map[int64]int64{0: 1, 1: 1, 2: 1})
		word, replacer, lazy := regexp.MustCompile("a+"), strings.NewReplacer("a", "b", "cc", "d"), sync.OnceValue(func() int64 { return 3 })
		var setUp sync.Once
		var table []int64
		calls.Store(0)
		effects.Store(0)

		lists := sc.Range(0, 100).Process(func(task *rdd.Task, n int64, emit func([]int64)) error {
			setUp.Do(func() { table = single(0) })
			calls.Add(1)
			counter.Add(task, weights.Value()[n%lazy()]+table[0])
			word.MatchString(replacer.Replace("a"))
			emit(single(n))
			return nil
		}).Cache()
		if err := lists.Foreach(t.Context(), func([]int64) { effects.Add(1) }); err != nil {
			t.Fatal(err)
		}
		sum := succeeds[[]int64](t)(lists.Reduce(t.Context(), func(a, b []int64) []int64 { a[0] += b[0]; return a }))
		first := succeeds[[]int64](t)(lists.Map(func(list []int64) int64 { return -list[0] }).SortBy(func(n int64) int64 { return n }).Take(t.Context(), 2))
		got := []int64{sum[0], first[0], first[1], counter.Value(), effects.Load(), calls.Load(), int64(sc.DefaultParallelism())}
		if want := []int64{4950, -99, -98, 100, 100, wantCalls, 3}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestTheEnginesOwnBuffersAreNoMistake(t *testing.T) {
	sc, dir := rddtest.New(t), filepath.Join(t.TempDir(), "out")
	if err := sc.Range(0, 1000).SaveAsCSV(t.Context(), dir, rdd.TargetFileSize(1000)); err != nil {
		t.Fatal(err)
	}
	if n := succeeds[int64](t)(sc.TextFile(dir).Distinct().Count(t.Context())); n != 1001 {
		t.Errorf("got %d different lines, want a header and 1000 more", n)
	}
}

func TestAJoinWithAHotKeyIsCheckedLikeAnyOther(t *testing.T) {
	needsCopier(t)
	const n = 20_000
	s := &spy{T: t}
	sc := rddtest.New(s, rddtest.Setting("hibana.testing.forceChoices", "true"))
	byKey := func(n int64) rdd.PairRDD[int64, int64] {
		return sc.Range(0, n).KeyBy(func(i int64) int64 { return i % 2 * (i % 100) })
	}
	joined, rows := byKey(n).Join(byKey(2), rdd.Partitions(4)).Keys(), sc.Counter("")
	got := succeeds[int64](t)(joined.Process(func(task *rdd.Task, _ int64, emit func(int64)) error {
		rows.Add(task, 1)
		emit(1)
		return nil
	}).Reduce(t.Context(), rdd.Sum))
	if want := int64(n/2 + n/100); got != want || rows.Value() != want || s.failures != nil {
		t.Errorf("got %d rows, a count of %d and the failures %q; want %d", got, rows.Value(), s.failures, want)
	}

	var hot int64
	succeeds[int64](t)(joined.Map(func(key int64) int64 {
		if key == 0 {
			hot++
		}
		return key
	}).Reduce(t.Context(), rdd.Sum))
	if len(s.failures) != 1 || !strings.Contains(s.failures[0], "a task changed hot,") {
		t.Errorf("got the failures %q, want one about hot", s.failures)
	}
}
