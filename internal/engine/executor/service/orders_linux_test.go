package service

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/data/closure"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/executor/control"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/rpc"
	"github.com/hibana-go/hibana/internal/task"
)

// fixture is a service in this process, and the driver's end of its link.
type fixture struct {
	t       *testing.T
	service *service
	link    *control.DriverLink
	ended   chan control.Ended
}

func newFixture(t *testing.T) *fixture {
	const limit = 64 << 20
	app := control.Application{Memory: limit, Limits: memory.LimitsFor(limit, 1)}
	s := newService(t.Context(), silentDriver(t), cluster.Launch{ID: "e1", Cores: 1}, conf.Values{}, app, "", []string{t.TempDir()})
	near, far := net.Pipe()
	s.link = control.NewLink[control.Order, control.Report](far, conf.Values{})
	f := &fixture{t, s, control.NewLink[control.Report, control.Order](near, conf.Values{}), make(chan control.Ended, 8)}
	go s.link.Receive(s.carryOut)                      //nolint:errcheck // it ends with the test
	go f.link.Receive(func(reports []control.Report) { //nolint:errcheck // so does this
		for _, report := range reports {
			f.ended <- report.(control.Ended)
		}
	})
	t.Cleanup(func() {
		f.link.Close()
		s.executor.Stop(context.Background())
	})
	return f
}

// silentDriver has no answer to any question.
func silentDriver(t *testing.T) control.Driver {
	key := rpc.NewKey()
	server, client := clustertest.Must(rpc.Listen(key, "", 0, nil)), clustertest.Must(rpc.NewClient(key))
	server.Serve(http.NotFoundHandler())
	t.Cleanup(func() {
		client.Close()
		server.Close()
	})
	return control.Driver{Client: client, Address: server.Address(), Patience: clustertest.Patience}
}

// run sends orders, of which one is a launch, and returns how that task ended.
func (f *fixture) run(orders ...control.Order) (executor.Result, error) {
	for _, order := range orders {
		f.link.Send(order)
	}
	ended := <-f.ended
	return ended.Result, closure.UnmarshalError(ended.Failure)
}

func marshal[T any](t *testing.T, v T) []byte {
	t.Helper()
	data, err := closure.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func (f *fixture) addStage(id task.StageID, s sink) control.AddStage {
	stage := &plan.Stage{Node: &plan.Node{ID: 5, Layout: plan.Layout{Op: splitSource{}}}, Sink: s, Shuffle: 7, Partitioner: &shuffle.Partitioner{N: 1}}
	return control.AddStage{Stage: id, Plan: marshal(f.t, stage)}
}

type sink func(*executor.Call) []byte

func (s sink) Drain(c *executor.Call) []byte { return s(c) }

// splitSource has one record: its split, as text.
type splitSource struct{}

func (splitSource) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(string) bool)
	return yield(fmt.Sprint(c.Split()))
}

func describeTask(c *executor.Call) (text []byte) {
	executor.Read(c, 0, func(split string) bool {
		text = fmt.Append(nil, split, " ", c.Partition, " ", c.AttemptNumber())
		return true
	})
	return text
}

func TestATaskGetsItsStageAndSplitEvenIfTheStageIsDroppedNext(t *testing.T) {
	f := newFixture(t)
	splits := []control.Split{
		{Partition: task.BlockID{RDD: 5, Partition: 3}, Packed: marshal[any](t, "mine")}, {Partition: task.BlockID{RDD: 6, Partition: 3}, Plain: "another RDD's"},
	}
	f.service.carryOut([]control.Order{
		f.addStage(1, describeTask), control.Launch{Stage: 1, ID: 9, Partition: 3, Attempt: 2, Splits: splits}, control.DropStage{Stage: 1},
	})
	if r, err := f.run(); err != nil || r.Task != 9 || string(r.Value) != "mine 3 2" || len(f.service.stages) > 0 {
		t.Errorf("got %+v, %v, and the stages %v are left", r, err, f.service.stages)
	}
}

func TestAKillFindsTheTaskThatWasLaunchedJustBefore(t *testing.T) {
	f := newFixture(t)
	untilKilled := f.addStage(1, func(c *executor.Call) []byte {
		<-c.Context().Done()
		c.Check()
		return nil
	})
	if r, err := f.run(untilKilled, control.Launch{Stage: 1, ID: 1}, control.Kill{ID: 1}); r.Task != 1 || !errors.Is(err, context.Canceled) {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestWhatCannotBeUnmarshalledFailsOnlyItsTasks(t *testing.T) {
	f := newFixture(t)
	good := f.addStage(1, describeTask)
	f.link.Send(good)
	f.link.Send(control.AddStage{Stage: 2, Plan: good.Plan[:len(good.Plan)/2]})
	for _, launch := range []control.Launch{{Stage: 2, ID: 1}, {Stage: 2, ID: 2}, {Stage: 1, ID: 3, Splits: []control.Split{{Packed: []byte{0xff}}}}} {
		r, err := f.run(launch)
		if _, panicked := errors.AsType[*task.PanicError](err); r.Task != launch.ID || err == nil || panicked {
			t.Errorf("got %+v, %v", r, err)
		}
	}
	if _, err := f.run(control.Launch{Stage: 1, ID: 4}); err != nil {
		t.Error(err)
	}
}

// fetchOp yields the bytes of each frame of its shuffled input.
type fetchOp struct{}

func (fetchOp) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(string) bool)
	for fetched, err := range c.Fetch(0) {
		c.Must(err)
		yield(string(fetched.Records()))
	}
	return true
}

func TestATaskReadsTheOutputsThatWereSetBeforeItsLaunch(t *testing.T) {
	f := newFixture(t)
	f.link.Send(f.addStage(1, func(c *executor.Call) []byte {
		c.WriteShuffle(func(w *shuffle.Writer) { w.Add(0, "key", fmt.Append(nil, "from task ", c.ID)) })
		return nil
	}))
	outputOf := func(id task.ID) control.SetOutputs {
		r, err := f.run(control.Launch{Stage: 1, ID: id})
		if err != nil {
			t.Fatal(err)
		}
		return control.SetOutputs{Shuffle: 7, Complete: true, Outputs: []task.MapOutput{r.Output}}
	}
	first, second := outputOf(1), outputOf(2)
	reader := &plan.Node{Layout: plan.Layout{Op: fetchOp{}, Inputs: []plan.Input{{Shuffle: &plan.Shuffle{ID: 7}}}}}
	f.link.Send(control.AddStage{Stage: 2, Plan: marshal(t, &plan.Stage{Node: reader, Sink: sink(func(c *executor.Call) (all []byte) {
		executor.Read(c, 0, func(text string) bool {
			all = append(all, text...)
			return true
		})
		return all
	})})})

	read := control.Launch{Stage: 2, ID: 3, Shuffles: []task.ShuffleID{7}}
	for i, c := range []struct {
		orders []control.Order
		want   string // or else a failed fetch
	}{
		{[]control.Order{read}, ""},
		{[]control.Order{first, read, second}, "from task 1"},
		{[]control.Order{control.SetOutputs{Shuffle: 7, More: true, Outputs: first.Outputs}, control.SetOutputs{Shuffle: 7, Complete: true}, read}, "from task 1"},
		{[]control.Order{second, control.RemoveOutput{Shuffle: 7, Attempt: 1}, read}, "from task 2"},
		{[]control.Order{first, read}, ""},
		{[]control.Order{control.RemoveShuffle{Shuffle: 7}, second, read}, ""},
	} {
		r, err := f.run(c.orders...)
		if _, failed := errors.AsType[*task.FetchError](err); failed != (c.want == "") || !strings.HasSuffix(string(r.Value), c.want) {
			t.Errorf("step %d: got %q, %v", i, r.Value, err)
		}
	}
}
