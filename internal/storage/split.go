package storage

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/hibana-go/hibana/internal/conf"
)

const (
	defaultBlockSize = 32 << 20
	// ioParallelism is how many requests the driver has under way when it plans or commits.
	ioParallelism = 16
	maxHosts      = 3
)

// Split is one task's share of a file: the records whose first byte lies in [Start, End).
type Split struct {
	File       File
	Start, End int64
	Hosts      []string // those that hold most of it first
	// Uncut says that the split is a whole file that would have been cut if its format allowed.
	Uncut bool
}

// Cutter moves or drops the offsets at which a file is about to be cut, and returns them in ascending order.
type Cutter func(ctx context.Context, f File, cuts []int64) ([]int64, error)

// Splits cuts files as Hadoop does: into blocks, or finer if it takes that to reach minSplits.
// An empty file has no split. A nil cutter accepts any offset; another is asked only about files to be cut.
func (s *Stores) Splits(ctx context.Context, files []File, minSplits int, cutter Cutter) ([]Split, error) {
	goal := totalSize(files) / int64(max(minSplits, 1))
	perFile := make([][]Split, len(files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(ioParallelism)
	for i, f := range files {
		if f.Size == 0 {
			continue
		}
		size := max(1, min(goal, s.splitLimit(f)))
		var cuts []int64
		for at := int64(0); f.Size-at > size+size/10; at += size {
			cuts = append(cuts, at+size)
		}
		if len(cuts) == 0 && f.Path.IsLocal() {
			perFile[i] = []Split{{File: f, End: f.Size}}
			continue
		}
		group.Go(func() (err error) {
			wanted := len(cuts) > 0
			if cutter != nil && wanted {
				if cuts, err = cutter(ctx, f, cuts); err != nil {
					return err
				}
			}
			blocks, err := s.blocks(ctx, f)
			var start int64
			for _, end := range append(cuts, f.Size) {
				perFile[i] = append(perFile[i], Split{f, start, end, bestHosts(overlap(blocks, start, end)), wanted && len(cuts) == 0})
				start = end
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(perFile...), nil
}

// Batch is one task's share of files that are read whole.
type Batch struct {
	Files []File
	Hosts []string
}

// Batches groups neighbouring files, empty ones too, into about minBatches groups, or more if they would exceed a block.
func (s *Stores) Batches(ctx context.Context, files []File, minBatches int) ([]Batch, error) {
	// One byte for each file spreads empty ones too.
	goal := (totalSize(files) + int64(len(files))) / int64(max(minBatches, 1))
	var batches []Batch
	start, size := 0, int64(0)
	for i, f := range files {
		if size += f.Size + 1; size >= min(goal, s.splitLimit(f)) || i == len(files)-1 {
			batches = append(batches, Batch{Files: files[start : i+1]})
			start, size = i+1, 0
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(ioParallelism)
	for i, batch := range batches {
		group.Go(func() error {
			// The largest file speaks for the batch, which saves a request for each of the others.
			blocks, err := s.blocks(ctx, slices.MaxFunc(batch.Files, func(a, b File) int { return cmp.Compare(a.Size, b.Size) }))
			batches[i].Hosts = bestHosts(blocks)
			return err
		})
	}
	return batches, group.Wait()
}

func (s *Stores) splitLimit(f File) int64 {
	return cmp.Or(conf.SplitSize.Get(s.settings), f.BlockSize, defaultBlockSize)
}

func totalSize(files []File) (total int64) {
	for _, f := range files {
		total += f.Size
	}
	return total
}

func (s *Stores) blocks(ctx context.Context, f File) ([]Block, error) {
	fsys, err := s.FS(ctx, f.stored())
	if locator, ok := fsys.(Locator); ok {
		return locator.Blocks(ctx, f.stored().Name)
	}
	return nil, err
}

// overlap returns the parts of blocks that lie in [start, end).
func overlap(blocks []Block, start, end int64) []Block {
	first, _ := slices.BinarySearchFunc(blocks, start, func(b Block, at int64) int { return cmp.Compare(b.Offset+b.Length-1, at) })
	var parts []Block
	for _, b := range blocks[first:] {
		if b.Offset >= end {
			break
		}
		from := max(b.Offset, start)
		parts = append(parts, Block{from, min(b.Offset+b.Length, end) - from, b.Hosts})
	}
	return parts
}

func bestHosts(blocks []Block) []string {
	held := map[string]int64{}
	for _, b := range blocks {
		for _, host := range b.Hosts {
			held[host] += b.Length
		}
	}
	hosts := slices.SortedFunc(maps.Keys(held), func(a, b string) int {
		return cmp.Or(cmp.Compare(held[b], held[a]), cmp.Compare(a, b))
	})
	return hosts[:min(len(hosts), maxHosts)]
}
