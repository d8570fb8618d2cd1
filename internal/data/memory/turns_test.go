package memory

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

const testRoom = 32 << 20

// A testTask runs one step after another on a goroutine of its own.
type testTask struct {
	*Budget
	kill context.CancelFunc
	busy chan struct{}
}

func beginTask(t *testing.T, b *Budget, cores int) *testTask {
	ctx, kill := context.WithCancel(t.Context())
	task := &testTask{Budget: b.ForTask(ctx, LimitsFor(2*testRoom, cores)), kill: kill, busy: make(chan struct{}, 1)}
	task.start(task.Begin)
	return task
}

func (t *testTask) start(step func()) {
	t.busy <- struct{}{}
	go func() {
		step()
		<-t.busy
	}()
	synctest.Wait()
}

func (t *testTask) waits() bool {
	synctest.Wait()
	return len(t.busy) > 0
}

// twoTasks returns a task that has claimed most of the room for a record, and one that waits to do the same.
func twoTasks(t *testing.T, b *Budget) (first, second *testTask) {
	first, second = beginTask(t, b, 2), beginTask(t, b, 2)
	first.start(func() { first.Handle(4 << 20) })
	second.start(func() { second.Handle(4 << 20) })
	if first.waits() || !second.waits() {
		t.Fatalf("the first task waits: %v, the second: %v", first.waits(), second.waits())
	}
	return first, second
}

func TestWhatEndsTheWaitForATurn(t *testing.T) {
	for name, event := range map[string]func(first, second *testTask){
		"the other task ends": func(first, _ *testTask) { first.End() },
		"the task is killed":  func(_, second *testTask) { second.kill() },
		"nothing moves":       func(_, _ *testTask) { time.Sleep(patience) },
		"the large records are past": func(first, _ *testTask) {
			for range 1000 {
				first.Handle(30 << 10)
			}
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			b := NewBudget(testRoom)
			first, second := twoTasks(t, b)
			for range 10 {
				time.Sleep(patience / 2)
				first.Handle(3 << 20)
			}
			if time.Sleep(patience / 2); !second.waits() {
				t.Fatal("a task went ahead while the other was at work")
			}
			time.Sleep(patience / 2)
			if event(first, second); second.waits() {
				t.Errorf("the task still waits after %s", name)
			}
			first.End()
			second.End()
			if !b.turns.room.TryAcquire(testRoom) || b.Used() != 0 {
				t.Errorf("after %s, some of the room was not given back", name)
			}
		})
	}
}

func TestNoTaskBeginsWhileOneWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(testRoom)
		first, second := twoTasks(t, b)
		third := beginTask(t, b, 2)
		if !third.waits() {
			t.Error("a third task began")
		}
		if first.End(); second.waits() || third.waits() {
			t.Error("a task still waits")
		}
	})
}

func TestATaskAloneOrInAHurryNeverWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(testRoom)
		first, second := beginTask(t, b, 2), beginTask(t, b, 2)
		first.start(func() { first.Handle(10 * testRoom) })
		second.start(func() {
			defer second.Hurry()()
			second.Handle(testRoom)
		})
		if first.waits() || second.waits() {
			t.Errorf("the first task waits: %v, the second: %v", first.waits(), second.waits())
		}
		if second.start(func() { second.Handle(testRoom) }); !second.waits() {
			t.Error("a task that is no longer in a hurry went ahead")
		}
		first.End()
	})
}

func TestBuffersOfMoreTasksThanSharesStayWithinTheLimit(t *testing.T) {
	const shares = 8
	for _, cores := range []int{shares, 64} {
		synctest.Test(t, func(t *testing.T) {
			b := NewBudget(testRoom)
			tasks, accounts := make([]*testTask, cores), make([]Account, cores)
			for i := range tasks {
				tasks[i] = beginTask(t, b, shares)
				accounts[i] = tasks[i].Account(0)
			}
			for i, task := range tasks {
				task.start(func() {
					for size := int64(0); size <= testRoom/shares; size += 64 << 10 {
						accounts[i].Grow(size)
					}
				})
			}
			if waits := slices.ContainsFunc(tasks, (*testTask).waits); b.Used() > 2*testRoom || waits != (cores > shares) {
				t.Errorf("%d tasks hold %d bytes; some wait: %v", cores, b.Used(), waits)
			}
			for i, task := range tasks {
				if task.waits() {
					t.Fatalf("task %d waits, although all before it have ended", i)
				}
				accounts[i].Release()
				task.End()
			}
		})
	}
}
