package main

// The suites that compare Hibana with other systems.

import (
	"fmt"
	"slices"

	"github.com/hibana-go/hibana/bench/job"
)

// sparkFloors says how many times as fast as Spark each job must be.
var sparkFloors = map[string]float64{"logs": 6, "wordcount": 7, "sort": 6, "topk": 6, "join": 6, "pagerank": 12, "tasks": 20}

const (
	meanFloor  = 8
	shapeFloor = 3
)

func mainSuite(b *bench) {
	speed := newTable("Job", "Hibana", "Spark", "DuckDB", "Plain Go", "Spark ÷ Hibana", "Floor", "DuckDB ÷ Hibana")
	peaks := newTable("Job", "Hibana", "Spark", "DuckDB", "Plain Go")
	var overSpark []float64
	for _, j := range b.selected(mainJobs...) {
		timeRow, peakRow := []string{j.Name}, []string{j.Name}
		seconds := map[string]float64{}
		for _, e := range []engine{hibana, spark, duckDB, plainGo} {
			m := b.measure(e, j, 1, b.runs)
			seconds[e.name] = m.seconds
			timeRow, peakRow = append(timeRow, duration(m.seconds)), append(peakRow, megabytes(m.peakBytes))
		}
		ratio, verdict := seconds[spark.name]/seconds[hibana.name], ""
		if floor, ok := sparkFloors[j.Name]; ok {
			verdict = b.atLeast(ratio, floor, times)
		}
		speed.add(append(timeRow, times(ratio), verdict, times(seconds[duckDB.name]/seconds[hibana.name]))...)
		peaks.add(peakRow...)

		if slices.ContainsFunc(job.Six, func(six job.Job) bool { return six.Name == j.Name }) {
			if overSpark = append(overSpark, ratio); len(overSpark) == len(job.Six) {
				mean := geometricMean(overSpark)
				speed.add("**geometric mean of the six**", "", "", "", "", times(mean), b.atLeast(mean, meanFloor, times), "")
			}
		}
	}
	speed.print("Main jobs", fmt.Sprintf("Best of %d runs, from reading the input to the answer; `start` is the whole process. "+
		"Hibana has its default settings on `%s`. Spark (Scala RDD API, `%[2]s`, Kryo, parallel GC, a fixed 8 GB heap) repeats each job in one JVM, "+
		"so its later runs are warm. The others start a process for each run, with %d threads. "+
		"DuckDB and plain Go answer topk and join without building the groups or pairs.", b.runs, localMaster, cores))
	peaks.print("Peak memory", "Peak resident memory in the same runs.")
}

func shapesSuite(b *bench) {
	t := newTable("Shape", "Size", "Hibana", "Spark", "Spark ÷ Hibana", "Floor", "Hibana's peak", "Spark's peak")
	for _, j := range b.selected(job.Shapes...) {
		runs := b.runs
		if j.Name != "smallfiles" {
			runs++ // the others are short, which leaves Spark less warm
		}
		ours, theirs := b.measure(hibana, j, 1, runs), b.measure(spark, j, 1, runs)
		ratio := theirs.seconds / ours.seconds
		t.add(j.Name, fmt.Sprint(j.SizeAt(b.scale)), duration(ours.seconds), duration(theirs.seconds),
			times(ratio), b.atLeast(ratio, shapeFloor, times), megabytes(ours.peakBytes), megabytes(theirs.peakBytes))
	}
	t.print("Awkward shapes", fmt.Sprintf("Best of %d runs (%d for smallfiles), with the settings of the main jobs. Size counts rows, or files for smallfiles. "+
		"longkeys (200 bytes), structkeys and distinct use `ReduceByKey`; pointers, hotkey (half the rows) and reducers (2,000) use `GroupByKey`; "+
		"smallfiles is wordcount, for which Hibana has its default of a reducer for each file, and Spark is given four.", b.runs+1, b.runs))
}

func sparkClusterSuite(b *bench) {
	const fraction = 0.1
	sparkCluster := sparkWith("cluster", clusterMaster, "2g")
	t := newTable("Job", "Hibana", "Spark", "Spark ÷ Hibana")
	for _, j := range b.selected(mainJobs...) {
		runs := b.runs
		if j.Name == job.Start.Name {
			runs = 1
		}
		ours, theirs := b.measure(hibanaCluster, j, fraction, runs), b.measure(sparkCluster, j, fraction, runs)
		t.add(j.Name, duration(ours.seconds), duration(theirs.seconds), times(theirs.seconds/ours.seconds))
	}
	t.print("Local clusters of Hibana and Spark", fmt.Sprintf("`%s` on a tenth of the main inputs; best of %d runs, and one of `start`. "+
		"Runs this short leave Spark's JVMs less than fully warm.", clusterMaster, b.runs))
}
