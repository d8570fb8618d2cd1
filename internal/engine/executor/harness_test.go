package executor

import (
	"context"
	"reflect"
	"slices"
	"testing"

	"github.com/hibana-go/hibana/internal/data/block"
	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/task"
)

const sinkID task.RDDID = 99

// fixture is an executor, and all that lies outside it. Records are bytes, so a partition reads as a string.
type fixture struct {
	Remote
	Inputs
	t        *testing.T
	executor *Executor
	results  chan Result
	lastTask task.ID
	evicted  []block.Status
	// elsewhere is the block that another executor holds, and outputs are those of every shuffle.
	elsewhere frame.Stream
	outputs   []task.MapOutput
}

func newFixture(t *testing.T) *fixture {
	const limit = 64 << 20
	f := &fixture{t: t, results: make(chan Result, 2)}
	f.executor = New(Config{
		ID: "e1", Memory: limit, Limits: memory.LimitsFor(limit, 1), Dirs: []string{t.TempDir()}, Remote: f,
		Done: func(r Result) { f.results <- r }, Evicted: func(b block.Status) { f.evicted = append(f.evicted, b) },
	})
	t.Cleanup(func() { f.executor.Stop(context.Background()) })
	return f
}

func (f *fixture) Block(context.Context, task.BlockID) (frame.Stream, bool) {
	return f.elsewhere, f.elsewhere != nil
}

func (f *fixture) Directory(id task.ShuffleID) *shuffle.Directory {
	if f.outputs == nil {
		return nil
	}
	return shuffle.NewDirectory(id, f.outputs)
}

func (f *fixture) Shuffle(_ context.Context, d *shuffle.Directory, r shuffle.Range, _ shuffle.Position) frame.Stream {
	return f.executor.Shuffles.Frames(d, r)
}

func (f *fixture) launch(stage plan.Stage) task.ID {
	f.lastTask++
	stage.SinkID = sinkID
	f.executor.Launch(Task{ID: f.lastTask, Stage: &stage, Inputs: f})
	return f.lastTask
}

// run passes the first partition of a node to a sink.
func (f *fixture) run(n *plan.Node, s sink) Result {
	f.launch(plan.Stage{Node: n, Sink: s})
	return <-f.results
}

func (f *fixture) wantRecords(n *plan.Node, want string) Result {
	f.t.Helper()
	r := f.run(n, collect)
	if r.Err != nil || string(r.Value) != want {
		f.t.Fatalf("got %q, %v; want %q", r.Value, r.Err, want)
	}
	return r
}

func (f *fixture) hasBlock(n *plan.Node) bool {
	_, _, ok := f.executor.Blocks.Open(task.BlockID{RDD: n.ID})
	return ok
}

type sink func(*Call) []byte

func (s sink) Drain(c *Call) []byte { return s(c) }

func collect(c *Call) (records []byte) {
	c.ReadValues(0, func(batch codec.Values) bool {
		records = append(records, codec.Slice[byte](batch)...)
		return true
	})
	return records
}

func takeOne(c *Call) []byte {
	c.ReadValues(0, func(codec.Values) bool { return false })
	return nil
}

// textOp calls itself, and yields the bytes of the text that this returns.
type textOp func(*Call) string

func (o textOp) Compute(c *Call, yield func(codec.Values) bool) bool {
	return !slices.ContainsFunc([]byte(o(c)), func(b byte) bool { return !yield(codec.ValuesOf([]byte{b})) })
}

type byteRecords struct{}

func (byteRecords) Reflect() reflect.Type { return reflect.TypeFor[byte]() }

func nodeOf(op textOp) *plan.Node {
	return &plan.Node{ID: 1, Records: byteRecords{}, Layout: plan.Layout{Partitions: 1, Op: op}}
}

func persisted(n *plan.Node) *plan.Node {
	n.Storage.Level = block.MemoryOnly
	return n
}
