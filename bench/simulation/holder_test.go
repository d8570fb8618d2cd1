//go:build simulation

package simulation

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/task"
)

// A holder is the store of one executor. It stands for all of them, since they hold alike.
type holder struct {
	store  *shuffle.Store
	dir    string
	budget *memory.Budget
	random *rand.ChaCha8
	// outputs are those of the map partitions that are multiples of the number of executors.
	outputs []task.MapOutput
}

func newHolder(t *testing.T, budget int64) *holder {
	dir := t.TempDir()
	return &holder{store: shuffle.NewStore("holder", dir), dir: dir, budget: memory.NewBudget(budget), random: rand.NewChaCha8([32]byte{})}
}

// addOutput runs a map task of the whole shuffle, but writes only its records for the first few reducers.
func (h *holder) addOutput(reducers int, bytes int64) {
	work := shuffle.Workspace{
		Attempt: task.NewAttempt(task.ID(len(h.outputs) + 1)), Budget: h.budget, Limits: memory.LimitsFor(executorMemory, coresEach), Dir: h.dir,
	}
	w := work.NewWriter(len(h.outputs)*executors, *partitions)
	defer w.Close()
	record := []byte(`0000000000 - - [01/Mar/2025:00:00:00 +0000] "GET /catalog/item.html HTTP/1.1" 200 "Mozilla/5.0 (X11)"`)[:recordSize-2] // two lengths precede it
	varying := record
	if *compressible {
		varying = record[:recordSize/4]
	}
	for range bytes / recordSize {
		_, _ = h.random.Read(varying) // it cannot fail
		w.Add(int(binary.LittleEndian.Uint32(record))%reducers, "", record)
	}
	h.outputs = append(h.outputs, w.Commit(h.store, shuffleID))
}

// directory has some executors, each with the same attempts as the holder, so that it can answer for any of them.
func (h *holder) directory(holders int) *shuffle.Directory {
	outputs := make([]task.MapOutput, len(h.outputs)*executors)
	for i, out := range h.outputs {
		for e := range holders {
			out.Executor = executorID(e)
			outputs[i*executors+e] = out
		}
	}
	return shuffle.NewDirectory(shuffleID, outputs)
}

// writeIndex reports the indexes and the frames' headers of the whole shuffle, were it all to go straight to disk.
// It writes a sixteenth of the reducers of one map task.
func writeIndex(t *testing.T) {
	const part = 16
	h, bytes := newHolder(t, 0), partitionBytes()/part/recordSize*recordSize
	h.addOutput(*partitions/part, bytes)
	other := h.budget.Account(0)
	other.Grow(1) // which moves the output to disk
	files, _ := filepath.Glob(filepath.Join(h.dir, "*"))
	if len(files) != 1 {
		t.Fatalf("the map task wrote %v", files)
	}
	info, err := os.Stat(files[0])
	if err != nil {
		t.Fatal(err)
	}
	whole := part * int64(*partitions)
	report("index bytes", (info.Size()-h.outputs[0].Bytes)*whole)
	report("header bytes", (h.outputs[0].Bytes-bytes)*whole)
}
