//go:build simulation

package simulation

import (
	"container/heap"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hibana-go/hibana/internal/engine/executor/control"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/engine/scheduler"
	"github.com/hibana-go/hibana/internal/task"
)

// sampledExecutors is how many executors have their fetches replayed.
const sampledExecutors = 10

// A run is some reduce tasks that share a fetch. For each it has how many partitions the scheduler said lay ahead.
type run []int

// schedule runs both stages through the scheduler. It returns the map outputs, and the runs of the sampled executors.
// Executors differ in speed by about a tenth, and tasks by about a third.
func schedule(t *testing.T) (outputs []task.MapOutput, sample []*run) {
	s, random := scheduler.New(scheduler.NewConfig(defaults)), rand.New(rand.NewPCG(1, 2))
	slowness, sampled := map[task.ExecutorID]float64{}, map[task.ExecutorID]bool{}
	for i := range executors {
		id := executorID(i)
		s.ExecutorAdded(id, "host"+string(id), coresEach)
		slowness[id], sampled[id] = math.Exp(random.NormFloat64()/10), i%(executors/sampledExecutors) == 0
	}
	source := &plan.Node{ID: 1, Layout: plan.Layout{Partitions: *partitions}}
	reduced := &plan.Node{ID: 2, Layout: plan.Layout{Partitions: *partitions, Inputs: []plan.Input{{Parent: source, Shuffle: &plan.Shuffle{ID: shuffleID}}}}}
	all := make([]int, *partitions)
	for i := range all {
		all[i] = i
	}
	s.Submit(scheduler.Job{ID: 1, Result: plan.Stage{Node: reduced}, Partitions: all})

	type place struct {
		executor  task.ExecutorID
		partition int
	}
	parked := map[place]*run{}
	var running runningTasks
	for now := time.Unix(1, 0); ; {
		for _, d := range s.Decide(now) {
			switch d := d.(type) {
			case scheduler.Launch:
				seconds := float64(partitionBytes()) / taskSpeed * slowness[d.Executor] * math.Exp(random.NormFloat64()/3)
				heap.Push(&running, runningTask{d.ID, now.Add(time.Duration(seconds * float64(time.Second)))})
				if d.Stage.Node != reduced || !sampled[d.Executor] {
					continue
				}
				outputs, _ = s.MapOutputs(shuffleID)
				r := parked[place{d.Executor, d.Partition}]
				if r == nil {
					r = new(run)
					sample = append(sample, r)
				}
				if *r = append(*r, d.Ahead); d.Ahead > 0 {
					parked[place{d.Executor, d.Partition + 1}] = r
				}
			case scheduler.JobEnded:
				if d.Err != nil {
					t.Fatal(d.Err)
				}
				return outputs, sample
			}
		}
		next := heap.Pop(&running).(runningTask)
		now = next.end
		s.TaskSucceeded(now, next.id, scheduler.Success{
			Output: task.MapOutput{Bytes: partitionBytes(), Digest: random.Uint64()}, Sizes: task.BlockSizes{Rest: partitionBytes()},
		})
	}
}

type runningTask struct {
	id  task.ID
	end time.Time
}

// runningTasks is a heap with the task that ends first on top.
type runningTasks []runningTask

func (r runningTasks) Len() int           { return len(r) }
func (r runningTasks) Less(i, j int) bool { return r[i].end.Before(r[j].end) }
func (r runningTasks) Swap(i, j int)      { r[i], r[j] = r[j], r[i] }
func (r *runningTasks) Push(t any)        { *r = append(*r, t.(runningTask)) }
func (r *runningTasks) Pop() any {
	last := (*r)[len(*r)-1]
	*r = (*r)[:len(*r)-1]
	return last
}

// announce tells every executor where the output is, over links of which all but one are stuck.
// That is the worst case for the driver's memory. It then reports all the memory that the process has taken so far.
func announce(t *testing.T, outputs []task.MapOutput) {
	synctest.Test(t, func(t *testing.T) {
		var sent atomic.Int64
		for i := range executors {
			conn := stuckConn{closed: t.Context().Done()}
			if i == 0 {
				conn.taken = &sent
			}
			link := control.NewLink[control.Report, control.Order](conn, defaults)
			defer link.Close()
			control.SendOutputs(link, shuffleID, outputs, true)
		}
		synctest.Wait()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		report("driver memory", memory.Sys)
		report("table bytes", sent.Load())
	})
}

// stuckConn takes nothing until it is closed, unless it has a count of what it has taken.
type stuckConn struct {
	io.ReadCloser
	closed <-chan struct{}
	taken  *atomic.Int64
}

func (c stuckConn) Write(p []byte) (int, error) {
	if c.taken == nil {
		<-c.closed
		return 0, io.ErrClosedPipe
	}
	c.taken.Add(int64(len(p)))
	return len(p), nil
}

func (stuckConn) Close() error { return nil }
