package scheduler

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/task"
)

type countingSink struct{}

func (countingSink) Combine([][]byte) []byte { return nil }

func TestCutsFollowTheBlocksOfTheHotPartition(t *testing.T) {
	block := func(bytes int64) task.BlockSizes {
		return task.SummarizeSizes([]task.BlockSize{{Reducer: 1, Bytes: bytes}})
	}
	sk := &skew{leftByMap: []task.BlockSizes{block(100), {}, block(700)}, left: []int64{0, 800}, right: []int64{0, 1}, hottest: 1}
	var cuts []plan.Cut
	for _, p := range sk.cut(1, 4) {
		cuts = append(cuts, p.From, p.To)
	}
	first, second, third := plan.Cut{Map: 2, Offset: 100}, plan.Cut{Map: 2, Offset: 300}, plan.Cut{Map: 2, Offset: 500}
	if want := []plan.Cut{{}, first, first, second, second, third, third, {Map: 3}}; !slices.Equal(cuts, want) {
		t.Errorf("got %v, want %v", cuts, want)
	}
}

// Under random faults, a stage with pieces and runs must deliver each partition once, gather only pieces that exist, and leave none.
func TestSharedPartitionsSurviveFaults(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := New(configWith(t, map[string]string{"spark.task.maxFailures": "99", "spark.stage.maxConsecutiveAttempts": "99"}))
		executors := 0
		addExecutor := func() {
			executors++
			s.ExecutorAdded(task.ExecutorID(strconv.Itoa(executors)), "host", 2)
		}
		addExecutor()
		addExecutor()
		join := newNode(3, 12, false, shuffleOf(newNode(1, 3, false)), shuffleOf(newNode(2, 1, false)))
		join.Traits = plan.Joins
		s.Submit(Job{ID: 1, Result: plan.Stage{Node: join, Sink: countingSink{}}, Partitions: upTo(12)})

		running, delivered, gathered := map[task.ID]Task{}, []int{}, false
		for faults, ended := 4, false; !ended; {
			for _, d := range s.Decide(start) {
				switch d := d.(type) {
				case Launch:
					running[d.ID], gathered = d.Task, gathered || d.Share.Gathers
					if _, version := s.MapOutputs(d.Share.Shuffle); d.Share.Gathers && version == 0 {
						t.Fatalf("seed %d: partition %d gathers pieces that were not computed", seed, d.Partition)
					}
				case TaskEnded:
					delete(running, d.ID)
				case Deliver:
					delivered = append(delivered, d.Partition)
				case JobEnded:
					if ended = true; d.Err != nil {
						t.Fatalf("seed %d: %v", seed, d.Err)
					}
				}
			}
			if ended {
				break
			}
			if len(running) == 0 {
				t.Fatalf("seed %d: the job is stuck", seed)
			}
			next := running[slices.Sorted(maps.Keys(running))[random.IntN(len(running))]]
			pieces, _ := s.MapOutputs(next.Share.Shuffle)
			switch fault := random.IntN(20); {
			case faults > 0 && fault < 8 && next.Share.Gathers:
				s.TaskFailed(start, next.ID, Diagnose(&task.FetchError{Shuffle: next.Share.Shuffle, Output: pieces[0]}))
			case faults > 0 && fault == 0:
				s.TaskFailed(start, next.ID, Diagnose(errors.New("boom")))
			case faults > 0 && fault == 1:
				s.ExecutorLost(start, next.Executor, "gone", false)
				addExecutor()
			default:
				blocks := []task.BlockSize{{Reducer: 0, Bytes: 100}}
				if next.Stage.Shuffle == 1 {
					blocks = append(blocks, task.BlockSize{Reducer: 5, Bytes: 100_000})
				}
				s.TaskSucceeded(start, next.ID, Success{Output: task.MapOutput{Bytes: 1}, Sizes: task.SummarizeSizes(blocks)})
				continue
			}
			faults--
		}
		if slices.Sort(delivered); !slices.Equal(delivered, upTo(12)) || !gathered || s.shuffles[-1] != nil {
			t.Fatalf("seed %d: delivered %v; gathered: %v; pieces left: %v", seed, delivered, gathered, s.shuffles[-1] != nil)
		}
	}
}
