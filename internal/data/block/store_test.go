package block

import (
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/task"
)

func TestLeastRecentlyReadBlockIsEvictedFirst(t *testing.T) {
	f := newFixture(t, 3)
	a, b, c := blockID(1, 0), blockID(1, 1), blockID(2, 0)
	f.put(a, MemoryOnly, 1)
	f.put(b, MemoryOnly, 1)
	f.put(c, MemoryAndDisk, 1)
	f.wantBlock(a, 1)
	f.put(blockID(3, 0), MemoryOnly, 2)
	f.wantEvictions(gone(b), onDisk(c, 1))
	f.wantBlock(a, 1)
	f.wantNoBlock(b)
	f.wantBlock(c, 1)
	f.wantHeld(3*frameSize+2*overhead, 1)
}

func TestBlockDoesNotEvictItsOwnRDD(t *testing.T) {
	f := newFixture(t, 2)
	f.put(blockID(1, 0), MemoryOnly, 2)
	f.wantStatus(f.put(blockID(1, 1), MemoryOnly, 1), gone(blockID(1, 1)))
	f.wantEvictions()
	f.wantBlock(blockID(1, 0), 2)
}

func TestOnlyMemoryOnlyBlocksAreLostToOtherUsesOfMemory(t *testing.T) {
	for _, frames := range []int{0, 2} {
		f := newFixture(t, 10)
		for _, level := range []Level{MemoryOnly, MemoryAndDisk, DiskOnly} {
			f.put(blockID(task.RDDID(level), 0), level, frames)
		}
		f.squeeze()
		f.wantNoBlock(blockID(task.RDDID(MemoryOnly), 0))
		f.wantBlock(blockID(task.RDDID(MemoryAndDisk), 0), frames)
		f.wantBlock(blockID(task.RDDID(DiskOnly), 0), frames)
		f.wantHeld(0, 2)
		for _, status := range f.evictions {
			if status.Gone() != (Level(status.ID.RDD) == MemoryOnly) {
				t.Errorf("with %d frames, the store reported %+v", frames, status)
			}
		}
	}
}

func TestBlockThatTheDiskRefusesIsDropped(t *testing.T) {
	f := newFixture(t, 2)
	id := blockID(1, 0)
	f.put(id, MemoryAndDisk, 2)
	if err := os.Remove(f.dirs[0]); err != nil {
		t.Fatal(err)
	}
	f.squeeze()
	f.wantEvictions(gone(id))
	f.wantNoBlock(id)
}

func TestReaderOutlastsEvictionAndRemoval(t *testing.T) {
	f := newFixture(t, 2)
	id := blockID(1, 0)
	f.put(id, MemoryAndDisk, 2)
	stream, _, _ := f.Open(id)
	f.squeeze()
	f.Remove(id.RDD)
	if err := checkFrames(stream, id, 2); err != nil {
		t.Error(err)
	}
}

func TestRemoveFreesOneRDD(t *testing.T) {
	f := newFixture(t, 10)
	f.put(blockID(1, 0), MemoryOnly, 1)
	f.put(blockID(1, 1), DiskOnly, 1)
	f.put(blockID(2, 0), MemoryOnly, 2)
	f.Remove(1)
	f.Remove(3) // which it never had
	f.wantNoBlock(blockID(1, 0))
	f.wantNoBlock(blockID(1, 1))
	f.wantBlock(blockID(2, 0), 2)
	f.wantHeld(2*frameSize+overhead, 0)
	f.squeeze()
	f.wantEvictions(gone(blockID(2, 0)))
}

func TestDamagedBlockFailsItsReaderAndCanBeReplaced(t *testing.T) {
	for name, damage := range map[string]func(path string) error{
		"removed":             os.Remove,
		"cut inside a frame":  func(path string) error { return os.Truncate(path, frameSize+100) },
		"cut between frames":  func(path string) error { return os.Truncate(path, frameSize) },
		"overwritten by zero": func(path string) error { return os.WriteFile(path, make([]byte, 2*frameSize), 0o600) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 10)
			id := blockID(1, 0)
			f.put(id, DiskOnly, 2)
			files, _ := filepath.Glob(filepath.Join(f.dirs[0], "*"))
			if err := damage(files[0]); err != nil {
				t.Fatal(err)
			}
			stream, _, _ := f.Open(id)
			if err := checkFrames(stream, id, 2); !errors.Is(err, frame.ErrCorrupt) && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Fatalf("reading gave %v", err)
			}

			f.Discard(id)
			f.Discard(id) // as a second reader would
			f.wantEvictions(gone(id))
			f.wantHeld(0, 0)
			f.put(id, DiskOnly, 2)
			f.wantBlock(id, 2)
		})
	}
}

func TestEvictionOfAReplacedBlockLeavesTheNewOneAlone(t *testing.T) {
	// The budget picks all its victims before it evicts the first, so the second can be replaced in between.
	f := newFixture(t, 10)
	first, second := blockID(1, 0), blockID(2, 0)
	f.put(first, MemoryOnly, 1)
	f.put(second, MemoryAndDisk, 1)
	report := f.evicted
	f.evicted = func(s Status) {
		report(s)
		if s.ID == first {
			f.Remove(second.RDD)
			f.put(second, DiskOnly, 2)
		}
	}
	f.squeeze()
	f.wantEvictions(gone(first))
	f.wantBlock(second, 2)
	f.wantHeld(0, 1)
}

func TestConcurrentUseMixesUpAndLeaksNothing(t *testing.T) {
	const rdds = 3
	f := newFixture(t, 6)
	var tasks sync.WaitGroup
	for seed := range uint64(4) {
		tasks.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 400 {
				id := blockID(task.RDDID(1+random.IntN(rdds)), random.IntN(4))
				frames := id.Partition
				switch random.IntN(10) {
				case 0:
					f.Remove(id.RDD)
				case 1:
					f.Discard(id)
				case 2:
					f.squeeze()
				case 3:
					f.write(id, Level(id.RDD), frames).Abort()
				case 4, 5, 6:
					f.put(id, Level(id.RDD), frames)
				default:
					if stream, _, ok := f.Open(id); ok {
						// A file may be removed before its reader has opened it.
						if err := checkFrames(stream, id, frames); err != nil && !errors.Is(err, fs.ErrNotExist) {
							t.Error(err)
						}
					}
				}
			}
		})
	}
	tasks.Wait()
	for rdd := range task.RDDID(rdds) {
		f.Remove(rdd + 1)
	}
	f.wantHeld(0, 0)
}
