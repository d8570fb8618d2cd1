package storage

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// A Packer compresses and decompresses many short streams in memory, such as the values of a SequenceFile.
// It keeps its encoder and decoder from one to the next. One goroutine uses it at a time.
type Packer struct {
	Compression *Compression

	encoder io.WriteCloser
	decoder io.ReadCloser
	packed  bytes.Reader
	source  *bufio.Reader // reads packed
}

// ErrTooLong is the error of [Packer.Unpack] for a stream that holds more than the limit.
var ErrTooLong = errors.New("the data is too long")

// A restarter is a decoder that can go on to a new stream from the same source.
type restarter interface{ restart() error }

// Pack replaces the content of dst with data, compressed.
func (p *Packer) Pack(dst *bytes.Buffer, data []byte) (err error) {
	dst.Reset()
	if reusable, ok := p.encoder.(interface{ Reset(io.Writer) }); ok {
		reusable.Reset(dst)
	} else if p.encoder, err = p.Compression.Compress(dst); err != nil {
		return err
	}
	_, err = p.encoder.Write(data)
	return errors.Join(err, p.encoder.Close())
}

// Unpack replaces the content of dst with what a compressed stream holds.
func (p *Packer) Unpack(dst *bytes.Buffer, packed []byte, limit int) (err error) {
	dst.Reset()
	if len(packed) == 0 {
		return nil
	}
	if p.source == nil {
		p.source = bufio.NewReader(nil)
	}
	p.packed.Reset(packed)
	p.source.Reset(&p.packed)
	if reusable, ok := p.decoder.(restarter); ok {
		err = reusable.restart()
	} else {
		p.decoder, err = p.Compression.decompress(p.source)
	}
	if err != nil {
		p.decoder = nil
		return err
	}
	if _, err = dst.ReadFrom(io.LimitReader(p.decoder, int64(limit)+1)); dst.Len() > limit {
		return ErrTooLong
	}
	return err
}
