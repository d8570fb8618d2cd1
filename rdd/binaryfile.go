package rdd

import (
	"cmp"
	"fmt"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/operator"
	"github.com/hibana-go/hibana/internal/storage"
)

// WholeTextFiles returns the absolute path and the text of each file, in order; an empty file has an empty text, and an
// empty folder no partition. Paths, compression and byte order marks are as for [Context.TextFile], and line endings
// stay as they are. Small files share a partition. A file over hibana.files.maxLineLength is refused.
//
// Options: [Partitions], [Recursive], [SkipCorruptFiles], which leaves out the whole of a damaged file.
func (c *Context) WholeTextFiles(path string, opts ...Option) PairRDD[string, string] {
	o := options(opts)
	define := c.owner().files(path, o).Whole(wholeTextOp{o.fileReader()})
	return newPairRDD[string, string](c.owner().source("WholeTextFiles", define, o.allow(inputOptions...)))
}

// BinaryFiles is like [Context.WholeTextFiles], and returns the bytes as they are stored, even if compressed.
//
// Options: [Partitions], [Recursive].
func (c *Context) BinaryFiles(path string, opts ...Option) PairRDD[string, []byte] {
	o := options(opts)
	define := c.owner().files(path, o).Whole(wholeBytesOp{})
	return newPairRDD[string, []byte](c.owner().source("BinaryFiles", define, o.allow(partitionsOption, recursiveOption)))
}

type wholeTextOp struct{ operator.FileReader }

func (o wholeTextOp) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Pair[string, string]) bool)
	return o.ReadWhole(c, c.Stores().ReadText, func(path string, text []byte) bool {
		return yield(Pair[string, string]{path, codec.View(text)})
	})
}

type wholeBytesOp struct{ operator.FileReader }

func (o wholeBytesOp) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func(Pair[string, []byte]) bool)
	return o.ReadWhole(c, c.Stores().ReadBytes, func(path string, data []byte) bool {
		return yield(Pair[string, []byte]{path, data})
	})
}

// BinaryRecords cuts files into records of size bytes, in order. Paths and empty files are as for [Context.TextFile],
// and a file is decompressed if its suffix says so. Bytes left over at the end of a file count as damage.
//
// Options: [Partitions], [Recursive], [SkipCorruptFiles].
func (c *Context) BinaryRecords(path string, size int, opts ...Option) RDD[[]byte] {
	var sizeErr error
	if limit := c.app.Stores.MaxRecord(); size < 1 || size > limit {
		sizeErr = fmt.Errorf("the size of a record must be from 1 to %d (%s), not %d", limit, conf.MaxLineLength.Name, size)
	}
	o := options(opts)
	define := c.owner().files(path, o).Splits(operator.BinaryRecordsOp{FileReader: o.fileReader(), Size: size}, 0, storage.CutRecords)
	return newRDD[[]byte](c.owner().source("BinaryRecords", define, cmp.Or(o.allow(inputOptions...), sizeErr)))
}
