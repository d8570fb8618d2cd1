package main

// The suites that time whole commands.

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/hibana-go/hibana/bench/job"
	"github.com/hibana-go/hibana/internal/testing/peer"
)

func logsSuite(b *bench) {
	const (
		smallLines = 10_000
		smallRuns  = 10
	)
	binary, err := b.build("./cmd/hibana")
	if err != nil {
		b.record("building hibana", unmeasured, err)
		return
	}
	analyze := func(scale float64, runs int) (m measurement, bytes float64) {
		m = bestOf(runs, func() measurement {
			m, size, err := b.analyzeLog(binary, scale)
			bytes = float64(size)
			return b.record("hibana logs", m, err)
		})
		return m, bytes
	}
	large, largeBytes := analyze(b.scale, b.runs)
	small, smallBytes := analyze(smallLines/float64(job.Logs.Size), smallRuns)

	rate, floor := largeBytes/large.seconds, 600e6
	if theirs, ok := b.measured[trial{spark.label(), job.Logs.Name, 1}]; ok && !math.IsNaN(theirs.seconds) {
		floor = min(floor, 8*largeBytes/theirs.seconds)
	}
	t := newTable("Input", "Time", "Speed", "Peak", "Floor")
	t.add(megabytes(largeBytes), duration(large.seconds), megabytesPerSecond(rate), megabytes(large.peakBytes), b.atLeast(rate, floor, megabytesPerSecond))
	t.add(megabytes(smallBytes), duration(small.seconds), megabytesPerSecond(smallBytes/small.seconds), megabytes(small.peakBytes), b.atMost(small.seconds, 0.05, duration))
	t.print("The log analyzer", fmt.Sprintf("`hibana logs --json`, whole process; best of %d runs on the input of the logs job, and of %d on %d lines. "+
		"The floor for speed is 600 MB/s, or 8 times Spark's logs job if that was measured and is less.", b.runs, smallRuns, smallLines))
}

// analyzeLog runs the analyzer, checks that it parsed every line, and also returns the log's size.
func (b *bench) analyzeLog(binary string, scale float64) (measurement, int64, error) {
	args, err := job.Logs.Prepare(b.inputs, scale)
	if err != nil {
		return unmeasured, 0, err
	}
	path := filepath.Join(args.Input, "access.log")
	info, err := os.Stat(path)
	if err != nil {
		return unmeasured, 0, err
	}
	m, output, err := timeProcess(b.goCommand(binary, "logs", "--json", "--master", localMaster, path))
	var report struct{ Parsed int64 }
	if err == nil {
		err = json.Unmarshal([]byte(output), &report)
	}
	if err == nil && report.Parsed != args.Size {
		err = fmt.Errorf("it parsed %d lines of %d", report.Parsed, args.Size)
	}
	return m, info.Size(), err
}

func rebuildSuite(b *bench) {
	const shop = "./bench/testdata/shop"
	t := newTable("Program", "Rebuild", "Floor")
	for _, pkg := range []string{"./examples/wordcount", "./examples/pagerank"} {
		m := bestOf(b.runs, func() measurement {
			m, _, err := b.rebuild(pkg)
			return b.record("rebuilding "+pkg, m, err)
		})
		t.add(pkg, duration(m.seconds), b.atMost(m.seconds, 3, duration))
	}
	m := bestOf(b.runs, func() measurement {
		m, cpu, err := b.rebuild(shop)
		m.seconds = cpu.Seconds()
		return b.record("rebuilding "+shop+", in CPU time", m, err)
	})
	if !math.IsNaN(m.seconds) {
		if err := b.checkShop(); err != nil {
			m = b.record("running "+shop, m, err)
		}
	}
	t.add(shop+", CPU time", duration(m.seconds), b.atMost(m.seconds, 10.5, duration))
	t.print("Rebuilding a job", fmt.Sprintf("`go build` after an edit to `main.go`, with the library already compiled; best of %d runs. "+
		"The shop is a job of about 600 lines and 15 record types, and its figure is the CPU time of all the build's processes.", b.runs))
}

// checkShop runs the shop job that was just rebuilt, and compares its report with the right one.
func (b *bench) checkShop() error {
	want, err := os.ReadFile(filepath.Join(b.root, "bench", "testdata", "shop", "report.txt"))
	if err != nil {
		return err
	}
	got, err := peer.Output(b.goCommand(b.rebuilt(), filepath.Join(b.scratch, "shop-tables")))
	if err == nil && got+"\n" != string(want) {
		err = fmt.Errorf("its report differs from report.txt:\n%s", got)
	}
	return err
}

// plainGoTool returns a go command without any flags from the environment, which could change what a build costs.
func (b *bench) plainGoTool(args ...string) *exec.Cmd {
	cmd := b.goCommand("go", args...)
	cmd.Env = append(cmd.Env, "GOFLAGS=")
	return cmd
}

// rebuilt returns the path of the program that was rebuilt last.
func (b *bench) rebuilt() string { return filepath.Join(b.scratch, "rebuilt") }

// rebuild times a build in which an overlay stands for an edit, so that the source stays as it is.
// It also returns the CPU time of the go command, the compiler and the linker together.
func (b *bench) rebuild(pkg string) (_ measurement, cpu time.Duration, _ error) {
	if _, err := peer.Output(b.plainGoTool("list", "-export", pkg)); err != nil { // compiles the library
		return unmeasured, 0, err
	}
	original := filepath.Join(b.root, pkg, "main.go")
	source, err := os.ReadFile(original)
	if err != nil {
		return unmeasured, 0, err
	}
	edited, overlay := filepath.Join(b.scratch, "edited.go"), filepath.Join(b.scratch, "overlay.json")
	source = fmt.Appendf(source, "\nfunc init() { println(%d) }\n", time.Now().UnixNano())
	if err := os.WriteFile(edited, source, 0o644); err != nil {
		return unmeasured, 0, err
	}
	if err := os.WriteFile(overlay, fmt.Appendf(nil, `{"Replace": {%q: %q}}`, original, edited), 0o644); err != nil {
		return unmeasured, 0, err
	}
	build := b.plainGoTool("build", "-overlay", overlay, "-o", b.rebuilt(), pkg)
	m, _, err := timeProcess(build)
	if err != nil {
		return unmeasured, 0, err
	}
	return m, build.ProcessState.UserTime() + build.ProcessState.SystemTime(), nil
}

func schedulerSuite(b *bench) {
	const name = "BenchmarkLargeShuffle"
	m, err := b.goBenchmark("./internal/engine/scheduler", name)
	m = b.record(name, m, err)
	t := newTable("Benchmark", "Time", "Peak", "Floor")
	t.add(name, duration(m.seconds), megabytes(m.peakBytes), b.atMost(m.peakBytes, 1e9, megabytes))
	t.print("The scheduler's memory", "One run of a 10,000 × 10,000 shuffle on 1,000 simulated executors; peak resident memory of the whole process.")
}

// goBenchmark runs one iteration of a package's benchmark in a process of its own.
func (b *bench) goBenchmark(pkg, name string) (measurement, error) {
	binary, err := b.buildTest(pkg)
	if err != nil {
		return unmeasured, err
	}
	m, output, err := timeProcess(b.goCommand(binary, "-test.run", "^$", "-test.bench", "^"+name+"$", "-test.benchtime", "1x"))
	if err == nil && !strings.Contains(output, name) {
		err = fmt.Errorf("%s has no such benchmark", pkg)
	}
	return m, err
}
