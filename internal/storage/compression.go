package storage

import (
	"bytes"
	"compress/bzip2"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/hibana-go/hibana/internal/task"
)

// Compression is a format that compresses a whole file.
type Compression struct {
	Name, Suffix string
	// magic starts such a file and no valid UTF-8 text.
	magic      string
	decompress func(io.Reader) (io.ReadCloser, error)
	compress   func(io.Writer) (io.WriteCloser, error)
}

var compressions = []*Compression{
	{
		Name: "gzip", Suffix: ".gz", magic: "\x1f\x8b",
		decompress: func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
		compress:   func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
	},
	{
		Name: "zstd", Suffix: ".zst", magic: "\x28\xb5\x2f\xfd",
		// Tasks are the parallelism.
		decompress: func(r io.Reader) (io.ReadCloser, error) {
			d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
			return d.IOReadCloser(), err
		},
		compress: func(w io.Writer) (io.WriteCloser, error) {
			return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
		},
	},
	{
		Name: "deflate", Suffix: ".deflate",
		decompress: zlib.NewReader,
		compress:   func(w io.Writer) (io.WriteCloser, error) { return zlib.NewWriter(w), nil },
	},
	{
		Name: "bzip2", Suffix: ".bz2",
		decompress: func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil },
	},
}

// unreadable are suffixes of files that would read as nonsense.
var unreadable = []string{".7z", ".br", ".lz4", ".lzma", ".lzo", ".rar", ".snappy", ".tar", ".tgz", ".xls", ".xlsx", ".xz", ".zip", ".parquet"}

// CompressionNamed returns a compression that can be written, or nil for "" and "none".
func CompressionNamed(name string) (*Compression, error) {
	name = strings.ToLower(name)
	if name == "" || name == "none" || name == "uncompressed" {
		return nil, nil
	}
	for _, c := range compressions {
		if c.compress != nil && (name == c.Name || name == c.Suffix[1:]) {
			return c, nil
		}
	}
	return nil, fmt.Errorf("cannot write the compression %q; want gzip, zstd, deflate or none", name)
}

// Compress returns a writer that compresses into w. Its Close leaves w open.
func (c *Compression) Compress(w io.Writer) (io.WriteCloser, error) { return c.compress(w) }

// compressionOf goes by a file's suffix, and for a pipe or another name without one, by its first bytes.
func compressionOf(p Path, head []byte) (*Compression, error) {
	suffix := strings.ToLower(path.Ext(p.Name))
	if slices.Contains(unreadable, suffix) {
		return nil, task.Permanent(fmt.Errorf("%s: a %s file cannot be read as text; text may be plain, or compressed with gzip, zstd, bzip2 or deflate", p, suffix))
	}
	if c := compressionBySuffix(p); c != nil {
		return c, nil
	}
	for _, c := range compressions {
		if c.magic != "" && bytes.HasPrefix(head, []byte(c.magic)) {
			return c, nil
		}
	}
	return nil, nil
}

func compressionBySuffix(p Path) *Compression {
	suffix := strings.ToLower(path.Ext(p.Name))
	for _, c := range compressions {
		if suffix == c.Suffix {
			return c
		}
	}
	return nil
}
