package allocation

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/engine/scheduler"
	"github.com/hibana-go/hibana/internal/task"
)

func at(seconds int) time.Time { return time.Unix(1e9+int64(seconds), 0) }

func policy(t *testing.T, pairs ...string) (*Policy, error) {
	settings := map[string]string{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		settings["spark.dynamicAllocation."+name] = value
	}
	values, err := conf.Parse(settings)
	if err != nil {
		t.Fatal(err)
	}
	return New(values)
}

func TestGrowth(t *testing.T) {
	for _, tc := range []struct {
		settings []string
		waiting  []int // each second
		want     []int
	}{
		{nil, []int{40, 40, 40, 40, 40, 40, 6, 0}, []int{0, 1, 3, 7, 15, 20, 3, 0}},
		{nil, []int{40, 40, 40, 0, 40, 40}, []int{0, 1, 3, 0, 0, 1}},
		{[]string{"maxExecutors=4", "minExecutors=1"}, []int{40, 40, 40, 40, 0}, []int{1, 2, 4, 4, 1}},
		{[]string{"initialExecutors=5"}, []int{0, 0, 4}, []int{5, 5, 2}},
		{[]string{"sustainedSchedulerBacklogTimeout=2s"}, []int{40, 40, 40, 40}, []int{0, 1, 1, 3}},
	} {
		p, _ := policy(t, tc.settings...)
		var got []int
		for second, waiting := range tc.waiting {
			p.Review(at(second), Load{Backlog: scheduler.Backlog{Waiting: waiting}, Cores: 2})
			got = append(got, p.Target())
		}
		if !slices.Equal(got, tc.want) {
			t.Errorf("%v with backlog %v: targets %v, want %v", tc.settings, tc.waiting, got, tc.want)
		}
	}
}

func TestRelease(t *testing.T) {
	p, _ := policy(t, "cachedExecutorIdleTimeout=5min", "shuffleTracking.timeout=2min")
	load := Load{
		Executors: map[task.ExecutorID]scheduler.Usage{
			"busy": {Tasks: 1}, "empty": {}, "brief": {}, "cached": {Blocks: 1}, "needed": {NeededOutputs: 1}, "old": {IdleOutputs: 1},
		},
		LastTask: map[task.ExecutorID]time.Time{},
	}
	for _, step := range []struct {
		second  int
		release task.ExecutorID
		collect bool
	}{{0, "", false}, {59, "", false}, {60, "empty", true}, {119, "brief", false}, {120, "old", false}, {300, "cached", false}, {1e6, "", false}} {
		if step.second == 59 {
			load.LastTask["brief"] = at(58)
		}
		r := p.Review(at(step.second), load)
		var released task.ExecutorID
		for _, id := range r.Release {
			released += id
			delete(load.Executors, id)
		}
		if released != step.release || r.Collect != step.collect {
			t.Errorf("after %d s: %+v, want %+v", step.second, r, step)
		}
	}
}

func TestReleaseKeepsTheMinimumAndLowersTheTarget(t *testing.T) {
	p, _ := policy(t, "minExecutors=1", "initialExecutors=3")
	load := Load{Executors: map[task.ExecutorID]scheduler.Usage{"1": {}, "2": {}, "3": {}}}
	p.Review(at(0), load)
	if r := p.Review(at(60), load); len(r.Release) != 2 || p.Target() != 1 {
		t.Errorf("released %v with a target of %d", r.Release, p.Target())
	}
}

func TestContradictorySettings(t *testing.T) {
	if _, err := policy(t, "minExecutors=3", "maxExecutors=2"); err == nil || !strings.Contains(err.Error(), "maxExecutors is 2") {
		t.Errorf("got %v", err)
	}
}

func TestAnIdleApplicationKeepsAnExecutorForTheDataOfOneThatLeaves(t *testing.T) {
	p, _ := policy(t, "executorIdleTimeout=1s")
	load := Load{Cores: 1}
	load.Executors = map[task.ExecutorID]scheduler.Usage{"leaver": {Blocks: 1}, "successor": {}}
	load.LastTask, load.Leaving = map[task.ExecutorID]time.Time{"leaver": at(0)}, true
	for second := range 5 {
		if r := p.Review(at(second), load); len(r.Release) > 0 || p.Target() != 1 {
			t.Fatalf("after %d s: released %v, and wants %d", second, r.Release, p.Target())
		}
	}
}
