package rdd_test

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/rdd"
)

func TestMain(m *testing.M) {
	rdd.ServeIfExecutor()
	os.Exit(m.Run())
}

// open returns a Context on local[2], or $HIBANA_MASTER, with settings given as "name=value". It checks that Close leaves no file.
func open(t testing.TB, settings ...string) *rdd.Context {
	t.Helper()
	dir := t.TempDir()
	cfg := rdd.Config{Settings: map[string]string{"spark.master": cmp.Or(os.Getenv("HIBANA_MASTER"), "local[2]"), "spark.local.dir": dir}}
	for _, s := range settings {
		name, value, _ := strings.Cut(s, "=")
		cfg.Settings[name] = value
	}
	sc, err := rdd.New(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := sc.Close(); err != nil {
			t.Error(err)
		}
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("Close left %v", left)
		}
	})
	return sc
}

// openLocal is for a test that shares memory with its tasks, or measures the process that runs them.
func openLocal(t testing.TB, settings ...string) *rdd.Context {
	t.Helper()
	return open(t, append([]string{"spark.master=local[2]"}, settings...)...)
}

// withAndWithoutSpills runs a test in memory, and again with buffers that hold a few records.
func withAndWithoutSpills(t *testing.T, test func(t *testing.T, sc *rdd.Context)) {
	t.Run("memory", func(t *testing.T) { test(t, open(t)) })
	t.Run("spilling", func(t *testing.T) { test(t, open(t, "hibana.shuffle.spillThreshold=4k")) })
}

// must turns an action's error into a panic, which fails the test with its line.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %.400s\nwant %.400s", fmt.Sprint(got), fmt.Sprint(want))
	}
}

// sameSet compares what two slices print, in any order.
func sameSet[T any](t testing.TB, got, want []T) {
	t.Helper()
	printed := func(items []T) (lines []string) {
		for _, item := range items {
			lines = append(lines, fmt.Sprint(item))
		}
		return slices.SortedFunc(slices.Values(lines), cmp.Compare)
	}
	same(t, printed(got), printed(want))
}

func failsWith(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func pair[K, V any](k K, v V) rdd.Pair[K, V] { return rdd.Pair[K, V]{Key: k, Value: v} }

// modulo returns the numbers below n under their remainders by keys.
func modulo(sc *rdd.Context, n, keys int64, partitions int) rdd.PairRDD[int64, int64] {
	return sc.Range(0, n, rdd.Partitions(partitions)).MapToPair(func(i int64) (int64, int64) { return i % keys, i })
}
