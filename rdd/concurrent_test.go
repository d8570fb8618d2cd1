package rdd_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hibana-go/hibana/rdd"
)

func TestMapConcurrentKeepsOrder(t *testing.T) {
	t.Parallel()
	numbers := open(t).Range(0, 500, rdd.Partitions(3))
	unevenly := func(_ context.Context, i int64) (int64, error) {
		time.Sleep(time.Duration(i%7) * 100 * time.Microsecond)
		return i, nil
	}
	for _, n := range []int{1, 16, 1 << 62} {
		same(t, must(numbers.MapConcurrent(n, unevenly).Collect(t.Context())), must(numbers.Collect(t.Context())))
	}
	same(t, must(numbers.MapConcurrent(4, unevenly).Take(t.Context(), 2)), []int64{0, 1})
	failsWith(t, errorOf(numbers.MapConcurrent(0, unevenly).Count(t.Context())), "concurrent_test.go:", "at least 1, not 0")
	failsWith(t, errorOf(numbers.MapConcurrent[int64](1, nil).Count(t.Context())), "is nil")
}

func TestMapConcurrentFillsItsLimitAndNoMore(t *testing.T) {
	t.Parallel()
	const n = 10
	var inFlight, finished atomic.Int64
	var together sync.WaitGroup
	together.Add(n)
	othersWentOn := make(chan struct{})
	count, err := openLocal(t).Range(0, 200, rdd.Partitions(1)).MapConcurrent(n, func(_ context.Context, i int64) (int64, error) {
		defer inFlight.Add(-1)
		if inFlight.Add(1) > n {
			t.Error("too many calls are in flight")
		}
		if i < n {
			together.Done()
			together.Wait()
		}
		if i == 0 { // one slow call does not hold up the rest
			<-othersWentOn
		} else if finished.Add(1) == 3*n {
			close(othersWentOn)
		}
		return i, nil
	}).Count(t.Context())
	same(t, must(count, err), 200)
}

func TestMapConcurrentCancelsTheRestAtTheFirstFailure(t *testing.T) {
	t.Parallel()
	sc, path := openLocal(t), filepath.Join(t.TempDir(), "lines")
	succeeds(t, os.WriteFile(path, []byte("0\n1\nx\n3\n4\n5\n6\n7\n"), 0o600))
	lines := sc.TextFile(path, rdd.Partitions(1))
	position := errorOf(lines.TryMap(strconv.Atoi).Count(t.Context())).(*rdd.TaskError).Err.Error() //nolint:errorlint // it is not wrapped
	position = position[:len(position)-len(`strconv.Atoi: parsing "x": invalid syntax`)]

	errBad := errors.New("bad line")
	for want, fail := range map[string]func() error{
		"bad line":                         func() error { return errBad },
		"panic: boom":                      func() error { panic("boom") },
		"panic: runtime.Goexit was called": func() error { runtime.Goexit(); return nil },
	} {
		var running atomic.Int64
		_, err := lines.MapConcurrent(4, func(ctx context.Context, line string) (string, error) {
			running.Add(1)
			defer running.Add(-1)
			if line == "x" {
				return "", fail()
			}
			<-ctx.Done()
			return "", ctx.Err()
		}).Count(t.Context())
		failsWith(t, err, position+want)
		same(t, errors.Is(err, errBad), want == "bad line")
		same(t, running.Load(), 0)
	}

	// A later step's error names its own line, though the source has read on.
	pass := func(_ context.Context, line string) (string, error) { return line, nil }
	failsWith(t, errorOf(lines.MapConcurrent(8, pass).TryMap(strconv.Atoi).Count(t.Context())), position+"strconv.Atoi")
}

// BenchmarkMapConcurrent should take little more than half a second.
func BenchmarkMapConcurrent(b *testing.B) {
	calls := open(b).Range(0, 1000, rdd.Partitions(1)).MapConcurrent(100, func(_ context.Context, i int64) (int64, error) {
		time.Sleep(50 * time.Millisecond)
		return i, nil
	})
	for b.Loop() {
		must(calls.Count(b.Context()))
	}
}
