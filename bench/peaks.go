package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"

	"github.com/docker/go-units"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/data/memory"
)

const (
	kib = units.KiB
	mib = units.MiB
)

// A peakRun is a program of ./peaks with its sizes, which are in bytes.
type peakRun struct {
	program              string
	record, input, limit int64
	threads              int
	// sizedFor, if set, is the smaller number of cores that buffers are sized for, as in a standalone executor.
	sizedFor int
}

// peakCases are shapes that each strain one part of the engine.
var peakCases = []struct {
	label string
	peakRun
}{
	{"`Repartition(400)`", peakRun{"repartition", mib, 800 * mib, 64 * mib, 2, 0}},
	{"`SortFunc`", peakRun{"sortfunc", 256 * kib, 1200 * mib, 64 * mib, 2, 0}},
	{"`SortByKey`", peakRun{"sortbykey", mib, 1000 * mib, 64 * mib, 2, 0}},
	{"`SortByKey`", peakRun{"sortbykey", 5 * mib, 1000 * mib, 128 * mib, 2, 0}},
	{"`SortByKey`", peakRun{"sortbykey", 20 * mib, 1000 * mib, 256 * mib, 2, 0}},
	{"`ReduceByKey`", peakRun{"reducebykey", 5 * mib, 1000 * mib, 128 * mib, 2, 0}},
	{"Small records, then large ones", peakRun{"mixed", 2 * mib, 600 * mib, 128 * mib, 2, 0}},
	{"12 joins in one stage", peakRun{"joins12", 1000, 14 * mib, 128 * mib, 2, 0}},
	{"60 joins in one stage", peakRun{"joins60", 1000, 14 * mib, 128 * mib, 2, 0}},
	{"24 co-groups in one stage", peakRun{"cogroups", 1000, 14 * mib, 128 * mib, 2, 0}},
	{"24 zips of a sort", peakRun{"zips", 1000, 24 * mib, 128 * mib, 2, 0}},
	{"A set of `line[:10]` for each key", peakRun{"sets", 256, 400 * mib, 128 * mib, 2, 0}},
	{"`Zip`", peakRun{"zip", 5 * mib, 500 * mib, 128 * mib, 2, 0}},
	{"Buffers sized for 8 cores", peakRun{"reducebykey", 1000, 1000 * mib, 256 * mib, 64, 8}},
	{"100 times the limit: `SortByKey`", peakRun{"sortbykey", 1000, 3200 * mib, 32 * mib, 2, 0}},
	{"100 times the limit: `ReduceByKey`", peakRun{"reducebykey", 1000, 3200 * mib, 32 * mib, 2, 0}},
}

// Each of gridPrograms runs at each of gridPoints, on an input of 1.5 times the limit, which is three times the budget.
var (
	gridPrograms = []string{
		"repartition", "sortbykey", "sortfunc", "reducebykey", "vectors", "groupbykey", "onegroup", "join", "cogroup",
		"distinct", "intersection", "ids", "top", "zip", "cartesian", "cache", "checkpoint", "zstd", "splitby",
	}
	gridPoints = []peakRun{
		{record: 100, threads: 2, limit: 64 * mib},
		{record: 100, threads: 64, limit: 128 * mib},
		{record: 64 * kib, threads: 16, limit: 64 * mib},
		{record: mib, threads: 8, limit: 64 * mib},
		{record: mib, threads: 64, limit: 256 * mib},
		{record: 10 * mib, threads: 2, limit: 128 * mib},
	}
)

// peakOpenFiles is the ulimit of every run.
const peakOpenFiles = 1024

func peaksSuite(b *bench) {
	binary, err := b.build("./bench/peaks")
	if err != nil {
		b.record("building peaks", unmeasured, err)
		return
	}
	method := fmt.Sprintf("Peak resident memory of one run on `local[THREADS]`, with as many `GOMAXPROCS` and `ulimit -n %d`. The limit is `%s`.",
		peakOpenFiles, conf.ExecutorMemory.Name)

	t := newTable("Case", "Record", "Input", "Threads", "Limit", "Time", "Peak", "Of the limit", "Floor")
	for _, c := range peakCases {
		m := b.measurePeak(binary, c.peakRun)
		ratio := m.peakBytes / float64(c.limit)
		t.add(c.label, binarySize(c.record), binarySize(b.inputOf(c.peakRun)), fmt.Sprint(c.threads), binarySize(c.limit),
			duration(m.seconds), mebibytes(m.peakBytes), times(ratio), b.atMost(ratio, peakFactor, times))
	}
	t.print("Shapes that strain the memory limit", method)

	header := []string{"Program"}
	for _, p := range gridPoints {
		header = append(header, fmt.Sprintf("%s, %d, %s", binarySize(p.record), p.threads, binarySize(p.limit)))
	}
	t = newTable(append(header, "Floor")...)
	for _, program := range gridPrograms {
		row, highest := []string{program}, 0.0
		for _, p := range gridPoints {
			p.program, p.input = program, p.limit*3/2
			ratio := b.measurePeak(binary, p).peakBytes / float64(p.limit)
			row, highest = append(row, times(ratio)), max(highest, ratio)
		}
		t.add(append(row, b.atMost(highest, peakFactor, times))...)
	}
	t.print("Peaks by record size, threads and limit", method+" Each figure is a multiple of it, for an input of 1.5 times as much.")
}

var mebibytes = formatted("%.0f MiB", 1.0/mib)

func binarySize(bytes int64) string { return units.BytesSize(float64(bytes)) }

func (b *bench) inputOf(r peakRun) int64 { return max(int64(float64(r.input)*b.scale), r.record) }

func (b *bench) measurePeak(binary string, r peakRun) measurement {
	if b.ctx.Err() != nil {
		return unmeasured
	}
	cmd, err := b.peakCommand(binary, r)
	m := unmeasured
	if err == nil {
		m, _, err = timeProcess(cmd)
	}
	return b.record(fmt.Sprintf("%s of %s records on %d threads under %s", r.program, binarySize(r.record), r.threads, binarySize(r.limit)), m, err)
}

func (b *bench) peakCommand(binary string, r peakRun) (*exec.Cmd, error) {
	settings := map[string]string{conf.Master.Name: fmt.Sprintf("local[%d]", r.threads), conf.ExecutorMemory.Name: fmt.Sprint(r.limit, "b")}
	if r.sizedFor > 0 {
		settings[conf.SpillThreshold.Name] = fmt.Sprint(memory.LimitsFor(r.limit, r.sizedFor).Buffer)
	}
	maps.Copy(settings, b.settings)
	encoded, err := json.Marshal(settings)
	script := fmt.Sprintf(`ulimit -n %d && exec "$@"`, peakOpenFiles)
	cmd := b.goCommand("sh", "-c", script, "sh", binary, r.program, fmt.Sprint(r.record), fmt.Sprint(b.inputOf(r)))
	cmd.Env = append(cmd.Env, conf.SettingsEnv+"="+string(encoded), fmt.Sprint("GOMAXPROCS=", r.threads), "TMPDIR="+b.scratch)
	return cmd, err
}
