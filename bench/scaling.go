package main

// The suites that compare Hibana with itself under other conditions.

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hibana-go/hibana/bench/job"
	"github.com/hibana-go/hibana/internal/conf"
)

// memoryLimit is in bytes, and peaks may reach peakFactor times as much.
const (
	memoryLimit = 100e6
	peakFactor  = 1.5
)

var (
	hibanaLimited = hibanaWith("limited", cores, map[string]string{conf.ExecutorMemory.Name: fmt.Sprintf("%.0fb", memoryLimit)})
	hibanaCluster = hibanaWith("cluster", cores, map[string]string{
		conf.Master.Name:         clusterMaster,
		conf.ExecutorMemory.Name: fmt.Sprint(executorMiB, "m"),
	})
)

func memorySuite(b *bench) {
	t := newTable("Job", "Records", "Time", "Peak", "Floor")
	for _, j := range b.selected(job.Sort, job.ManyKeys) {
		b.measure(plainGo, j, 1, 1) // for its answer
		m := b.measure(hibanaLimited, j, 1, b.runs)
		t.add(j.Name, fmt.Sprint(j.SizeAt(b.scale)), duration(m.seconds), megabytes(m.peakBytes), b.atMost(m.peakBytes, peakFactor*memoryLimit, megabytes))
	}
	t.print("Under a memory limit", fmt.Sprintf("`%s` is %s. Best time and highest peak of %d runs. manykeys is `ReduceByKey` on distinct integers.",
		conf.ExecutorMemory.Name, megabytes(memoryLimit), b.runs))
}

func growthSuite(b *bench) {
	t := newTable("Job", "A tenth", "Whole", "Growth", "Floor", "Peak", "Floor")
	for _, j := range b.selected(job.WordCount, job.Sort) {
		b.measure(plainGo, j, 1, 1) // for its answer
		small, large := b.measure(hibanaLimited, j, 0.1, b.runs), b.measure(hibanaLimited, j, 1, b.runs)
		growth, peak := large.seconds/small.seconds, small.and(large).peakBytes
		t.add(j.Name, duration(small.seconds), duration(large.seconds), times(growth), b.atMost(growth, 13, times),
			megabytes(peak), b.atMost(peak, peakFactor*memoryLimit, megabytes))
	}
	t.print("Ten times the input", fmt.Sprintf("A tenth of the main input against all of it, both under a limit of %s; best of %d runs.",
		megabytes(memoryLimit), b.runs))
}

func coresSuite(b *bench) {
	t := newTable("Job", "One core", "Two cores", "Gain", "Floor")
	for _, j := range b.selected(job.WordCount, job.Sort) {
		one, two := b.measure(hibanaWith("1core", 1, nil), j, 1, b.runs), b.measure(hibana, j, 1, b.runs)
		gain := one.seconds / two.seconds
		t.add(j.Name, duration(one.seconds), duration(two.seconds), times(gain), b.atLeast(gain, 1.7, times))
	}
	t.print("Two cores against one", fmt.Sprintf("One core is `local[1]` with `GOMAXPROCS=1`; best of %d runs.", b.runs))
}

func eventsSuite(b *bench) {
	observed := hibanaWith("events", cores, map[string]string{
		"spark.ui.enabled":   "true",
		"spark.eventLog.dir": filepath.Join(b.scratch, "events"),
	})
	t := newTable("Job", "Without", "With", "Cost", "Floor")
	var ratios []float64
	for _, j := range b.selected(slices.Concat(job.Six, []job.Job{job.Tasks})...) {
		// The two take turns, since a machine's speed drifts by more than the cost in question.
		off, on := b.launch(hibana, j, 1, 1), b.launch(observed, j, 1, 1)
		for range b.runs - 1 {
			on = on.and(b.launch(observed, j, 1, 1))
			off = off.and(b.launch(hibana, j, 1, 1))
		}
		ratios = append(ratios, on.seconds/off.seconds)
		t.add(j.Name, duration(off.seconds), duration(on.seconds), percent(on.seconds/off.seconds-1), "")
		if len(ratios) == len(job.Six) && j.Name != job.Tasks.Name {
			cost := geometricMean(ratios) - 1
			t.add("**geometric mean of the six**", "", "", percent(cost), b.atMost(cost, 0.03, percent))
		}
	}
	t.print("The cost of events", fmt.Sprintf("With the web UI and the event log on, against neither; best of %d runs, taken in turns.", b.runs))
}

func clusterSuite(b *bench) {
	t := newTable("Job", "Local", "Cluster", "Cluster ÷ local", "Floor")
	for _, j := range b.selected(mainJobs...) {
		local, cluster := b.measure(hibana, j, 1, b.runs), b.measure(hibanaCluster, j, 1, b.runs)
		ratio := cluster.seconds / local.seconds
		shown, verdict := duration(cluster.seconds), ""
		switch j.Name {
		case job.Start.Name:
			verdict = b.atMost(cluster.seconds, 0.3, duration)
		case job.Tasks.Name:
			rate := float64(j.SizeAt(b.scale)) / cluster.seconds
			shown, verdict = shown+" ("+perSecond(rate)+")", b.atLeast(rate, 10_000, perSecond)
		default:
			verdict = b.atMost(ratio, 1.5, times)
		}
		t.add(j.Name, duration(local.seconds), shown, times(ratio), verdict)
	}
	t.print("Executor processes", fmt.Sprintf("`%s` against `%s`; best of %d runs. `start` is the whole process, with starting and stopping the executors.",
		clusterMaster, localMaster, b.runs))
}
