package storage

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

func startsXZ(head []byte) bool { return hasPrefix(head, "\xfd7zXZ\x00") }

func writeXZ(w io.Writer) (io.WriteCloser, error) {
	return xz.WriterConfig{DictCap: 1 << 20}.NewWriter(w) // the encoder holds several times its dictionary
}

// xzReader notices a file that is cut off between two blocks, which the library takes for a clean end.
type xzReader struct {
	decoder *xz.Reader
	source  *xzSource
}

func readXZ(r *bufio.Reader) (io.ReadCloser, error) {
	source := &xzSource{r: r}
	decoder, err := xz.ReaderConfig{DictCap: lzma.MinDictCap}.NewReader(source) // or as much as the file asks for
	return io.NopCloser(xzReader{decoder, source}), err
}

func (r xzReader) Read(p []byte) (int, error) {
	n, err := r.decoder.Read(p)
	if errors.Is(err, io.EOF) && string(r.source.last[:]) != "YZ" { // every stream ends so
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// xzSource remembers the last two bytes that were read, apart from the zeros that may follow a stream.
type xzSource struct {
	r    io.Reader
	last [2]byte
}

func (s *xzSource) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	data := bytes.TrimRight(p[:n], "\x00")
	for _, c := range data[max(len(data)-2, 0):] {
		s.last = [2]byte{s.last[1], c}
	}
	return n, err
}
