// Package sequence reads and writes Hadoop's SequenceFiles of simple keys and values.
//
// A file is a header, which names the classes of the keys and values and ends with 16 bytes chosen for that file,
// and then records. Here and there between records lies a sync mark: the number -1 and those 16 bytes. A reader
// that starts anywhere looks for the next mark. There are three layouts:
//
//   - Plain: a record is its length, its key's length, the key and the value. Lengths are 32 bits, big-endian.
//   - Compressed by record: the same, with each value compressed on its own.
//   - Compressed by block: after every mark come a count of records and four compressed buffers, which hold
//     the lengths of the keys, the keys, the lengths of the values, and the values. These numbers are [varints].
//
// [varints]: https://hadoop.apache.org/docs/stable/api/org/apache/hadoop/io/WritableUtils.html
package sequence

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/hibana-go/hibana/internal/storage"
)

const (
	signature = "SEQ\x06"
	// syncEscape stands where a record's length would, and starts a sync mark.
	syncEscape = "\xff\xff\xff\xff"
	syncSize   = 16
	markSize   = len(syncEscape) + syncSize

	codecPackage = "org.apache.hadoop.io.compress."
)

// Format is a [format.Reader] and a [format.Writer] of pairs. Its fields concern only writing.
type Format struct {
	Compression string
	// ByRecord compresses each value on its own, and not blocks of records.
	ByRecord bool
}

// codecs has the suffix by which package storage knows each of Hadoop's codecs. The first for a suffix is written.
var codecs = []struct{ class, suffix string }{
	{"DefaultCodec", ".deflate"}, {"DeflateCodec", ".deflate"}, {"GzipCodec", ".gz"}, {"BZip2Codec", ".bz2"},
	{"SnappyCodec", ".snappy"}, {"Lz4Codec", ".lz4"}, {"ZStandardCodec", ".zst"},
}

// codec returns the compression to write and its class, or nil and "".
func (f Format) codec() (*storage.Compression, string, error) {
	c, err := storage.CompressionNamed(f.Compression)
	if c == nil && err == nil {
		if f.ByRecord {
			err = errors.New("the option CompressEachRecord needs a Compression")
		}
		return nil, "", err
	}
	for _, known := range codecs {
		if c != nil && c.Suffix == known.suffix {
			return c, codecPackage + known.class, nil
		}
	}
	return nil, "", fmt.Errorf("cannot write a SequenceFile with the compression %q; want deflate, gzip, snappy, lz4, zstd or none", f.Compression)
}

func compressionOf(class string) (*storage.Compression, error) {
	for _, known := range codecs {
		if class == codecPackage+known.class {
			return storage.CompressionWithSuffix(known.suffix), nil
		}
	}
	return nil, fmt.Errorf("its codec %q cannot be read; those for deflate, gzip, bzip2, Snappy, LZ4 and zstd can", class)
}

// Check implements [format.Reader] and [format.Writer].
func (f Format) Check(t reflect.Type) error {
	if t.Kind() != reflect.Struct || !strings.HasPrefix(t.Name(), "Pair[") || t.NumField() != 2 {
		return fmt.Errorf("a SequenceFile holds pairs, and not %v; give each record a key, or the key struct{}{} for none", t)
	}
	for field := range t.Fields() {
		if writableFor(field.Type) == nil {
			return fmt.Errorf("a SequenceFile's %s cannot be %v; want a string, bytes, a signed integer, a float, a bool or struct{}",
				strings.ToLower(field.Name), field.Type)
		}
	}
	_, _, err := f.codec()
	return err
}
