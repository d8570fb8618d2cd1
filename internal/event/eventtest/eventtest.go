// Package eventtest plays made-up applications to a listener, on a clock of its own.
package eventtest

import (
	"time"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/task"
)

// Script emits events, and numbers jobs and tasks as a driver would.
type Script struct {
	listener event.Listener
	Now      time.Time
	job      task.JobID
	task     task.ID
}

// Start begins the application "app-1" with executors "1" and "2", which have two cores each.
func Start(l event.Listener) *Script {
	s := &Script{listener: l, Now: time.Date(2026, 3, 1, 9, 30, 0, 0, time.UTC)}
	s.Emit(&event.ApplicationStart{ID: "app-1", Name: "words", User: "ada", Master: "local-cluster[2,2,512]", Settings: map[string]string{"spark.executor.memory": "512m"}})
	for _, id := range []task.ExecutorID{"1", "2"} {
		s.Emit(&event.ExecutorAdded{Executor: id, Host: "node" + string(id), Address: "node" + string(id) + ":7000", Cores: 2, Memory: 300 << 20})
	}
	return s
}

// Emit sends events at the script's time.
func (s *Script) Emit(events ...event.Event) {
	for _, e := range events {
		s.listener.Handle(s.Now, e)
	}
}

// Wait moves the clock on.
func (s *Script) Wait(d time.Duration) { s.Now = s.Now.Add(d) }

// Chain describes a stage whose RDDs, given from first to last, each read the one before.
func Chain(id task.StageID, writes task.ShuffleID, partitions int, rdds ...event.RDD) event.Stage {
	stage := event.Stage{ID: id, Writes: writes}
	for i, r := range rdds {
		r.Partitions, r.Site = partitions, event.Site{File: "/src/main.go", Line: 10 * int(r.ID)}
		if i > 0 {
			r.Parents = []task.RDDID{rdds[i-1].ID}
		}
		stage.RDDs = append([]event.RDD{r}, stage.RDDs...)
	}
	return stage
}

// StartJob starts a job that plans the stages.
func (s *Script) StartJob(action string, stages ...event.Stage) task.JobID {
	s.job++
	s.Emit(&event.JobStart{Job: s.job, Action: action, Site: event.Site{File: "/src/main.go", Line: 99}})
	for _, stage := range stages {
		s.Emit(&event.StagePlanned{Job: s.job, Stage: stage})
	}
	return s.job
}

// EndJob ends the latest job well.
func (s *Script) EndJob() { s.Emit(&event.JobEnd{Job: s.job, Outcome: event.Succeeded}) }

// Submit starts the first attempt at a stage, for the latest job.
func (s *Script) Submit(stage event.Stage) {
	s.Emit(&event.StageSubmitted{Job: s.job, Stage: stage, Tasks: stage.RDDs[0].Partitions})
}

// Launch starts a task of a stage's first attempt: on executor "1" for an even partition, else on "2".
func (s *Script) Launch(stage task.StageID, partition int) task.ID {
	s.task++
	s.Emit(&event.TaskStart{Task: s.task, Stage: stage, Partition: partition, Executor: []task.ExecutorID{"1", "2"}[partition%2]})
	return s.task
}

// Task runs a task from start to success.
func (s *Script) Task(stage task.StageID, partition int, m task.Metrics) {
	id := s.Launch(stage, partition)
	s.Wait(m.RunTime)
	s.Emit(&event.TaskEnd{Task: id, Outcome: event.Succeeded, Metrics: m})
}

// Stage runs a stage of the latest job, one task after another.
func (s *Script) Stage(stage event.Stage, metrics func(partition int) task.Metrics) {
	s.Submit(stage)
	for partition := range stage.RDDs[0].Partitions {
		s.Task(stage.ID, partition, metrics(partition))
	}
	s.Emit(&event.StageEnd{Stage: stage.ID, Outcome: event.Succeeded})
}

// Job runs a whole job of one stage.
func (s *Script) Job(stage event.Stage, metrics func(partition int) task.Metrics) {
	s.StartJob("Count", stage)
	s.Stage(stage, metrics)
	s.EndJob()
}

// Taking gives every task the same run time.
func Taking(d time.Duration) func(int) task.Metrics {
	return func(int) task.Metrics { return task.Metrics{RunTime: d} }
}

// Recorder is a listener that keeps what it hears.
type Recorder struct {
	Times  []time.Time
	Events []event.Event
}

// Handle implements [event.Listener].
func (r *Recorder) Handle(at time.Time, e event.Event) {
	r.Times, r.Events = append(r.Times, at), append(r.Events, e)
}

// WordCount plays two jobs. The first reads four partitions, caches them, and shuffles them into two,
// of which one fails once. The second skips the shuffle, and is left with a task running.
func (s *Script) WordCount() {
	mapping := Chain(1, 1, 4, event.RDD{ID: 1, Operation: "TextFile", Name: "/data/book.txt"},
		event.RDD{ID: 2, Operation: "FlatMap", Name: "words", Level: event.MemoryOnly}, event.RDD{ID: 3, Operation: "MapToPair"})
	reducing := Chain(2, 0, 2, event.RDD{ID: 4, Operation: "ReduceByKey", Reads: []task.ShuffleID{1}})
	s.StartJob("Collect", mapping, reducing)
	s.Stage(mapping, func(p int) task.Metrics {
		s.Emit(&event.BlockStored{RDD: 2, Partition: p, Executor: []task.ExecutorID{"1", "2"}[p%2], MemoryBytes: 1000})
		return task.Metrics{RunTime: time.Duration(p+1) * 100 * time.Millisecond, Input: task.Volume{Bytes: 2048, Records: 10}, ShuffleWrite: task.Volume{Bytes: 100, Records: 5}}
	})
	s.Submit(reducing)
	s.Emit(&event.TaskEnd{Task: s.Launch(2, 0), Outcome: event.Failed, Failure: &event.Failure{Message: "panic: boom", Stack: "main.add()\n\t/src/main.go:41"}})
	for p := range 2 {
		s.Task(2, p, task.Metrics{RunTime: 50 * time.Millisecond, ShuffleRead: task.Volume{Bytes: 200, Records: 10}})
	}
	s.Emit(&event.StageEnd{Stage: 2, Outcome: event.Succeeded, Accumulators: []event.Accumulator{{ID: 1, Name: "blank lines", Value: "7"}}})
	s.EndJob()

	reducing.ID = 3
	s.Emit(&event.StageSkipped{Job: s.StartJob("Count", reducing), Stage: mapping})
	s.Submit(reducing)
	s.Task(3, 0, task.Metrics{RunTime: 50 * time.Millisecond})
	s.Launch(3, 1)
}
