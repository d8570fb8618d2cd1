package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hibana-go/hibana/bench/job"
	"github.com/hibana-go/hibana/internal/testing/peer"
)

// cores is what every engine gets, whatever the machine has.
const cores = 2

// bench is the state of one invocation.
type bench struct {
	options
	ctx                   context.Context
	root, inputs, scratch string // folders
	runner                string

	answers           map[workload]answer
	measured          map[trial]measurement
	failures          []error
	floors, floorsMet int
}

type workload struct {
	job  string
	size int64
}

type answer struct{ engine, text string }

type trial struct {
	engine, job string
	scale       float64
}

// A measurement is the best time and the highest peak of some runs. What was not measured is NaN,
// which carries through ratios and prints as a dash.
type measurement struct {
	seconds, peakBytes float64
	// savedBytes is the size of the table that the runs saved, if they saved one.
	savedBytes float64
	// writtenBytes is all that the process wrote to files, pipes and sockets.
	writtenBytes float64
}

var unmeasured = measurement{math.NaN(), math.NaN(), math.NaN(), math.NaN()}

func (m measurement) and(next measurement) measurement {
	return measurement{
		min(m.seconds, next.seconds), max(m.peakBytes, next.peakBytes), max(m.savedBytes, next.savedBytes), max(m.writtenBytes, next.writtenBytes),
	}
}

// bestOf measures n times, or until a run fails.
func bestOf(n int, run func() measurement) measurement {
	best := run()
	for i := 1; i < n && !math.IsNaN(best.seconds); i++ {
		best = best.and(run())
	}
	return best
}

// selected returns the jobs that the flags ask for.
func (b *bench) selected(jobs ...job.Job) []job.Job {
	return slices.DeleteFunc(slices.Clone(jobs), func(j job.Job) bool { return !slices.Contains(b.jobs, j.Name) })
}

// measure returns the best of some runs of a job, at a fraction of the chosen scale. Suites share
// what has been measured.
func (b *bench) measure(e engine, j job.Job, fraction float64, runs int) measurement {
	key := trial{e.label(), j.Name, fraction}
	if _, ok := b.measured[key]; !ok {
		if e.warmsUp && j.Name != job.Start.Name {
			b.measured[key] = b.launch(e, j, fraction, runs)
		} else {
			b.measured[key] = bestOf(runs, func() measurement { return b.launch(e, j, fraction, 1) })
		}
	}
	return b.measured[key]
}

// launch runs a job in a new process. A failure is recorded, and the benchmark goes on.
func (b *bench) launch(e engine, j job.Job, fraction float64, runs int) measurement {
	if b.ctx.Err() != nil || !e.runs(j) || e.name != hibanaName && !slices.Contains(b.peers, e.name) {
		return unmeasured
	}
	m, err := b.tryLaunch(e, j, fraction, runs)
	return b.record(j.Name+" on "+e.label(), m, err)
}

func (b *bench) record(what string, m measurement, err error) measurement {
	if err != nil {
		b.failures = append(b.failures, fmt.Errorf("%s: %w", what, err))
		log.Printf("%s FAILED: %v", what, err)
		return unmeasured
	}
	log.Printf("%s: %s, %s", what, duration(m.seconds), megabytes(m.peakBytes))
	return m
}

func (b *bench) tryLaunch(e engine, j job.Job, fraction float64, runs int) (measurement, error) {
	args, err := j.Prepare(b.inputs, b.scale*fraction)
	if err != nil {
		return unmeasured, err
	}
	dir, err := os.MkdirTemp(b.scratch, j.Name)
	if err != nil {
		return unmeasured, err
	}
	defer os.RemoveAll(dir)
	args.Output = filepath.Join(dir, "output")
	cmd, err := e.command(b, request{j, args, dir, runs})
	if err != nil {
		return unmeasured, err
	}
	m, output, err := timeProcess(cmd)
	if err != nil {
		return unmeasured, err
	}
	for line := range strings.SplitSeq(output, "\n") {
		run, err := job.ParseRun(line)
		switch {
		case err != nil || run.Answer != "":
		case hasQuery(j):
			run.Answer, m.savedBytes, err = savedTable(b.ctx, args.Output)
		default:
			run.Answer, err = job.SavedAnswer(args.Output)
		}
		if err == nil {
			err = b.checkAnswer(j, args.Size, answer{e.label(), run.Answer})
		}
		if err != nil {
			return unmeasured, err
		}
		if j.Name != job.Start.Name { // which is the whole process
			m.seconds = min(m.seconds, run.Time.Seconds())
		}
	}
	return m, nil
}

func (b *bench) checkAnswer(j job.Job, size int64, got answer) error {
	w := workload{j.Name, size}
	first, ok := b.answers[w]
	if !ok {
		b.answers[w] = got
	} else if !j.SameAnswer(got.text, first.text) {
		return fmt.Errorf("the answers differ\n%s: %s\n%s: %s", first.engine, first.text, got.engine, got.text)
	}
	return nil
}

// timeProcess runs cmd and returns its whole time, its peak resident memory and its output.
func timeProcess(cmd *exec.Cmd) (measurement, string, error) {
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that it stops its executors
	cmd.WaitDelay = 10 * time.Second
	forgetOwnPeak()
	writtenBefore, started := bytesWritten(), time.Now()
	output, err := peer.Output(cmd)
	if err != nil {
		return unmeasured, "", err
	}
	return measurement{seconds: time.Since(started).Seconds(), peakBytes: peakBytes(cmd.ProcessState), writtenBytes: bytesWritten() - writtenBefore}, output, nil
}

// goCommand returns a command for the go tool, or another Go program, in the module's root.
func (b *bench) goCommand(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, program, args...)
	cmd.Dir = b.root
	cmd.Env = append(os.Environ(), fmt.Sprint("GOMAXPROCS=", cores))
	return cmd
}

// build compiles a main package and returns the binary's path.
func (b *bench) build(pkg string, flags ...string) (string, error) {
	binary := filepath.Join(b.scratch, filepath.Base(pkg))
	_, err := peer.Output(b.goCommand("go", slices.Concat([]string{"build", "-o", binary}, flags, []string{pkg})...))
	return binary, err
}

// buildTest compiles a package's tests and returns the binary's path.
func (b *bench) buildTest(pkg string, flags ...string) (string, error) {
	binary := filepath.Join(b.scratch, filepath.Base(pkg)+".test")
	_, err := peer.Output(b.goCommand("go", slices.Concat([]string{"test", "-c", "-o", binary}, flags, []string{pkg})...))
	return binary, err
}
