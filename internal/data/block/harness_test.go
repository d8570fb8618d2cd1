package block

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/task"
)

// frameSize is large enough for a block's overhead not to decide what fits.
const frameSize = 10_000

// fixture is a store, with a record of the evictions that it has reported.
type fixture struct {
	*Store
	t         *testing.T
	reporting sync.Mutex
	evictions []Status
}

// newFixture returns a store whose memory has room for so many frames, and not for one more.
func newFixture(t *testing.T, frames int64) *fixture {
	f := &fixture{t: t}
	f.Store = NewStore(memory.NewBudget(frames*frameSize+frameSize/2), []string{t.TempDir()}, func(s Status) {
		f.Open(task.BlockID{}) // would hang if the store held its lock
		f.reporting.Lock()
		defer f.reporting.Unlock()
		f.evictions = append(f.evictions, s)
	})
	return f
}

func blockID(rdd task.RDDID, partition int) task.BlockID {
	return task.BlockID{RDD: rdd, Partition: partition}
}

// frameOf returns a frame that differs for each block and position.
func frameOf(id task.BlockID, position int) frame.Frame {
	buf := make([]byte, frameSize)
	copy(buf[frame.HeaderSize:], fmt.Sprint(id, position))
	return frame.Seal(buf, 1)
}

// write returns a finished writer.
func (f *fixture) write(id task.BlockID, level Level, frames int) *Writer {
	w := f.NewWriter(id, level)
	for i := range frames {
		if err := w.Add(frameOf(id, i)); err != nil {
			f.t.Error(err)
		}
	}
	if err := w.Finish(); err != nil {
		f.t.Error(err)
	}
	return w
}

func (f *fixture) put(id task.BlockID, level Level, frames int) Status {
	return f.write(id, level, frames).Publish()
}

// squeeze evicts every block from memory, as a task that needs all of it does.
func (f *fixture) squeeze() {
	account := f.budget.Account(0)
	account.Grow(f.budget.Limit())
	account.Release()
}

func inMemory(id task.BlockID, frames int64) Status {
	return Status{ID: id, MemoryBytes: frames*frameSize + overhead}
}

func onDisk(id task.BlockID, frames int64) Status {
	return Status{ID: id, DiskBytes: frames * frameSize}
}

func gone(id task.BlockID) Status { return Status{ID: id} }

// checkFrames returns an error unless the stream holds exactly the block's frames.
func checkFrames(stream frame.Stream, id task.BlockID, frames int) error {
	n := 0
	for got, err := range stream {
		if err != nil {
			return err
		}
		if !bytes.Equal(got, frameOf(id, n)) {
			return fmt.Errorf("frame %d of block %v is not the one that was written", n, id)
		}
		n++
	}
	if n != frames {
		return fmt.Errorf("block %v has %d frames, want %d", id, n, frames)
	}
	return nil
}

func (f *fixture) wantBlock(id task.BlockID, frames int) {
	f.t.Helper()
	stream, size, ok := f.Open(id)
	if !ok || size != int64(frames)*frameSize {
		f.t.Fatalf("block %v: found = %t with %d bytes, want %d frames", id, ok, size, frames)
	}
	if err := checkFrames(stream, id, frames); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) wantNoBlock(id task.BlockID) {
	f.t.Helper()
	if _, _, ok := f.Open(id); ok {
		f.t.Fatalf("the store has block %v", id)
	}
}

func (f *fixture) wantStatus(got, want Status) {
	f.t.Helper()
	if got != want {
		f.t.Fatalf("the status is %+v, want %+v", got, want)
	}
}

func (f *fixture) wantEvictions(want ...Status) {
	f.t.Helper()
	if !slices.Equal(f.evictions, want) {
		f.t.Fatalf("the evictions are %+v, want %+v", f.evictions, want)
	}
}

func (f *fixture) wantHeld(memory int64, files int) {
	f.t.Helper()
	entries, err := os.ReadDir(f.dirs[0])
	if err != nil || f.budget.Used() != memory || len(entries) != files {
		f.t.Fatalf("the store holds %d bytes and %d files (%v), want %d and %d", f.budget.Used(), len(entries), err, memory, files)
	}
}
