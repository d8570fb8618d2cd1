package main

import (
	"fmt"

	"github.com/hibana-go/hibana/bench/job"
)

func joinsSuite(b *bench) {
	t := newTable("Job", "Time", "Peak")
	for _, j := range b.selected(job.Joins...) {
		m := b.measure(hibana, j, 1, b.runs)
		t.add(j.Name, duration(m.seconds), megabytes(m.peakBytes))
	}
	t.print("Joins with a small or a cached side", fmt.Sprintf("Best of %d runs on %d generated pairs. lookup joins them with a side that has one key in 100. "+
		"lookup-broadcast adds `BroadcastRight`, and lookup-outer is a `LeftOuterJoin`, which can drop nothing before the shuffle. "+
		"The rounds jobs group and cache the pairs, and join 1,000 other keys with them in each round.", b.runs, job.Joins[0].SizeAt(b.scale)))
}
