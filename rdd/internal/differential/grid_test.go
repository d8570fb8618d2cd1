package differential

// The random pipelines again, over a grid of record sizes, thread counts and memory limits.

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

type gridPoint struct{ recordSize, threads, memory int }

func grid() (points []gridPoint) {
	for _, size := range []int{0, 2 << 10, 70 << 10, 300 << 10} {
		for _, threads := range []int{1, 4, 64} {
			for _, memory := range []int{16 << 20, 64 << 20} {
				points = append(points, gridPoint{size, threads, memory})
			}
		}
	}
	return points
}

// suits reports whether a trial is quick at the point, and keeps to its limits: a group must fit in memory.
func (p gridPoint) suits(t trial) bool {
	rows := 0
	for _, table := range t.tables {
		rows = max(rows, len(table.rows()))
	}
	const rowOverhead, quickBytes = 100, 12 << 20
	bytes := rows * (p.recordSize + rowOverhead)
	holdsWhole := slices.ContainsFunc(t.Steps, func(s step) bool { return strings.Contains(s.Op, "Group") })
	return bytes <= quickBytes && (!holdsWhole || 4*bytes <= p.memory/2/p.threads)
}

func TestOverSizesThreadsAndLimits(t *testing.T) {
	defer func() { padding = "" }()
	points, left := grid(), generate(*firstSeed, *pipelines, false)
	each := len(left) / len(points) * 2 / 3     // not every trial suits a point
	for _, p := range slices.Backward(points) { // the largest records suit the fewest trials, so they choose first
		var trials []trial
		left = slices.DeleteFunc(left, func(t trial) bool {
			taken := len(trials) < max(each, 1) && p.suits(t)
			if taken {
				trials = append(trials, t)
			}
			return taken
		})
		t.Run(fmt.Sprintf("%d bytes, %d threads, %d MiB", p.recordSize, p.threads, p.memory>>20), func(t *testing.T) {
			if len(trials) < each/2 {
				t.Errorf("only %d pipelines suit the point", len(trials))
			}
			padding = strings.Repeat("x", p.recordSize)
			master, settings := fmt.Sprintf("local[%d]", p.threads), map[string]string{"spark.executor.memory": fmt.Sprint(p.memory, "b")}
			first := runOnHibana(t, trials, master, settings)
			for i, got := range runOnHibana(t, trials, master, settings) {
				if !t.Failed() && !reflect.DeepEqual(got, first[i]) {
					t.Errorf("seed %d: two runs differ\n%v", trials[i].Seed, trials[i].pipeline)
				}
			}
		})
	}
}
