package sequence

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/format"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/task"
)

// Read implements [format.Reader]. A split has the records that follow each sync mark that starts in it,
// and the first split also those before any mark.
func (Format) Read(ctx context.Context, scan *format.Scan, yield func(codec.Values) bool) error {
	r := &reader{scan: scan, yield: yield, batch: scan.Record.Make(format.BatchLen(scan.Record))}
	r.pairs = r.batch.Reflect()
	scan.Position = func(i int) string { return fmt.Sprint("offset ", r.offsets[i]) }
	defer r.close()
	if err := r.open(ctx, 0); err != nil {
		return err
	}
	if r.header = readHeader(&r.cursor); r.err != nil {
		return r.explain(r.err)
	}
	if err := r.bind(scan.Record.Reflect()); err != nil {
		return task.Permanent(fmt.Errorf("%s: %w", scan.Split.File.Path, err))
	}
	if start := scan.Split.Start; start > r.offset {
		if err := r.open(ctx, start); err != nil {
			return err
		}
	}
	if scan.Split.Start > 0 && !r.find(r.header.mark(), scan.Split.End) {
		return r.explain(r.err)
	}
	err := r.readRecords()
	if errors.Is(err, errStopped) || r.flush() != nil {
		return nil
	}
	return r.explain(err)
}

var errStopped = errors.New("no more records are wanted")

type reader struct {
	cursor
	scan   *format.Scan
	input  *storage.Input
	header header
	// start is the offset of the record or block that is being read.
	start int64

	key, value *writable
	packer     storage.Packer
	unpacked   [4]bytes.Buffer

	yield   func(codec.Values) bool
	batch   codec.Values
	pairs   reflect.Value // the batch
	offsets []int64       // of the records in the batch
	content int           // their bytes
}

func (r *reader) open(ctx context.Context, offset int64) (err error) {
	r.close()
	file := r.scan.Split.File
	if r.input, err = r.scan.Stores.OpenInput(ctx, file, offset); err == nil {
		const bufferSize, headerRoom = 64 << 10, 1 << 10
		size := bufferSize
		if offset < r.scan.Split.Start-bufferSize { // only the header is wanted from here
			size = headerRoom
		}
		r.cursor = cursor{in: bufio.NewReaderSize(r.input, size), offset: offset, size: file.Size, limit: max(r.scan.Stores.MaxRecord(), headerRoom)}
		r.start = offset
	}
	return err
}

func (r *reader) close() {
	if r.input != nil {
		r.scan.BytesRead += r.input.BytesRead
		_ = r.input.Close() // nothing that was read depends on it
		r.input = nil
	}
}

// bind matches the header with the type of the pairs.
func (r *reader) bind(pair reflect.Type) error {
	var keyErr, valueErr, codecErr error
	r.key, keyErr = readerOf("keys", r.header.keyClass, pair.Field(0).Type)
	r.value, valueErr = readerOf("values", r.header.valueClass, pair.Field(1).Type)
	if r.header.codec != "" {
		r.packer.Compression, codecErr = compressionOf(r.header.codec)
	}
	return cmp.Or(keyErr, valueErr, codecErr)
}

// explain tells damage, which may be skipped, from a record that is sound and cannot be taken.
func (r *reader) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, storage.ErrTooLong):
		err = task.Permanent(fmt.Errorf("a record or block has over %d bytes (%s)", r.limit, conf.MaxLineLength.Name))
	case !task.IsPermanent(err):
		return r.input.Blame("sequence", fmt.Errorf("at offset %d: %w", r.start, err))
	}
	return fmt.Errorf("%s, offset %d: %w", r.scan.Split.File.Path, r.start, err)
}

func (r *reader) readRecords() (err error) {
	for r.offset < r.size && err == nil {
		r.start = r.offset
		length := r.word()
		switch {
		case r.err != nil:
			return r.err
		case length != -1 && r.header.byBlock:
			return errors.New("a block has no sync mark")
		case length != -1:
			err = r.readRecord(length)
		// The mark that ends the split is checked too: if it is damaged, the next split will not find it.
		case !bytes.Equal(r.take(syncSize), r.header.sync[:]):
			return cmp.Or(r.err, errors.New("a sync mark differs from the header's"))
		case r.start >= r.scan.Split.End:
			return nil
		case r.header.byBlock && r.offset < r.size:
			err = r.readBlock()
		}
	}
	return err
}

func (r *reader) readRecord(length int64) error {
	keyLength := r.word()
	record := r.take(length)
	if r.err != nil || keyLength < 0 || keyLength > length {
		return cmp.Or(r.err, errLength)
	}
	key, value := record[:keyLength], record[keyLength:]
	if r.header.codec != "" && r.value != nullWritable {
		if err := r.packer.Unpack(&r.unpacked[0], value, r.limit); err != nil {
			return err
		}
		value = r.unpacked[0].Bytes()
	}
	return r.add(key, value)
}

func (r *reader) readBlock() error {
	// Hadoop writes two marks in a row when a program asks for one between blocks.
	if next, _ := r.in.Peek(markSize); bytes.Equal(next, r.header.mark()) {
		return nil
	}
	count := r.varint()
	for i := range r.unpacked {
		packed := r.take(r.varint())
		if err := cmp.Or(r.err, r.packer.Unpack(&r.unpacked[i], packed, r.limit)); err != nil {
			return err
		}
	}
	keys := column{r.unpacked[0].Bytes(), r.unpacked[1].Bytes()}
	values := column{r.unpacked[2].Bytes(), r.unpacked[3].Bytes()}
	for range count {
		key, keyErr := keys.next()
		value, valueErr := values.next()
		if err := cmp.Or(keyErr, valueErr); err != nil {
			return err
		}
		if err := r.add(key, value); err != nil {
			return err
		}
	}
	if keys.size()+values.size() > 0 {
		return errors.New("a block has more records than it says")
	}
	return nil
}

// column is the keys or the values of a block.
type column struct{ lengths, data []byte }

func (c *column) size() int { return len(c.lengths) + len(c.data) }

func (c *column) next() (item []byte, err error) {
	n, rest, err := cutVarint(c.lengths)
	if err != nil || n < 0 || n > int64(len(c.data)) {
		return nil, errLength
	}
	item, c.lengths, c.data = c.data[:n], rest, c.data[n:]
	return item, nil
}

func (r *reader) add(key, value []byte) error {
	pair := r.pairs.Index(len(r.offsets))
	if err := cmp.Or(r.key.read(key, pair.Field(0)), r.value.read(value, pair.Field(1))); errors.Is(err, errLength) {
		return err
	} else if err != nil {
		return task.Permanent(err)
	}
	r.offsets = append(r.offsets, r.start)
	r.content += len(key) + len(value)
	if len(r.offsets) == r.batch.Len() || r.content >= format.BatchBytes {
		return r.flush()
	}
	return nil
}

func (r *reader) flush() error {
	if len(r.offsets) > 0 && !r.yield(r.batch.Sub(0, len(r.offsets))) {
		return errStopped
	}
	r.offsets, r.content = r.offsets[:0], 0
	return nil
}
