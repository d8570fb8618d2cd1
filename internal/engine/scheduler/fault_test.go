package scheduler

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/task"
)

// TestFaultSchedules runs random jobs on a simulated cluster that really computes, stores and loses
// values. Every job must end, and one that succeeds must deliver what an undisturbed run would.
func TestFaultSchedules(t *testing.T) {
	var succeeded, changed, recovered int
	for seed := range uint64(4000) {
		w := newWorld(t, seed)
		w.run()
		succeeded, changed, recovered = succeeded+w.succeeded, changed+w.changed, recovered+w.recovered
	}
	t.Logf("%d jobs succeeded, %d failed on changed input; %d stage retries", succeeded, changed, recovered)
	if succeeded < 5000 || changed == 0 || recovered < 1000 {
		t.Error("the schedules are too tame to prove much")
	}
}

func TestSameEventsGiveSameDecisions(t *testing.T) {
	for seed := range uint64(200) {
		first, second := newWorld(t, seed), newWorld(t, seed)
		first.run()
		second.run()
		if first.trace != second.trace {
			t.Fatalf("seed %d ran in two ways", seed)
		}
	}
}

// value is the content of a partition: a hash of what it came from, and which run of each
// nondeterministic map task went into it.
type value struct {
	hash uint64
	runs map[outputKey]task.ID
}

type outputKey struct {
	shuffle task.ShuffleID
	index   int
}

type simExecutor struct {
	cores, busy int
	leaving     bool
	outputs     map[task.ID]simOutput
	blocks      map[task.BlockID]value
}

type simOutput struct {
	shuffle task.ShuffleID
	value   value
}

type simTask struct {
	Task
	killed bool
	// A task reads its input at some step between its launch and its end.
	computed bool
	value    value
	blocks   map[task.BlockID]value
	err      error
}

type simJob struct {
	Job
	results   map[int]value
	cancelled bool
	// before is what the earlier jobs of the action delivered, and jobsLeft how many more it runs.
	before   value
	jobsLeft int
}

type world struct {
	t    *testing.T
	seed uint64
	*rand.Rand
	s   *Scheduler
	now time.Time

	datasets  []*plan.Node
	shuffles  []task.ShuffleID
	unstable  map[task.ShuffleID]bool
	executors map[task.ExecutorID]*simExecutor
	alive     []task.ExecutorID
	started   int
	inFlight  []*simTask
	results   map[task.ID]value
	jobs      map[task.JobID]*simJob
	lastJob   task.JobID
	unended   map[task.ID]bool
	stages    map[task.StageID]string
	attempts  map[[3]int]bool

	trace                         uint64
	succeeded, changed, recovered int
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{
		t: t, seed: seed, Rand: rand.New(rand.NewPCG(seed, 0)), now: start,
		unstable: map[task.ShuffleID]bool{}, executors: map[task.ExecutorID]*simExecutor{},
		results: map[task.ID]value{}, jobs: map[task.JobID]*simJob{}, unended: map[task.ID]bool{},
		stages: map[task.StageID]string{}, attempts: map[[3]int]bool{},
	}
	cfg := configWith(t, nil)
	cfg.MaxTaskFailures, cfg.MaxStageAttempts = 100, 100 // faults stop long before, so no job may fail of them
	cfg.MaxIdleShuffleBytes = pick(w, []int64{0, 500, 1 << 30})
	cfg.Fair = w.chance(2)
	cfg.Speculation.Enabled, cfg.Speculation.Quantile, cfg.Speculation.Multiplier = w.chance(2), 0.3, 1
	cfg.Exclusion.Enabled, cfg.Exclusion.OnFetchFailure = w.chance(4), w.chance(2)
	w.s = New(cfg)
	mayVary := w.chance(3)
	for id := range 2 + w.IntN(8) {
		w.addDataset(task.RDDID(id+1), mayVary)
	}
	for range 1 + w.IntN(3) {
		w.addExecutor()
	}
	return w
}

func pick[T any](w *world, from []T) T { return from[w.IntN(len(from))] }

func (w *world) chance(oneIn int) bool { return w.IntN(oneIn) == 0 }

func (w *world) fatal(format string, args ...any) {
	w.t.Helper()
	w.t.Fatalf("seed %d: %s", w.seed, fmt.Sprintf(format, args...))
}

func (w *world) addDataset(id task.RDDID, mayVary bool) {
	d := newNode(id, 1+w.IntN(4), w.chance(4))
	if len(w.datasets) == 0 || w.chance(6) {
		for p := range d.Partitions {
			d.Hosts = append(d.Hosts, []string{"h" + strconv.Itoa((p+int(id))%4)})
		}
	} else {
		for range 1 + w.IntN(2) {
			parent := pick(w, w.datasets[max(0, len(w.datasets)-3):])
			if w.chance(3) {
				d.Inputs = append(d.Inputs, plan.Input{Parent: parent, Partitions: func(p int) []int { return []int{p % parent.Partitions, 0} }})
				continue
			}
			sh := task.ShuffleID(len(w.shuffles) + 1)
			w.shuffles, w.unstable[sh] = append(w.shuffles, sh), mayVary && w.chance(3)
			d.Inputs = append(d.Inputs, plan.Input{Parent: parent, Shuffle: &plan.Shuffle{ID: sh}})
		}
	}
	w.datasets = append(w.datasets, d)
}

func (w *world) addExecutor() {
	w.started++
	id := task.ExecutorID(strconv.Itoa(w.started))
	e := &simExecutor{cores: 1 + w.IntN(3), outputs: map[task.ID]simOutput{}, blocks: map[task.BlockID]value{}}
	w.executors[id], w.alive = e, append(w.alive, id)
	w.s.ExecutorAdded(id, "h"+strconv.Itoa(w.IntN(3)), e.cores)
}

func (w *world) run() {
	w.submit()
	for range 20 + w.IntN(80) {
		switch {
		case w.chance(6):
			w.disturb()
		case w.chance(12):
			w.submit()
		default:
			w.work()
		}
		if !w.chance(4) { // events may come in batches
			w.decide()
		}
	}
	w.addExecutor()
	for steps := 0; ; steps++ {
		w.decide()
		tick, ticking := w.s.NextTick()
		switch {
		case steps > 20000:
			w.fatal("no end in sight")
		case len(w.inFlight) > 0:
			w.work()
		case len(w.jobs) == 0:
			w.checkNothingIsLeft()
			return
		case ticking:
			w.now = tick
		default:
			w.fatal("jobs are left with nothing running and no tick due")
		}
	}
}

func (w *world) submit() {
	w.lastJob++
	d := pick(w, w.datasets[len(w.datasets)/2:])
	j := Job{ID: w.lastJob, Result: plan.Stage{Node: d}, Partitions: w.Perm(d.Partitions), Pool: pick(w, []string{"x", "y"}), MinShare: w.IntN(2)}
	if w.chance(4) {
		j.Partitions = j.Partitions[:1]
	}
	j.Action = task.ActionID(j.ID)
	w.jobs[j.ID] = &simJob{Job: j, results: map[int]value{}, jobsLeft: w.IntN(3)}
	w.s.Submit(j)
}

// goOn runs the next job of an action, on another partition, or ends the action.
func (w *world) goOn(j *simJob, err error) {
	if err != nil || j.jobsLeft == 0 {
		w.s.ActionEnded(j.Action)
		return
	}
	w.lastJob++
	next := &simJob{Job: j.Job, results: map[int]value{}, before: j.before, jobsLeft: j.jobsLeft - 1}
	next.ID, next.Partitions = w.lastJob, []int{w.IntN(j.Result.Node.Partitions)}
	w.jobs[next.ID] = next
	w.s.Submit(next.Job)
}

func (w *world) disturb() {
	if len(w.alive) == 0 {
		w.addExecutor()
		return
	}
	id := pick(w, w.alive)
	e := w.executors[id]
	switch w.IntN(10) {
	case 8, 9:
		w.handOver(id)
	case 0, 1:
		delete(w.executors, id)
		remove(&w.alive, id)
		w.s.ExecutorLost(w.now, id, "killed", w.chance(2))
	case 2:
		w.addExecutor()
	case 3: // files vanish, and nobody is told
		if ids := slices.Sorted(maps.Keys(e.outputs)); len(ids) > 0 {
			delete(e.outputs, pick(w, ids))
		}
	case 4:
		d := pick(w, w.datasets)
		for p := range d.Partitions {
			if b := (task.BlockID{RDD: d.ID, Partition: p}); w.chance(2) {
				delete(e.blocks, b)
				if !w.chance(3) { // else the news is slow
					w.s.BlockDropped(id, b)
				}
			}
		}
	case 5:
		if len(w.inFlight) > 0 {
			t := pick(w, w.inFlight)
			t.computed, t.err = true, errors.New("flaky")
		}
	case 6:
		if j := w.jobs[task.JobID(1+w.IntN(int(w.lastJob)))]; j != nil && w.chance(2) {
			j.cancelled = true
			w.s.Cancel(j.ID, nil)
		}
	case 7:
		w.now = w.now.Add(2 * time.Second)
	}
}

// work moves one task a step on.
func (w *world) work() {
	w.now = w.now.Add(time.Duration(w.IntN(200)) * time.Millisecond)
	if len(w.inFlight) == 0 {
		return
	}
	t := pick(w, w.inFlight)
	if !t.computed {
		t.computed, t.blocks = true, map[task.BlockID]value{}
		t.value, t.err = w.compute(t, t.Stage.Node, t.Partition)
		if w.chance(3) {
			return
		}
	}
	remove(&w.inFlight, t)
	e, alive := w.executors[t.Executor]
	if alive {
		e.busy--
	}
	if t.err != nil || t.killed && w.chance(2) {
		w.s.TaskFailed(w.now, t.ID, Diagnose(errors.Join(t.err, errors.New("stopped"))))
		return
	}
	var left Success
	if sh := t.Stage.Shuffle; sh != 0 {
		if w.unstable[sh] {
			t.value.hash = mix(t.value.hash, uint64(t.ID))
			t.value.runs = maps.Collect(maps.All(t.value.runs))
			t.value.runs[outputKey{sh, t.Partition}] = t.ID
		}
		left.Output = task.MapOutput{Digest: t.value.hash, Bytes: 100}
		if alive {
			e.outputs[t.ID] = simOutput{sh, t.value}
		}
	}
	if alive && !t.killed {
		maps.Copy(e.blocks, t.blocks)
		left.Blocks = slices.Collect(maps.Keys(t.blocks))
	}
	if accepted := w.s.TaskSucceeded(w.now, t.ID, left); accepted && (t.killed || !alive) {
		w.fatal("accepted task %d, which was killed or lost", t.ID)
	}
	w.results[t.ID] = t.value
}

func mix(a, b uint64) uint64 {
	h := (a*31 + b + 1) * 0xff51afd7ed558ccd
	return h ^ h>>29
}

// compute does what an executor would. With no task, it gives the undisturbed value.
func (w *world) compute(t *simTask, d *plan.Node, p int) (value, error) {
	block := task.BlockID{RDD: d.ID, Partition: p}
	if t != nil && d.Persisted() {
		for _, id := range append(w.s.BlockLocations(block), t.Executor) {
			if e := w.executors[id]; e != nil {
				if v, ok := e.blocks[block]; ok {
					return v, nil
				}
			}
		}
	}
	v := value{hash: mix(uint64(d.ID), uint64(p))}
	for _, dep := range d.Inputs {
		if dep.Shuffle != nil {
			continue
		}
		for _, parent := range dep.Partitions(p) {
			in, err := w.compute(t, dep.Parent, parent)
			if err != nil {
				return v, err
			}
			v.absorb(in)
		}
	}
	for _, dep := range d.Inputs {
		if dep.Shuffle == nil {
			continue
		}
		for m := range dep.Parent.Partitions {
			in, err := w.fetch(t, dep, m)
			if err != nil {
				return v, err
			}
			v.absorb(in)
		}
	}
	if t != nil && d.Persisted() {
		t.blocks[block] = v
	}
	return v, nil
}

func (w *world) fetch(t *simTask, dep plan.Input, m int) (value, error) {
	if t == nil {
		return w.compute(nil, dep.Parent, m)
	}
	failure := &task.FetchError{Shuffle: dep.Shuffle.ID, Map: m, Err: errors.New("gone")}
	if table, version := w.s.MapOutputs(dep.Shuffle.ID); version > 0 {
		failure.Output = table[m]
		if e := w.executors[table[m].Executor]; e != nil {
			if out, ok := e.outputs[table[m].Attempt]; ok {
				return out.value, nil
			}
		}
	}
	return value{}, failure
}

const mixedRuns = task.ID(-1)

func (v *value) absorb(in value) {
	v.hash = mix(v.hash, in.hash)
	for key, run := range in.runs {
		if v.runs == nil {
			v.runs = map[outputKey]task.ID{}
		}
		if other, ok := v.runs[key]; ok && other != run {
			run = mixedRuns
		}
		v.runs[key] = run
	}
}

func (w *world) decide() {
	for more := true; more; {
		more = false
		for _, d := range w.s.Decide(w.now) {
			_, ended := d.(JobEnded)
			more = more || ended // its action goes on or ends
			w.carryOut(d)
		}
	}
	if tick, ok := w.s.NextTick(); ok && (len(w.jobs) == 0 || !tick.After(w.now)) {
		w.fatal("a needless tick at %v", tick)
	}
}

func (w *world) carryOut(d Decision) {
	move := func(st *Stage, to string, from ...string) {
		if !slices.Contains(from, w.stages[st.ID]) {
			w.fatal("%T for stage %d, which is %q", d, st.ID, w.stages[st.ID])
		}
		if to != "" {
			w.stages[st.ID] = to
		}
	}
	announce := func(st *Stage) {
		move(st, "", "", "known", "running")
		if w.stages[st.ID] == "" {
			w.stages[st.ID] = "known"
		}
	}
	switch d := d.(type) {
	case Launch:
		move(d.Stage, "", "running")
		w.launch(d.Task)
	case Kill:
		if i := slices.IndexFunc(w.inFlight, func(t *simTask) bool { return t.ID == d.ID }); i >= 0 {
			w.inFlight[i].killed = true
		}
	case TaskEnded:
		if !w.unended[d.ID] {
			w.fatal("task %d ended twice", d.ID)
		}
		delete(w.unended, d.ID)
	case Deliver:
		j := w.jobs[d.Job]
		if _, again := j.results[d.Index]; again || j.Partitions[d.Index] != d.Partition {
			w.fatal("bad delivery %+v", d)
		}
		j.results[d.Index] = w.results[d.Task]
	case StagePlanned:
		announce(d.Stage)
	case StageSkipped:
		announce(d.Stage)
	case StageStarted:
		move(d.Stage, "running", "known")
		w.recovered += min(d.Attempt, 1)
	case StageEnded:
		move(d.Stage, "known", "running")
	case StageDropped:
		move(d.Stage, "dropped", "known")
	case JobEnded:
		w.checkOutcome(w.jobs[d.Job], d.Err)
		w.goOn(w.jobs[d.Job], d.Err)
		delete(w.jobs, d.Job)
	case RemoveShuffle:
		for _, e := range w.executors {
			maps.DeleteFunc(e.outputs, func(_ task.ID, out simOutput) bool { return out.shuffle == d.Shuffle })
		}
	case RemoveOutput:
		if e := w.executors[d.Output.Executor]; e != nil {
			delete(e.outputs, d.Output.Attempt)
		}
	case RemoveBlocks:
		for _, e := range w.executors {
			maps.DeleteFunc(e.blocks, func(b task.BlockID, _ value) bool { return b.RDD == d.RDD })
		}
	}
}

func (w *world) launch(t Task) {
	e := w.executors[t.Executor]
	if e == nil || e.leaving || e.busy == e.cores {
		w.fatal("executor %s has no core for task %d", t.Executor, t.ID)
	}
	key := [3]int{int(t.Stage.ID), t.Index, t.Attempt}
	if w.attempts[key] {
		w.fatal("attempt number used twice: %+v", t)
	}
	w.attempts[key], w.unended[t.ID] = true, true
	e.busy++
	w.inFlight = append(w.inFlight, &simTask{Task: t})
	w.trace = mix(mix(w.trace, uint64(t.Stage.ID)<<16|uint64(t.Partition)), uint64(slices.Index(w.alive, t.Executor)))
}

func (w *world) checkOutcome(j *simJob, err error) {
	switch {
	case errors.Is(err, ErrChanged) && slices.Contains(slices.Collect(maps.Values(w.unstable)), true) && len(j.results)+len(j.before.runs) > 0:
		w.changed++
		return
	case err != nil && (j.cancelled || errors.Is(err, ErrUnschedulable)):
		return
	case err != nil:
		w.fatal("job %d failed: %v", j.ID, err)
	case len(j.results) != len(j.Partitions):
		w.fatal("job %d ended with %d of %d results", j.ID, len(j.results), len(j.Partitions))
	}
	w.succeeded++
	whole := &j.before
	for i, p := range j.Partitions {
		got := j.results[i]
		whole.absorb(got)
		if len(got.runs) > 0 {
			continue
		}
		if want, _ := w.compute(nil, j.Result.Node, p); got.hash != want.hash {
			w.fatal("job %d has a wrong partition %d", j.ID, p)
		}
	}
	for key, run := range whole.runs {
		if run == mixedRuns {
			w.fatal("job %d mixes two runs of map task %v", j.ID, key)
		}
	}
}

func (w *world) checkNothingIsLeft() {
	s := w.s
	if s.idleBytes > s.cfg.MaxIdleShuffleBytes {
		w.fatal("%d idle bytes", s.idleBytes)
	}
	for id, state := range w.stages {
		if state != "dropped" {
			w.fatal("stage %d is still %s", id, state)
		}
	}
	for _, id := range w.shuffles {
		s.ShuffleReleased(id)
	}
	for _, d := range w.datasets {
		s.Unpersisted(d.ID)
	}
	w.decide()
	if len(w.unended)+len(s.actions)+len(s.jobs)+len(s.pools)+s.running.len+s.timed.len+s.failing.len+len(s.bidding)+len(s.attempts)+len(s.shuffles)+len(s.caches)+
		len(s.released)+len(s.lingering)+len(s.active)+s.idle.Len() > 0 || s.idleBytes != 0 || len(s.free) != w.staying() {
		w.fatal("state is left: %+v", s)
	}
	for id, e := range w.executors {
		if u := s.Usage(id); u != (Usage{}) || len(e.outputs) > 0 {
			w.fatal("executor %s still has %+v and %d map outputs", id, u, len(e.outputs))
		}
	}
}
