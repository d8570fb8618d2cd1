package block

import (
	"errors"
	"io/fs"
	"os"
	"testing"
)

func TestLevelAndSizeDecideWhereABlockGoes(t *testing.T) {
	id := blockID(1, 0)
	for _, c := range []struct {
		name   string
		level  Level
		frames int
		want   Status
		files  int
	}{
		{"memory only, fits", MemoryOnly, 3, inMemory(id, 3), 0},
		{"memory only, too large", MemoryOnly, 5, gone(id), 0},
		{"memory and disk, fits", MemoryAndDisk, 3, inMemory(id, 3), 0},
		{"memory and disk, too large", MemoryAndDisk, 5, onDisk(id, 5), 1},
		{"disk only", DiskOnly, 1, onDisk(id, 1), 1},
		{"empty", MemoryOnly, 0, inMemory(id, 0), 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, 3)
			w := f.write(id, c.level, c.frames)
			if w.Active() == c.want.Gone() {
				t.Errorf("Active is %t", w.Active())
			}
			f.wantNoBlock(id)
			f.wantStatus(w.Publish(), c.want)
			w.Abort() // callers defer it
			f.wantHeld(c.want.MemoryBytes, c.files)
			if c.want.Gone() {
				f.wantNoBlock(id)
			} else {
				f.wantBlock(id, c.frames)
				f.wantBlock(id, c.frames)
			}
		})
	}
}

func TestAbortedBlockLeavesNothing(t *testing.T) {
	for _, level := range []Level{MemoryOnly, MemoryAndDisk, DiskOnly} {
		f := newFixture(t, 3)
		id := blockID(1, 0)
		w := f.write(id, level, 2)
		w.Abort()
		f.wantHeld(0, 0)
		f.wantStatus(w.Publish(), gone(id))
		f.wantNoBlock(id)
	}
}

func TestFirstPublishedCopyStays(t *testing.T) {
	f := newFixture(t, 10)
	id := blockID(1, 0)
	first, second, third := f.write(id, MemoryOnly, 1), f.write(id, MemoryOnly, 2), f.write(id, DiskOnly, 3)
	for _, w := range []*Writer{first, second, third} {
		f.wantStatus(w.Publish(), inMemory(id, 1))
	}
	f.wantBlock(id, 1)
	f.wantHeld(frameSize+overhead, 0)
}

func TestWriterReportsADiskThatFails(t *testing.T) {
	for _, level := range []Level{MemoryAndDisk, DiskOnly} {
		f := newFixture(t, 0)
		if err := os.Remove(f.dirs[0]); err != nil {
			t.Fatal(err)
		}
		id := blockID(1, 0)
		w := f.NewWriter(id, level)
		if err := w.Add(frameOf(id, 0)); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("at level %d, Add gave %v", level, err)
		}
		w.Abort()
		if used := f.budget.Used(); used != 0 {
			t.Errorf("at level %d, %d bytes stay in use", level, used)
		}
	}
}
