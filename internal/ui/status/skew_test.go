package status

import (
	"strings"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/event/eventtest"
	"github.com/hibana-go/hibana/internal/task"
)

func TestSkewIsNamedFromThePartitionsSizes(t *testing.T) {
	const hot = "Skewed partition: Partition 0 has 8.0 MiB of input against a median of 1.0 KiB, and its task "
	skewed, even := event.PartitionSizes{Median: 1 << 10, Largest: 8 << 20}, event.PartitionSizes{Median: 7 << 20, Largest: 8 << 20}
	grouping, joining := []task.ShuffleID{1}, []task.ShuffleID{1, 2}
	for _, c := range []struct {
		name            string
		sizes           event.PartitionSizes
		reads           []task.ShuffleID
		others          int // tasks that succeed meanwhile
		isShared, fails bool
		want            string
	}{
		{name: "running", sizes: skewed, reads: grouping, others: 7, want: hot + "has run for 1.7 s. A few keys"},
		{name: "before any other has ended", sizes: skewed, reads: grouping, want: hot + "has run for 1.0 s."},
		{name: "running with no more data", sizes: even, reads: grouping, others: 7, want: "Straggler:"},
		{name: "failed", sizes: skewed, reads: grouping, others: 7, fails: true, want: hot + "failed."},
		{name: "failed with no more data", sizes: even, reads: grouping, others: 7, fails: true, want: "Spill:"},
		{name: "a join", sizes: skewed, reads: joining, others: 7, want: "on its left side"},
		{name: "a join that was shared", sizes: skewed, reads: joining, others: 7, isShared: true, want: "has already shared"},
	} {
		t.Run(c.name, func(t *testing.T) {
			store, script := start()
			stage := eventtest.Chain(2, 0, 8, event.RDD{ID: 1, Reads: c.reads})
			job := script.StartJob("Count", stage)
			if c.isShared {
				script.Emit(&event.StagePlanned{Job: job, Stage: event.Stage{ID: 3, Helps: 2}})
			}
			script.Emit(&event.StageSubmitted{Job: job, Stage: stage, Tasks: 8, Sizes: c.sizes})
			largest := script.Launch(2, 0)
			script.Wait(time.Second)
			script.Emit(&event.RDDUnpersisted{}) // the store's clock follows events
			for p := range c.others {
				script.Task(2, p+1, task.Metrics{RunTime: 100 * time.Millisecond, SpilledBytes: 1 << 20})
			}
			if c.fails {
				script.Emit(&event.TaskEnd{Task: largest, Outcome: event.Failed}, &event.StageEnd{Stage: 2, Outcome: event.Failed})
			}
			d, _ := store.Detail(2, 0)
			got := ""
			for _, f := range d.Diagnose() {
				got += string(f.Cause) + ": " + f.Problem + " " + f.Advice + "\n"
			}
			if !strings.Contains(got, c.want) || (c.fails || c.sizes == skewed) && strings.Contains(got, "rdd.Partitions") {
				t.Errorf("got %q, want %q and no advice to add partitions", got, c.want)
			}
		})
	}
}
