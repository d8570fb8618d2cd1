// Package job names the benchmark jobs and their inputs, and says how a run is reported. Every
// engine implements a job in its own way, and all must give the same answer.
package job

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/hibana-go/hibana/bench/input"
)

// Job is a program and the input that it runs on.
type Job struct {
	Name, Program string
	// Size counts the records, or the files, at scale 1.
	Size int64
	// Input is nil if the program makes up its records.
	Input input.Generator
}

// The main jobs.
var (
	Logs      = Job{"logs", "logs", 5e6, input.AccessLog}
	WordCount = Job{"wordcount", "wordcount", 7e6, input.Text}
	Sort      = Job{"sort", "sort", 10e6, input.SortLines}
	TopK      = Job{"topk", "topk", 20e6, input.Scores}
	Join      = Job{"join", "join", 8e6, input.URLs}
	PageRank  = Job{"pagerank", "pagerank", 5e6, input.Edges}
	Tasks     = Job{"tasks", "tasks", 20_000, nil}
	Start     = Job{"start", "start", 5, nil}

	// Six are those that move data.
	Six = []Job{Logs, WordCount, Sort, TopK, Join, PageRank}
)

// Shapes are jobs that would punish an engine tuned to the main ones.
var Shapes = []Job{
	{"longkeys", "sum", 1.5e6, input.LongKeys},
	{"structkeys", "structkeys", 3e6, input.Sales},
	{"pointers", "pointers", 1.5e6, input.Posts},
	{"distinct", "sum", 2.5e6, input.DistinctKeys},
	{"hotkey", "topk", 5e6, input.HotKey},
	SmallFiles,
	{"reducers", "reducers", 3e6, input.Scores},
}

// The jobs that strain the shuffle itself.
var (
	SmallFiles   = Job{"smallfiles", "smallfiles", 10_000, input.SmallFiles}
	OneLineFiles = Job{"onelinefiles", "smallfiles", 10_000, input.OneLineFiles}
	Wide         = Job{"wide", "wide", 500_000, nil}
	LogSort      = Job{"logsort", "logsort", 1_458_000, input.AccessLog}
	HotJoin      = Job{"hotjoin", "hotjoin", 1e6, nil}
)

// Joins are jobs in which a join can be spared most of its work, and two to compare them with.
var Joins = []Job{
	{"lookup-outer", "lookup-outer", 20e6, nil},
	{"lookup", "lookup", 20e6, nil},
	{"lookup-broadcast", "lookup-broadcast", 20e6, nil},
	{"rounds-2", "rounds-2", 20e6, nil},
	{"rounds-100", "rounds-100", 20e6, nil},
}

// ManyKeys reduces more distinct keys than a small memory limit can hold.
var ManyKeys = Job{"manykeys", "manykeys", 50e6, nil}

// Args is what a program is given.
type Args struct {
	// Input is a folder of files.
	Input string
	// Output names a folder that does not exist yet. What a program saves there is its answer.
	Output string
	Size   int64
}

// SizeAt returns the job's size at a scale.
func (j Job) SizeAt(scale float64) int64 {
	return max(5, int64(math.Round(float64(j.Size)*scale)))
}

// Prepare returns the job's arguments at a scale. It generates the input under cache if need be.
func (j Job) Prepare(cache string, scale float64) (Args, error) {
	args := Args{Size: j.SizeAt(scale)}
	if j.Input == nil {
		return args, nil
	}
	var err error
	args.Input, err = input.Cached(cache, j.inputName(), j.Input, args.Size)
	return args, err
}

// Run is the outcome of running a program once.
type Run struct {
	Time   time.Duration
	Answer string
}

// String returns the line that an engine prints after a run: seconds, a tab and the answer.
func (r Run) String() string { return fmt.Sprintf("%f\t%s", r.Time.Seconds(), r.Answer) }

// ParseRun is the inverse of [Run.String].
func ParseRun(line string) (Run, error) {
	number, answer, found := strings.Cut(line, "\t")
	seconds, err := strconv.ParseFloat(number, 64)
	if err != nil || !found {
		return Run{}, fmt.Errorf("want seconds, a tab and an answer, not %q", line)
	}
	return Run{time.Duration(seconds * float64(time.Second)), answer}, nil
}
