package operator

import (
	"context"
	"errors"
	"path"
	"slices"

	"github.com/hibana-go/hibana/internal/engine/application"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/storage"
)

// Files names the input of a file source.
type Files struct {
	App *application.Application
	// Path is a file, a folder, a glob, or several of them with commas between.
	Path      string
	Recursive bool
	// MinPartitions is the least number of partitions wanted.
	MinPartitions int
}

// Splits defines a source whose partitions are each a [storage.Split]. cutter may be nil.
func (f Files) Splits(op plan.Operator, traits plan.Traits, cutter storage.Cutter) plan.Definition {
	return func(ctx context.Context, _ []*plan.Node) (plan.Layout, error) {
		files, err := f.App.ListInput(ctx, f.Path, storage.Listing{Recursive: f.Recursive})
		if err != nil {
			return plan.Layout{}, err
		}
		layout, err := f.cut(ctx, files, cutter)
		layout.Op, layout.Traits = op, traits
		return layout, err
	}
}

// cut returns a layout with the splits of some files.
func (f Files) cut(ctx context.Context, files []storage.File, cutter storage.Cutter) (plan.Layout, error) {
	layout := plan.Layout{Path: f.Path}
	splits, err := f.App.Stores.Splits(ctx, files, f.MinPartitions, cutter)
	for i, s := range splits {
		hosts := s.Hosts
		s.Hosts = nil // tasks have no use for them
		layout.AddSplit(s, hosts)
		layout.Bytes += float64(s.End - s.Start)
		if s.Uncut {
			layout.Notes = append(layout.Notes, event.Note{Kind: event.Unsplittable, Partition: i, Path: s.File.Path.String(), Bytes: s.File.Size})
		}
	}
	return layout, err
}

// Whole defines a source whose partitions are each a slice of [storage.File], which are read whole.
func (f Files) Whole(op plan.Operator) plan.Definition {
	return func(ctx context.Context, _ []*plan.Node) (plan.Layout, error) {
		layout := plan.Layout{Op: op, Path: f.Path}
		files, err := f.App.ListInput(ctx, f.Path, storage.Listing{Recursive: f.Recursive})
		for i := 0; i < len(files) && err == nil; i++ {
			err = f.App.Stores.CheckWhole(files[i])
		}
		if err != nil {
			return layout, err
		}
		batches, err := f.App.Stores.Batches(ctx, files, f.MinPartitions)
		for _, b := range batches {
			layout.AddSplit(b.Files, b.Hosts)
		}
		for _, file := range files {
			layout.Bytes += float64(file.Size)
		}
		return layout, err
	}
}

// FileReader is what the operators that read files have in common.
type FileReader struct {
	// SkipCorrupt keeps the records before the damage in a file, and logs a warning.
	SkipCorrupt bool
}

// read calls scan, and meanwhile has the failures of user code name a position.
func (r FileReader) read(c *executor.Call, position func() string, scan func() error) {
	outer := c.Position
	c.Position = position
	err := scan()
	c.Position = outer // not deferred: a panic is described after the stack has unwound
	r.check(c, err)
}

// windowedCodecMemory is about what a compressor or decompressor with a large window holds.
const windowedCodecMemory = 10 << 20

func hasLargeWindow(suffix string) bool {
	return slices.Contains([]string{".zst", ".xz", ".bz2", ".lz4"}, suffix)
}

// claimDecoder waits until there is room for the window of a file's decompressor, if it has a large one.
// It goes by the file's name, since the window is allocated as soon as the file is opened.
func claimDecoder(c *executor.Call, f storage.File) (release func()) {
	if !hasLargeWindow(path.Ext(f.Path.Name)) {
		return func() {}
	}
	budget := c.Workspace().Budget
	budget.Claim(windowedCodecMemory)
	return func() { budget.Claim(-windowedCodecMemory) }
}

// check fails the task if err is set, unless it is damage that may be skipped.
func (r FileReader) check(c *executor.Call, err error) {
	if damage, ok := errors.AsType[*storage.CorruptError](err); ok && r.SkipCorrupt {
		c.Log().Warn("skipped the rest of a damaged file", "path", damage.Path.String(), "format", damage.Format, "error", damage.Err)
		return
	}
	c.Must(err)
}
