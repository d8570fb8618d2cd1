package status

import (
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/event/eventtest"
	"github.com/hibana-go/hibana/internal/task"
)

func start() (*Store, *eventtest.Script) {
	store := New(LimitsFrom(conf.Values{}), nil)
	return store, eventtest.Start(store)
}

func check[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}

func source(id task.StageID, partitions int) event.Stage {
	return eventtest.Chain(id, 0, partitions, event.RDD{ID: task.RDDID(id), Operation: "Range"})
}

func TestJobsCountRunAndSkippedWork(t *testing.T) {
	store, script := start()
	script.WordCount()
	jobs := store.Jobs()
	second, first := jobs[0], jobs[1]
	check(t, "first job", []any{first.Name(), first.State, first.Duration, first.NumTasks}, []any{"Collect at main.go:99", Succeeded, 1100 * time.Millisecond, 6})
	check(t, "its tasks", first.Tasks, Counts{Succeeded: 6, Failed: 1})
	check(t, "its input", first.Metrics.Input, task.Volume{Bytes: 8192, Records: 40})
	check(t, "second job's stages", second.Stages, []JobStage{{1, Skipped}, {3, Running}})
	check(t, "its tasks", second.Tasks, Counts{Running: 1, Succeeded: 1, Skipped: 4})
	check(t, "the skipped stage itself", store.Attempts(1)[0].State, Succeeded)
	check(t, "names", []string{store.Attempts(1)[0].Name(), store.Attempts(2)[0].Name()}, []string{"MapToPair at main.go:30", "Collect at main.go:99"})

	script.Emit(&event.ApplicationEnd{})
	app := store.Application()
	check(t, "jobs at the end", app.Jobs, Counts{Succeeded: 1, Killed: 1})
	check(t, "stages at the end", app.Stages, Counts{Succeeded: 2, Killed: 1})
	check(t, "tasks at the end", app.Tasks, Counts{Succeeded: 7, Failed: 1, Killed: 1})
}

func TestCancellingOneJobLeavesASharedStageRunning(t *testing.T) {
	store, script := start()
	shared := eventtest.Chain(1, 1, 2, event.RDD{ID: 1})
	first := script.StartJob("Count", shared)
	script.Submit(shared)
	early := script.Launch(1, 0)
	second := script.StartJob("Count", shared)
	script.Emit(&event.JobEnd{Job: first, Outcome: event.Killed})
	check(t, "the stage", store.Attempts(1)[0].State, Running)

	script.Emit(&event.TaskEnd{Task: early, Outcome: event.Succeeded})
	script.Task(1, 1, task.Metrics{})
	script.Emit(&event.StageEnd{Stage: 1, Outcome: event.Succeeded})
	script.EndJob()
	j, _ := store.Job(second)
	check(t, "second job's tasks", j.Tasks, Counts{Succeeded: 1, Skipped: 1})
	j, _ = store.Job(first)
	check(t, "first job's tasks", j.Tasks, Counts{Succeeded: 1})
}

func TestLosingAnExecutorLosesItsTasksAndBlocks(t *testing.T) {
	store, script := start()
	script.WordCount()
	script.Emit(&event.BlockStored{RDD: 2, Partition: 0, Executor: "1", DiskBytes: 400}) // moved to disk
	script.Emit(&event.BlockStored{RDD: 2, Partition: 1, Executor: "1", MemoryBytes: 1000})
	check(t, "usage", store.CachedRDDs()[0].Usage, Usage{5, 4000, 400})

	script.Emit(&event.ExecutorRemoved{Executor: "2", Reason: "signal: killed"})
	rdd, blocks := store.Blocks(2)
	check(t, "cached RDD", []any{rdd.Name, rdd.Level, rdd.Cached, len(blocks)}, []any{"words", event.MemoryOnly, 3, 3})
	check(t, "failure", store.Failures()[1].Message, "executor 2 was lost: signal: killed")
	check(t, "running tasks", store.Application().Tasks.Running, 0)

	script.Emit(&event.RDDUnpersisted{RDD: 2})
	check(t, "cached RDDs", len(store.CachedRDDs()), 0)
	for _, e := range store.Executors() {
		check(t, "usage of "+string(e.ID), e.Usage, Usage{})
	}
}

func TestLargeStagesKeepAnEvenSampleAndTheSlowestTask(t *testing.T) {
	store := New(Limits{10, 10, 2000}, nil)
	script := eventtest.Start(store)
	script.Job(source(1, 50), eventtest.Taking(time.Millisecond))
	script.Job(source(2, 20_000), func(p int) task.Metrics { return task.Metrics{RunTime: time.Duration(p)} })

	small, _ := store.Detail(1, 0)
	check(t, "small stage", []any{len(small.TaskList), small.Sampled}, []any{50, false})
	large, _ := store.Detail(2, 0)
	check(t, "large stage", []any{large.Tasks.Succeeded, large.Sampled}, []any{20_000, true})
	q := large.Quantiles(func(t *Task) int64 { return int64(t.Metrics.RunTime) }, 0.5, 1)
	if n := len(large.TaskList); n < 900 || n > 2000 || q[0] < 9800 || q[0] > 10200 || q[1] != 19_999 {
		t.Errorf("kept %d tasks with median %d and maximum %d", n, q[0], q[1])
	}
}

func TestMemoryStaysLevel(t *testing.T) {
	store := New(Limits{20, 20, 500}, nil)
	script := eventtest.Start(store)
	next := task.StageID(0)
	heapAfter := func(jobs int) int64 {
		for range jobs {
			next += 2
			stage, executor := source(next, 10), task.ExecutorID(strings.Repeat("x", int(next%7))+script.Now.String())
			script.Emit(&event.ExecutorAdded{Executor: executor})
			script.StartJob("Count", stage, source(next+1, 1))
			script.Submit(stage)
			for p := range 10 {
				script.Task(next, p, task.Metrics{RunTime: time.Second})
			}
			script.Emit(&event.BlockStored{RDD: task.RDDID(next), Executor: executor})
			script.Emit(&event.TaskEnd{Task: script.Launch(next, 0), Outcome: event.Failed, Failure: &event.Failure{Message: "no"}})
			script.EndJob()
			script.Emit(&event.ExecutorRemoved{Executor: executor})
		}
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heapAfter(1500)
	if grown := heapAfter(10_000) - before; grown > 200<<10 {
		t.Errorf("10,000 more jobs took %d more bytes", grown)
	}
	check(t, "kept", []int{len(store.Jobs()), len(store.Stages()), len(store.Failures()), len(store.Executors())}, []int{20, 20, maxTaskFailures, maxDeadExecutors + 2})
	check(t, "counted", store.Application().Jobs.Succeeded, 11_500)
}

func TestLongTextIsCut(t *testing.T) {
	store, script := start()
	long := strings.Repeat("x", 1<<20)
	script.Emit(&event.JobStart{Job: 1, Description: long}, &event.JobEnd{Job: 1, Outcome: event.Failed, Failure: &event.Failure{Message: long, Stack: long}})
	j, _ := store.Job(1)
	if n := len(j.Description) + len(j.Failure.Message) + len(j.Failure.Stack); n > 20_000 {
		t.Errorf("kept %d bytes", n)
	}
}

// A damaged log may have events in any order, and lack any.
func TestAnyOrderOfEventsLeavesTheStoreSound(t *testing.T) {
	var recorded eventtest.Recorder
	script := eventtest.Start(&recorded)
	script.WordCount()
	script.Emit(&event.ExecutorRemoved{Executor: "1"}, &event.RDDUnpersisted{RDD: 2}, &event.BlockDropped{RDD: 2, Executor: "1"},
		&event.StageSubmitted{Job: 2, Stage: event.Stage{ID: 1}, Attempt: 1}, &event.StageEnd{Stage: 1, Attempt: 1},
		&event.StageSubmitted{Stage: event.Stage{ID: 9, RDDs: []event.RDD{{ID: 1, Parents: []task.RDDID{1, 7}}}}})
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(1, 4).Draw(t, "limit")
		store := New(Limits{limit, limit, limit}, nil)
		for i := range recorded.Events {
			for _, j := range append(rapid.SliceOfN(rapid.IntRange(0, len(recorded.Events)-1), 0, 2).Draw(t, "strays"), i) {
				if rapid.IntRange(0, 9).Draw(t, "kept") > 0 {
					store.Handle(recorded.Times[j], recorded.Events[j])
				}
			}
		}
		store.Handle(script.Now, &event.ApplicationEnd{})
		held := 0
		for _, st := range store.stages {
			for _, a := range st.attempts {
				held += len(a.sample.tasks)
				d, _ := store.Detail(a.ID, a.Attempt)
				d.Diagnose()
			}
		}
		if held != store.sampled || held > limit {
			t.Fatalf("holds %d tasks and counts %d; the limit is %d", held, store.sampled, limit)
		}
		if slices.ContainsFunc(store.Jobs(), func(j Job) bool { return j.Tasks.Running != 0 || j.StageCounts.Running != 0 }) || store.Application().Tasks.Running != 0 {
			t.Fatalf("still running: %+v", store.Jobs())
		}
	})
}

func BenchmarkTask(b *testing.B) {
	_, script := start()
	for id := task.StageID(1); b.Loop(); id++ {
		script.Job(source(id, 20_000), eventtest.Taking(time.Millisecond))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/20_000, "ns/task")
}
