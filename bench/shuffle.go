package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/hibana-go/hibana/bench/job"
	"github.com/hibana-go/hibana/internal/conf"
)

func hibanaUnder(limit string) engine {
	return hibanaWith(limit, cores, map[string]string{conf.ExecutorMemory.Name: limit})
}

func shuffleSuite(b *bench) {
	t := newTable("Case", "Time", "Peak", "Written", "Figure", "Floor")
	add := func(label string, m measurement, figure, verdict string) {
		t.add(label, duration(m.seconds), mebibytes(m.peakBytes), mebibytes(m.writtenBytes), figure, verdict)
	}
	for _, j := range b.selected(job.OneLineFiles, job.SmallFiles) {
		b.measure(plainGo, j, 1, 1) // for its answer
		few, many := b.measure(hibana, j, 1, b.runs), b.measure(hibana, j, 10, b.runs)
		growth := many.seconds / few.seconds
		add(fmt.Sprintf("%s: %d files", j.Name, j.SizeAt(b.scale)), few, "", b.atMost(few.seconds, 2, duration))
		add(fmt.Sprintf("%s: %d files", j.Name, j.SizeAt(10*b.scale)), many, times(growth)+" the time", b.atMost(growth, 15, times))
	}
	for _, j := range b.selected(job.Wide) {
		m := b.measure(hibanaUnder("128m"), j, 1, b.runs)
		add(fmt.Sprintf("wide: %d × %[1]d under 128m", j.SizeAt(b.scale)/100), m, "",
			b.atMost(m.seconds, 2, duration)+"; "+b.atMost(m.peakBytes, peakFactor*128*mib, mebibytes))
	}
	for _, j := range b.selected(job.LogSort) {
		m, input := b.measure(hibanaUnder("64m"), j, 1, b.runs), b.logSize(j)
		add(fmt.Sprintf("logsort: %s under 64m", mebibytes(input)), m, times(m.writtenBytes/input)+" the input", b.atMost(m.writtenBytes, input, mebibytes))
	}
	for _, j := range b.selected(job.HotJoin) {
		one, two := b.measure(hibanaWith("1core", 1, nil), j, 1, b.runs), b.measure(hibana, j, 1, b.runs)
		gain := one.seconds / two.seconds
		add("hotjoin: one core", one, "", "")
		add("hotjoin: two cores", two, times(gain)+" as fast", b.atLeast(gain, 1.7, times))
	}
	t.print("Shapes that strain the shuffle", fmt.Sprintf("Best of %d runs, with default settings but for the limits named. "+
		"onelinefiles and smallfiles (20 lines each) are wordcount, with a reducer for each file. wide is `ReduceByKey` on 100 keys a partition. "+
		"logsort is `SortBy` on the whole lines of an access log. hotjoin has half of %d rows on one key, and hashes each joined row 32 times. "+
		"Written is all that the process wrote.", b.runs, job.HotJoin.SizeAt(b.scale)))
}

// logSize returns the bytes of a job's access log. If it cannot tell, the job's run has failed already.
func (b *bench) logSize(j job.Job) float64 {
	args, _ := j.Prepare(b.inputs, b.scale)
	info, err := os.Stat(filepath.Join(args.Input, "access.log"))
	if err != nil {
		return unmeasured.peakBytes
	}
	return float64(info.Size())
}
