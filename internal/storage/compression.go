package storage

import (
	"bufio"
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
	// starts reports whether a file's first bytes are in this format.
	starts     func(head []byte) bool
	decompress func(*bufio.Reader) (io.ReadCloser, error)
	compress   func(io.Writer) (io.WriteCloser, error)
}

var compressions = []*Compression{
	{
		Name: "gzip", Suffix: ".gz", starts: startsGzip,
		decompress: gzipStreams,
		compress:   func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
	},
	{
		Name: "zstd", Suffix: ".zst", starts: startsZstd,
		// Tasks are the parallelism.
		decompress: func(r *bufio.Reader) (io.ReadCloser, error) {
			d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
			return zstdReader{d.IOReadCloser(), d, r}, err
		},
		compress: func(w io.Writer) (io.WriteCloser, error) {
			return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
		},
	},
	{
		Name: "deflate", Suffix: ".deflate", starts: startsZlib,
		decompress: zlibStreams,
		compress:   func(w io.Writer) (io.WriteCloser, error) { return zlib.NewWriter(w), nil },
	},
	{
		Name: "bzip2", Suffix: ".bz2", starts: startsBzip2,
		decompress: func(r *bufio.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil },
	},
	{Name: "snappy", Suffix: ".snappy", starts: startsFramedSnappy, decompress: readSnappy, compress: writeSnappy},
	{Name: "lz4", Suffix: ".lz4", starts: startsFramedLZ4, decompress: readLZ4, compress: writeLZ4},
	{Name: "xz", Suffix: ".xz", starts: startsXZ, decompress: readXZ, compress: writeXZ},
}

type zstdReader struct {
	io.ReadCloser
	decoder *zstd.Decoder
	source  io.Reader
}

func (r zstdReader) restart() error { return r.decoder.Reset(r.source) }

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
	return nil, fmt.Errorf("cannot write the compression %q; want gzip, zstd, deflate, snappy, lz4, xz or none", name)
}

// Compress returns a writer that compresses into w. Its Close leaves w open.
func (c *Compression) Compress(w io.Writer) (io.WriteCloser, error) { return c.compress(w) }

// compressionOf goes by a file's suffix, and for a pipe or another name without one, by its first bytes.
func compressionOf(p Path, head []byte) (*Compression, error) {
	suffix := strings.ToLower(path.Ext(p.Name))
	if slices.Contains(unreadableSuffixes, suffix) {
		return nil, notText(p, suffix)
	}
	if c := compressionBySuffix(p); c != nil {
		return c, nil
	}
	return compressionByContent(p, head)
}

func compressionByContent(p Path, head []byte) (*Compression, error) {
	for _, c := range compressions {
		if c.starts(head) {
			return c, nil
		}
	}
	for _, signature := range unreadableSignatures {
		if hasPrefix(head, signature.start) {
			return nil, notText(p, signature.format)
		}
	}
	return nil, nil
}

func notText(p Path, format string) error {
	return task.Permanent(fmt.Errorf("%s: a %s file cannot be read as text; text may be plain, or compressed once with gzip, zstd, bzip2, deflate, Snappy, LZ4 or xz", p, format))
}

func compressionBySuffix(p Path) *Compression {
	return CompressionWithSuffix(strings.ToLower(path.Ext(p.Name)))
}

// CompressionWithSuffix returns the compression of files that end so, such as ".gz", or nil.
func CompressionWithSuffix(suffix string) *Compression {
	for _, c := range compressions {
		if suffix == c.Suffix {
			return c
		}
	}
	return nil
}
