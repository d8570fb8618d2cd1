package rdd

import (
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/operator"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/storage"
)

// TextFile returns the lines of files, in order and without their endings: LF, CRLF or a lone CR.
//
// path is a file, a folder, a glob, or several of them with commas between; "-" is standard input. Names in a folder
// that start with . or _ (but not those like _date=1) or end with ._COPYING_ are left out. The first action lists the
// files, and fails if path names nothing; an empty file or folder has no partition. A listed file may grow, or be
// renamed within its folder, but one that is replaced or rewritten fails the job. Files may be compressed with gzip,
// zstd, bzip2, deflate, Snappy, LZ4 or xz, and may start with a byte order mark.
// Bytes that are not UTF-8 pass as they are.
//
// Options: [Partitions], [Recursive], [SkipCorruptFiles].
func (c *Context) TextFile(path string, opts ...Option) RDD[string] {
	return newRDD[string](c.owner().textSource("TextFile", path, opts, operator.TextOp{FileReader: options(opts).fileReader()}))
}

// Line is a line of text and where it is.
type Line struct {
	// Path is the file's absolute path or URL.
	Path string
	// Offset is that of the line's first byte. In a compressed or UTF-16 file it counts the decoded text.
	Offset int64
	Text   string
}

// Lines is like [Context.TextFile], and tells where each line is.
func (c *Context) Lines(path string, opts ...Option) RDD[Line] {
	return newRDD[Line](c.owner().textSource("Lines", path, opts, linesOp{options(opts).fileReader()}))
}

func (o *owner) textSource(operation, path string, opts options, op plan.Operator) handle {
	return o.source(operation, o.files(path, opts).Splits(op, plan.Skimmable, o.app.Stores.CutText), opts.allow(inputOptions...))
}

type linesOp struct{ operator.FileReader }

func (o linesOp) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Line) bool)
	path := c.Split().(storage.Split).File.Path.String()
	return o.ReadLines(c, func(lines *storage.Lines) func(string) bool {
		return func(line string) bool {
			c.Check()
			return yield(Line{path, lines.Offset, line})
		}
	})
}
