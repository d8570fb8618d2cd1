package rdd

import (
	"cmp"
	"context"
	"reflect"

	"github.com/hibana-go/hibana/internal/engine/operator"
	"github.com/hibana-go/hibana/internal/format/sequence"
)

const compressEachRecordOption optionKind = "CompressEachRecord"

// SequenceFile returns the keys and values of Hadoop's SequenceFiles, in order. Paths and empty files are as for
// [Context.TextFile]. Files are split at their sync marks, even if they are compressed, so a partition may be empty.
//
// Text and BytesWritable are read as a string or bytes; IntWritable, LongWritable and their variable-length kin as any
// signed integer that holds the value; FloatWritable and DoubleWritable as a float; and BooleanWritable as a bool.
// struct{} stands for NullWritable, and passes over any other class.
//
// Options: [Partitions], [Recursive], [SkipCorruptFiles].
func (c *Context) SequenceFile[K comparable, V any](path string, opts ...Option) PairRDD[K, V] {
	return newPairRDD[K, V](c.owner().sequenceFile(path, opts, reflect.TypeFor[Pair[K, V]]()))
}

func (o *owner) sequenceFile(path string, opts options, pair reflect.Type) handle {
	op := operator.FormatOp{FileReader: opts.fileReader(), Format: sequence.Format{}}
	return o.source("SequenceFile", o.files(path, opts).Splits(op, 0, nil), cmp.Or(opts.allow(inputOptions...), op.Format.Check(pair)))
}

// SaveAsSequenceFile writes pairs as Hadoop's SequenceFiles, called part-NNNNN. The records are those of a PairRDD,
// or [Pair] values, whose keys may then be []byte. The folder is written as by SaveAsTextFile.
//
// A string is written as Text, a slice or array of bytes as BytesWritable, an int or int64 as LongWritable, a smaller
// signed integer as IntWritable, a float as FloatWritable or DoubleWritable, a bool as BooleanWritable, and struct{}
// as NullWritable. With [Compression], blocks of records are compressed, as in Spark.
//
// Options: [CompressEachRecord], and those of SaveAsTextFile.
//
//go:noinline
func (d dataset) SaveAsSequenceFile(ctx context.Context, dir string, opts ...Option) error {
	f := sequence.Format{Compression: valueOf[string](opts, compressionOption), ByRecord: options(opts).has(compressEachRecordOption)}
	// Each open file holds a block in memory.
	return d.h.save(ctx, "SaveAsSequenceFile", dir, opts, operator.Save{Format: f, MaxOpen: 2}, compressEachRecordOption)
}

// CompressEachRecord has SaveAsSequenceFile apply its [Compression] to each value on its own, which Hadoop calls
// RECORD compression. It suits large values; for small ones the default, BLOCK, gives much smaller files.
func CompressEachRecord() Option { return Option{kind: compressEachRecordOption} }
