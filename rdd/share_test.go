package rdd_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/rdd"
)

// skewed has half of its n pairs under key 0. Its other keys are below keys.
func skewed(sc *rdd.Context, n, keys int64) rdd.PairRDD[int64, int64] {
	return sc.Range(0, n, rdd.Partitions(3)).MapToPair(func(i int64) (int64, int64) { return i % 2 * (i / 2 % keys), i })
}

// A persisted join is never shared, so it shows what one task for each partition gives.
func TestSharingAHotPartitionChangesNoResult(t *testing.T) {
	type joined = rdd.Joined[rdd.Optional[int64], rdd.Optional[int64]]
	for name, settings := range map[string][]string{
		"memory": nil, "spilling": {"hibana.shuffle.spillThreshold=4k"}, "forced": {"hibana.testing.forceChoices=true"},
	} {
		t.Run(name, func(t *testing.T) {
			logs := t.TempDir()
			sc := open(t, append(settings, "spark.eventLog.enabled=true", "spark.eventLog.dir="+logs)...)
			large, small := skewed(sc, 12_000, 500), modulo(sc, 700, 600, 2).Filter(func(k, _ int64) bool { return k%7 != 3 })
			for _, sides := range [][2]rdd.PairRDD[int64, int64]{{large, small}, {small, large}} {
				rows := sc.Counter("")
				work := func(join rdd.PairRDD[int64, joined]) rdd.RDD[int64] {
					return join.Process(func(task *rdd.Task, k int64, j joined, emit func(int64, int64)) error {
						rows.Add(task, 1)
						emit(k, (j.Left.Value*31+j.Right.Value)*8+int64(task.Partition()))
						return nil
					}).Values()
				}
				join := func() rdd.PairRDD[int64, joined] { return sides[0].FullOuterJoin(sides[1], rdd.Partitions(4)) }
				chain := func(r rdd.RDD[int64]) int64 {
					return must(r.Reduce(t.Context(), func(a, b int64) int64 { return a*3 + b }))
				}

				whole := work(join().Cache())
				want := must(whole.Collect(t.Context()))
				same(t, must(work(join()).Collect(t.Context())), want)
				same(t, chain(work(join())), chain(whole))
				same(t, must(work(join()).Count(t.Context())), int64(len(want)))
				same(t, must(work(join()).Repartition(2).Collect(t.Context())), must(whole.Repartition(2).Collect(t.Context())))
				same(t, rows.Value(), 5*int64(len(want)))
			}
			succeeds(t, sc.Close())
			events := must(os.ReadFile(must(filepath.Glob(filepath.Join(logs, "*")))[0]))
			if n := strings.Count(string(events), `"helps"`); n != 2*8 { // when it is planned and when it is submitted
				t.Errorf("%d events are of stages that compute pieces, want 16", n)
			}
		})
	}
}
