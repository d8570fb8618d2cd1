package main

import (
	"fmt"
	"math"

	"github.com/hibana-go/hibana/bench/job"
	"github.com/hibana-go/hibana/internal/conf"
)

// duckDBCeilings says how many times as long as DuckDB each job on tables may take.
var duckDBCeilings = map[string]float64{
	job.Q1.Name: 2, job.Q6.Name: 3, job.Q3.Name: 2, job.Q18.Name: 1.5, job.Q1CSV.Name: 0.8, job.Q1JSON.Name: 1, job.CSVToParquet.Name: 1,
	job.Q1Nullable.Name: 2, job.Articles.Name: 2, job.Events.Name: 2,
}

// sizeCeiling is the same for the size of the Parquet that is saved.
const sizeCeiling = 1.1

func tablesSuite(b *bench) {
	speed := newTable("Job", "Rows", "Hibana", "Spark SQL", "Sail", "DuckDB", "Hibana ÷ DuckDB", "Floor")
	sizes := newTable("Job", "Hibana", "Spark SQL", "Sail", "DuckDB", "Hibana ÷ DuckDB", "Floor")
	for _, j := range b.selected(job.Tables...) {
		timeRow, sizeRow := []string{j.Name, fmt.Sprint(j.SizeAt(b.scale))}, []string{j.Name}
		for _, e := range []engine{hibana, sparkSQL, sail, duckDBSQL} {
			m := b.measure(e, j, 1, b.runs+1)
			timeRow, sizeRow = append(timeRow, duration(m.seconds)), append(sizeRow, megabytes(m.savedBytes))
		}
		ours, theirs := b.measure(hibana, j, 1, b.runs+1), b.measure(duckDBSQL, j, 1, b.runs+1)
		ratio := ours.seconds / theirs.seconds
		speed.add(append(timeRow, times(ratio), b.atMost(ratio, duckDBCeilings[j.Name], times))...)
		if ours.savedBytes > 0 {
			ratio := ours.savedBytes / theirs.savedBytes
			sizes.add(append(sizeRow, times(ratio), b.atMost(ratio, sizeCeiling, times))...)
		}
	}
	speed.print("Tables", fmt.Sprintf("Best of %d runs, from naming the files to the answer, with %d threads. Hibana has plain closures and its default settings. "+
		"The others run SQL and are told the types of text columns; Spark (with %[2]d shuffle partitions) and Sail repeat each job in one process, so their later runs are warm. "+
		"q1, q3, q6 and q18 are TPC-H's queries on the Parquet of `tpchgen-cli`, whose decimals Hibana reads as `float64`; rows are those of lineitem. "+
		"q3 is two `Join`s and a `ReduceByKey`. q18 is `ReduceByKey`, `Filter` and `Join`, and on every engine leaves out the customer's name. "+
		"DuckDB wrote lineitem as CSV and JSON Lines, and Spark as nullable Parquet with zstd. "+
		"articles searches a Parquet table of 1 KB texts. json-events sums nested events in gzip files, whose keys come in any order.", b.runs+1, cores))
	sizes.print("The size of Parquet files", "What the same runs saved, all with snappy.")
	writerMemory(b)
}

func writerMemory(b *bench) {
	t := newTable("Job", "Threads", "Limit", "Time", "Peak", "Floor")
	for _, c := range []struct {
		job               job.Job
		threads, limitMiB int
	}{{job.CSVToParquet, 16, 256}, {job.LargeRows, cores, 128}} {
		for _, j := range b.selected(c.job) {
			limit := fmt.Sprint(c.limitMiB, "m")
			m := b.measure(hibanaWith(limit, c.threads, map[string]string{conf.ExecutorMemory.Name: limit}), j, 1, b.runs)
			t.add(j.Name, fmt.Sprint(c.threads), limit, duration(m.seconds), megabytes(m.peakBytes),
				b.atMost(m.peakBytes, peakFactor*math.Ldexp(float64(c.limitMiB), 20), megabytes))
		}
	}
	t.print("Saving Parquet under a memory limit", fmt.Sprintf("The limit is `%s`. Best time and highest peak of %d runs. "+
		"large-rows saves %d records of 160 KB, and reads them back.", conf.ExecutorMemory.Name, b.runs, job.LargeRows.SizeAt(b.scale)))
}
