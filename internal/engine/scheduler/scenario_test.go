package scheduler

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/data/block"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/sys/scratch"
	"github.com/hibana-go/hibana/internal/task"
)

var rewrite = flag.Bool("rewrite", false, "replace the expected decisions in testdata with the actual ones")

// TestScenarios plays the scripts in testdata. A line is a comment, or events separated by ";", or,
// if indented, a decision that the events above it must cause. See script.do for the events.
func TestScenarios(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			want := strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
			got := play(t, want)
			if *rewrite {
				if err := os.WriteFile(path, []byte(strings.Join(got, "\n")+"\n"), 0o644); err != nil {
					t.Fatal(err)
				}
				return
			}
			got, want = append(got, "(the end)"), append(want, "(the end)")
			for i := range min(len(got), len(want)) {
				if got[i] != want[i] {
					t.Fatalf("%s:%d:\n got %s\nwant %s", path, i+1, got[i], want[i])
				}
			}
		})
	}
}

type script struct {
	t        *testing.T
	s        *Scheduler
	settings map[string]string
	now      time.Time
	datasets map[string]*plan.Node
	names    []string // of datasets, by id; a shuffle has the id of the dataset it writes
	tasks    map[task.ID]Task
	inputs   map[task.ID]map[task.ShuffleID][]task.MapOutput
	out      []string
}

var start = time.Unix(1e9, 0)

func play(t *testing.T, lines []string) []string {
	p := &script{
		t: t, settings: map[string]string{}, now: start, names: []string{""},
		datasets: map[string]*plan.Node{}, tasks: map[task.ID]Task{},
		inputs: map[task.ID]map[task.ShuffleID][]task.MapOutput{},
	}
	p.s = New(configWith(t, nil))
	for _, line := range lines {
		if strings.HasPrefix(line, " ") {
			continue
		}
		p.out = append(p.out, line)
		if line == "" || line[0] == '#' {
			continue
		}
		for event := range strings.SplitSeq(line, ";") {
			p.do(strings.Fields(event))
		}
		for _, d := range p.s.Decide(p.now) {
			p.describe(d)
		}
	}
	return p.out
}

func configWith(t testing.TB, settings map[string]string) Config {
	values, err := conf.Parse(settings)
	if err != nil {
		t.Fatal(err)
	}
	return NewConfig(values)
}

func (p *script) do(words []string) {
	var args []string
	opts := map[string]string{}
	for _, w := range words[1:] {
		if name, value, ok := strings.Cut(w, "="); ok {
			opts[name] = value
		} else {
			args = append(args, w)
		}
	}
	switch words[0] {
	case "set": // NAME=VALUE..., before any other event
		for name, value := range opts {
			p.settings[name] = value
		}
		p.s = New(configWith(p.t, p.settings))
	case "dataset": // NAME PARTITIONS [narrow=A,B] [shuffle=A,B] [hosts=H,H] [cached=yes]
		p.define(args[0], p.number(args[1]), opts)
	case "executor": // ID HOST CORES
		p.s.ExecutorAdded(task.ExecutorID(args[0]), args[1], p.number(args[2]))
	case "lose": // EXECUTOR [blameless=yes]
		p.s.ExecutorLost(p.now, task.ExecutorID(args[0]), "gone", opts["blameless"] != "")
	case "leave": // EXECUTOR
		p.s.ExecutorLeaving(task.ExecutorID(args[0]))
	case "copied": // EXECUTOR DATASET TASK
		p.s.OutputsCopied(task.ExecutorID(args[0]), task.ShuffleID(p.datasets[args[1]].ID), []task.ID{p.task(args[2]).ID})
	case "holdings": // EXECUTOR
		h, outputs := p.s.Holdings(task.ExecutorID(args[0])), 0
		for _, sh := range h.Shuffles {
			outputs += len(sh.Outputs)
		}
		p.print("tasks: %d, map outputs: %d, blocks: %d", h.Tasks, outputs, len(h.Blocks))
	case "submit": // JOB DATASET [only=0,2] [pool=P] [weight=N] [minShare=N] [action=N] [preparatory=yes] [later=A,B] [held=yes]
		d := p.datasets[args[1]]
		j := Job{
			ID: task.JobID(p.number(args[0])), Result: plan.Stage{Node: d}, Partitions: upTo(d.Partitions),
			Pool: opts["pool"], Weight: p.number(opts["weight"]), MinShare: p.number(opts["minShare"]),
			Action: task.ActionID(p.number(opts["action"])), Preparatory: opts["preparatory"] != "", Held: opts["held"] != "",
			ReadLater: func(id task.ShuffleID) bool { return slices.Contains(commaList(opts["later"]), p.names[id]) },
		}
		if only, ok := opts["only"]; ok {
			j.Partitions = nil
			for _, n := range commaList(only) {
				j.Partitions = append(j.Partitions, p.number(n))
			}
		}
		p.s.Submit(j)
	case "start": // JOB
		p.s.Start(task.JobID(p.number(args[0])))
	case "throttle": // JOB TASKS
		p.s.Throttle(task.JobID(p.number(args[0])), p.number(args[1]))
	case "end-action": // ACTION
		p.s.ActionEnded(task.ActionID(p.number(args[0])))
	case "cancel": // JOB
		p.s.Cancel(task.JobID(p.number(args[0])), nil)
	case "ok": // TASK... [digest=N] [stores=DATASET] [sizes=N,N]; every map output is 100 bytes, whatever its blocks' sizes
		for _, arg := range args {
			t := p.task(arg)
			left := Success{Output: task.MapOutput{Digest: uint64(p.number(opts["digest"])), Bytes: 100}}
			var blocks []task.BlockSize
			for reducer, size := range commaList(opts["sizes"]) {
				blocks = append(blocks, task.BlockSize{Reducer: reducer, Bytes: int64(p.number(size))})
			}
			left.Sizes = task.SummarizeSizes(blocks)
			for _, name := range commaList(opts["stores"]) {
				left.Blocks = append(left.Blocks, task.BlockID{RDD: p.datasets[name].ID, Partition: t.Partition})
			}
			p.s.TaskSucceeded(p.now, t.ID, left)
		}
	case "fail": // TASK [permanent=yes] [killed=yes] [full=yes]
		err := errors.New("boom")
		if opts["permanent"] != "" {
			err = task.Permanent(err)
		} else if opts["killed"] != "" {
			err = ErrKilled
		} else if opts["full"] != "" {
			err = scratch.ErrFull
		}
		p.s.TaskFailed(p.now, p.task(args[0]).ID, Diagnose(err))
	case "fetch-fail": // TASK DATASET MAP
		t := p.task(args[0])
		err := &task.FetchError{Shuffle: task.ShuffleID(p.datasets[args[1]].ID), Map: p.number(args[2]), Err: errors.New("unreadable")}
		if table := p.inputs[t.ID][err.Shuffle]; table != nil {
			err.Output = table[err.Map]
		}
		p.s.TaskFailed(p.now, t.ID, Diagnose(err))
	case "replica": // EXECUTOR DATASET PARTITION
		p.s.BlockAdded(task.ExecutorID(args[0]), task.BlockID{RDD: p.datasets[args[1]].ID, Partition: p.number(args[2])})
	case "evict": // EXECUTOR DATASET PARTITION
		p.s.BlockDropped(task.ExecutorID(args[0]), task.BlockID{RDD: p.datasets[args[1]].ID, Partition: p.number(args[2])})
	case "unpersist": // DATASET
		p.datasets[args[0]].Storage.Level = 0
		p.s.Unpersisted(p.datasets[args[0]].ID)
	case "release": // DATASET
		p.s.ShuffleReleased(task.ShuffleID(p.datasets[args[0]].ID))
	case "wait": // DURATION
		d, err := time.ParseDuration(args[0])
		if err != nil {
			p.t.Fatal(err)
		}
		p.now = p.now.Add(d)
	case "next-tick":
		if t, ok := p.s.NextTick(); ok {
			p.print("in %v", t.Sub(p.now))
		} else {
			p.print("never")
		}
	case "backlog":
		p.print("%+v", p.s.Backlog())
	case "usage": // EXECUTOR
		p.print("%+v", p.s.Usage(task.ExecutorID(args[0])))
	case "outputs": // DATASET
		outputs, version := p.s.MapOutputs(task.ShuffleID(p.datasets[args[0]].ID))
		var where []task.ExecutorID
		for _, out := range outputs {
			where = append(where, out.Executor)
		}
		p.print("version %d on %v", version, where)
	default:
		p.t.Fatalf("unknown event %q", words[0])
	}
}

func (p *script) define(name string, partitions int, opts map[string]string) {
	d := newNode(task.RDDID(len(p.names)), partitions, opts["cached"] != "")
	for _, parent := range commaList(opts["narrow"]) {
		d.Inputs = append(d.Inputs, plan.Input{Parent: p.datasets[parent]})
	}
	for _, parent := range commaList(opts["shuffle"]) {
		d.Inputs = append(d.Inputs, shuffleOf(p.datasets[parent]))
	}
	for _, host := range commaList(opts["hosts"]) {
		d.Hosts = append(d.Hosts, []string{host})
	}
	p.datasets[name], p.names = d, append(p.names, name)
}

func newNode(id task.RDDID, partitions int, cached bool, inputs ...plan.Input) *plan.Node {
	n := &plan.Node{ID: id, Layout: plan.Layout{Partitions: partitions, Inputs: inputs}}
	if cached {
		n.Storage.Level = block.MemoryOnly
	}
	return n
}

// shuffleOf returns an input through a shuffle that has the id of its parent.
func shuffleOf(parent *plan.Node) plan.Input {
	return plan.Input{Parent: parent, Shuffle: &plan.Shuffle{ID: task.ShuffleID(parent.ID)}}
}

func (p *script) describe(d Decision) {
	stage := func(st *Stage) string { return fmt.Sprintf("stage %d (%s)", st.ID, p.names[st.Node.ID]) }
	switch d := d.(type) {
	case Launch:
		p.tasks[d.ID], p.inputs[d.ID] = d.Task, map[task.ShuffleID][]task.MapOutput{}
		for id := range p.s.shuffles {
			p.inputs[d.ID][id], _ = p.s.MapOutputs(id)
		}
		line := fmt.Sprintf("launch t%d: %s[%d] on %s", d.ID, p.names[d.Stage.Node.ID], d.Partition, d.Executor)
		if d.Attempt > 0 {
			line += fmt.Sprintf(", attempt %d", d.Attempt)
		}
		if d.Locality != NoPreference {
			line += ", " + d.Locality.String()
		}
		if d.Speculative {
			line += ", speculative"
		}
		if d.Ahead > 0 {
			line += fmt.Sprintf(", %d more in its run", d.Ahead)
		}
		p.print("%s", line)
	case Chose:
		p.print("%s %s", d.Choice.What, d.Choice.Why)
	case Kill:
		p.print("kill t%d: %v", d.ID, d.Reason)
	case TaskEnded:
		if _, lost := errors.AsType[*LostError](d.Err); lost || d.Killed {
			p.print("t%d came to nothing: %v", d.ID, d.Err)
		}
	case Deliver:
		p.print("deliver partition %d of job %d from t%d", d.Partition, d.Job, d.Task)
	case StagePlanned:
		p.print("job %d needs %s after %v", d.Job, stage(d.Stage), d.Parents)
	case StageSkipped:
		p.print("job %d skips %s", d.Job, stage(d.Stage))
	case StageStarted:
		p.print("start %s attempt %d, tasks: %d", stage(d.Stage), d.Attempt, d.Tasks)
	case StageEnded:
		p.print("end %s: %s", stage(d.Stage), outcome(d.Err))
	case StageDropped:
		p.print("drop %s", stage(d.Stage))
	case JobEnded:
		p.print("end job %d: %s", d.Job, outcome(d.Err))
	case RemoveShuffle:
		p.print("remove shuffle of %s", p.names[d.Shuffle])
	case RemoveOutput:
		p.print("remove output of t%d", d.Output.Attempt)
	case RemoveBlocks:
		p.print("remove blocks of %s", p.names[d.RDD])
	case Excluded:
		p.print("exclude %q on %s for %v", d.Executor, d.Host, d.Until.Sub(p.now))
	}
}

func outcome(err error) string {
	if err == nil {
		return "ok"
	}
	brief, _, _ := strings.Cut(err.Error(), "; make")
	return brief
}

func (p *script) print(format string, args ...any) {
	p.out = append(p.out, "    "+fmt.Sprintf(format, args...))
}

func (p *script) number(s string) int {
	if s == "" {
		return 0
	}
	n, err := strconv.Atoi(s)
	if err != nil {
		p.t.Fatal(err)
	}
	return n
}

func (p *script) task(name string) Task {
	t, ok := p.tasks[task.ID(p.number(strings.TrimPrefix(name, "t")))]
	if !ok {
		p.t.Fatalf("%s was never launched, after:\n%s", name, strings.Join(p.out, "\n"))
	}
	return t
}

func commaList(s string) []string {
	if s == "" {
		return nil
	}
	return strings.Split(s, ",")
}

func upTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}
