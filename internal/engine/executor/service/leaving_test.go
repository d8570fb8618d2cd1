package service

import (
	"bytes"
	"errors"
	"testing"

	"github.com/hibana-go/hibana/internal/data/block"
	"github.com/hibana-go/hibana/internal/data/exchange"
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/task"
)

func TestABlockIsFollowedToTheReadersOwnExecutor(t *testing.T) {
	blocks := block.NewStore(memory.NewBudget(1<<20), []string{t.TempDir()}, func(block.Status) {})
	s := &service{executor: &executor.Executor{Blocks: blocks}, peers: &exchange.Peers{Self: "reader"}}
	id, want := task.BlockID{RDD: 1}, frame.Seal(append(frame.Begin(nil), 'x'), 1)
	frames := s.followBlock(t.Context(), id, []task.ExecutorID{"gone", "reader"})

	w := blocks.NewWriter(id, block.MemoryOnly)
	if err := errors.Join(w.Add(want), w.Finish()); err != nil {
		t.Fatal(err)
	}
	w.Publish()
	var got []byte
	for f, err := range frames {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, f...)
	}
	if !bytes.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
