package storage

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

// padding may follow a compressed stream. Tapes and block devices add zeros, and scripts add a line break.
const padding = "\x00\r\n"

// streams decompresses one stream after another, as cat or "hdfs dfs -getmerge" joins them.
type streams struct {
	io.ReadCloser               // the decoder, which reads no further than the end of its stream
	source        *bufio.Reader // what the decoder reads
	nextHeader    func() error  // has the decoder read the next stream's header
}

func gzipStreams(source *bufio.Reader) (io.ReadCloser, error) {
	d := new(gzip.Reader)
	restart := func() error {
		err := d.Reset(source)
		d.Multistream(false)
		return err
	}
	return &streams{d, source, restart}, restart()
}

func zlibStreams(source *bufio.Reader) (io.ReadCloser, error) {
	d, err := zlib.NewReader(source)
	return &streams{d, source, func() error { return d.(zlib.Resetter).Reset(source, nil) }}, err
}

func (s *streams) restart() error { return s.nextHeader() }

func (s *streams) Read(p []byte) (int, error) {
	for {
		n, err := s.ReadCloser.Read(p)
		if err != io.EOF { // only a bare EOF is a clean end
			return n, err
		}
		if n > 0 {
			return n, nil // the decoder repeats its EOF
		}
		if err := s.skipPadding(); err != nil {
			return 0, err
		}
		if err := s.nextHeader(); err != nil {
			if errors.Is(err, io.EOF) {
				err = io.ErrUnexpectedEOF
			}
			return 0, fmt.Errorf("what follows the end of a stream is not another: %w", err)
		}
	}
}

// skipPadding returns [io.EOF] if nothing else is left.
func (s *streams) skipPadding() error {
	for {
		c, err := s.source.ReadByte()
		if err != nil {
			return err
		}
		if strings.IndexByte(padding, c) < 0 {
			return s.source.UnreadByte()
		}
	}
}
