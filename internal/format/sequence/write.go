package sequence

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"

	"github.com/zeebo/xxh3"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/format"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/task"
)

// These are Hadoop's defaults.
const (
	syncInterval = 100 << 10
	blockSize    = 1_000_000
)

// encoder writes a run at a time: the records between two sync marks.
type encoder struct {
	to         io.Writer
	header     header
	started    bool // whether the header is written
	key, value *writable
	packer     storage.Packer
	packed     bytes.Buffer

	run          []byte
	keys, values column // of the block, or of one record
	count        int    // of the records in the block
	blockSize    int
}

// NewEncoder implements [format.Writer].
func (f Format) NewEncoder(out format.Output) (format.Encoder, error) {
	compression, class, err := f.codec()
	pair := out.Record.Reflect()
	e := &encoder{
		to: out.To, key: writableFor(pair.Field(0).Type), value: writableFor(pair.Field(1).Type),
		packer: storage.Packer{Compression: compression}, blockSize: int(min(blockSize, max(out.Memory/2, syncInterval))),
	}
	e.header = header{
		keyClass: writablePackage + e.key.class, valueClass: writablePackage + e.value.class,
		codec: class, byBlock: class != "" && !f.ByRecord,
	}
	if e.header.byBlock {
		out.Reserve(2 * int64(e.blockSize))
	}
	return e, err
}

func (e *encoder) Encode(batch codec.Values) error {
	add := e.addRecord
	if e.header.byBlock {
		add = e.addToBlock
	}
	pairs := batch.Reflect()
	for i := range batch.Len() {
		if err := add(pairs.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (e *encoder) addRecord(pair reflect.Value) error {
	e.keys.data = e.key.encode(e.keys.data[:0], pair.Field(0))
	e.values.data = e.value.encode(e.values.data[:0], pair.Field(1))
	key, value := e.keys.data, e.values.data
	if e.header.codec != "" {
		if err := e.packer.Pack(&e.packed, value); err != nil {
			return err
		}
		value = e.packed.Bytes()
	}
	if err := checkSize(len(key) + len(value)); err != nil {
		return err
	}
	e.run = be.AppendUint32(be.AppendUint32(e.run, uint32(len(key)+len(value))), uint32(len(key)))
	e.run = append(append(e.run, key...), value...)
	if len(e.run) < syncInterval {
		return nil
	}
	return e.writeRun()
}

func (c *column) add(w *writable, v reflect.Value) {
	before := len(c.data)
	c.data = w.encode(c.data, v)
	c.lengths = appendLength(c.lengths, len(c.data)-before)
}

func (e *encoder) addToBlock(pair reflect.Value) error {
	e.keys.add(e.key, pair.Field(0))
	e.values.add(e.value, pair.Field(1))
	e.count++
	if e.keys.size()+e.values.size() < e.blockSize {
		return nil
	}
	return e.writeBlock()
}

func (e *encoder) writeBlock() error {
	if err := checkSize(e.keys.size() + e.values.size()); err != nil {
		return err
	}
	e.run, e.count = appendLength(e.run, e.count), 0
	for _, buffer := range []*[]byte{&e.keys.lengths, &e.keys.data, &e.values.lengths, &e.values.data} {
		if err := e.packer.Pack(&e.packed, *buffer); err != nil {
			return err
		}
		e.run = append(appendLength(e.run, e.packed.Len()), e.packed.Bytes()...)
		*buffer = (*buffer)[:0]
	}
	return e.writeRun()
}

func checkSize(n int) error {
	if n >= math.MaxInt32 {
		return task.Permanent(fmt.Errorf("a record of about %d bytes is over a SequenceFile's limit of 2 GiB", n))
	}
	return nil
}

// writeRun writes what has been gathered, after a sync mark or the header.
func (e *encoder) writeRun() error {
	var lead []byte
	if !e.started {
		// Hadoop takes random bytes. A hash of the first run makes every attempt write the same file.
		e.header.sync = xxh3.Hash128(e.run).Bytes()
		lead = e.header.encode()
	}
	mark := e.header.mark()
	if len(e.run) > 0 && (e.started || e.header.byBlock) {
		lead = append(lead, mark...)
	}
	if bytes.Contains(e.run, mark) {
		return task.Permanent(errors.New("a record holds a SequenceFile that starts as this one does, and readers would take its sync marks for this one's; put that record first, or in a file of its own"))
	}
	_, err := e.to.Write(lead)
	if err == nil {
		_, err = e.to.Write(e.run)
	}
	e.run, e.started = e.run[:0], true
	return err
}

func (e *encoder) Close() error {
	if e.count > 0 {
		return e.writeBlock()
	}
	return e.writeRun()
}
