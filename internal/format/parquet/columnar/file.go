package columnar

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"weak"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 4 + 4 // the footer's length, and the magic
)

// UnsupportedError reports a sound file that uses a part of the format which cannot be read here.
// Any other error of this package means that the file is damaged, or comes from the reader that it was given.
type UnsupportedError string

func (e UnsupportedError) Error() string { return string(e) }

const errEncrypted UnsupportedError = "the file is encrypted; save a copy without encryption, with a tool that has its keys"

// File is what a file's footer says.
type File struct {
	Root *Node
	// Columns are the leaves of Root, in order.
	Columns   []*Node
	RowGroups []RowGroup

	properties []format.KeyValue
	orders     []format.ColumnOrder
	footer     []byte
	size       int64
}

// RowGroup describes some consecutive rows.
type RowGroup struct {
	// FirstRow counts the file's rows before the group.
	FirstRow, Rows int64
	// Offset is where the group's data starts. It is within the file whatever the footer says.
	Offset int64

	chunks   []format.ColumnChunk
	fileSize int64
}

// Range is a part of a file.
type Range struct{ Start, End int64 }

// Len returns the number of bytes in the range.
func (r Range) Len() int64 { return r.End - r.Start }

// Range returns where the chunk of a column lies. It is within the file whatever the footer says.
func (g *RowGroup) Range(column *Node) Range {
	m := &g.chunks[column.Column].MetaData
	start := m.DataPageOffset
	if m.DictionaryPageOffset > 0 && (m.DictionaryPageOffset < start || start == 0) {
		start = m.DictionaryPageOffset
	}
	start = max(0, min(start, g.fileSize))
	return Range{start, start + max(0, min(m.TotalCompressedSize, g.fileSize-start))}
}

// latest is the file that was decoded last. Each split of a file opens it, and a large footer takes milliseconds to decode.
var latest atomic.Pointer[weak.Pointer[File]]

// Open reads the footer of a file. Its first read is of the last guess bytes, and is the only one if they hold the footer.
// Other callers may get the same File, so none may change it.
func Open(r io.ReaderAt, size, guess int64) (*File, error) {
	footer, err := readFooter(r, size, guess)
	if err != nil {
		return nil, err
	}
	if last := latest.Load(); last != nil {
		if f := last.Value(); f != nil && f.size == size && bytes.Equal(f.footer, footer) {
			return f, nil
		}
	}
	f, err := decodeFooter(footer, size)
	if err == nil {
		latest.Store(new(weak.Make(f)))
	}
	return f, err
}

func decodeFooter(footer []byte, size int64) (_ *File, err error) {
	var meta format.FileMetaData
	if err := guard(func() error { return thrift.NewDecoder(compact.NewReaderFromBytes(footer)).Decode(&meta) }); err != nil {
		return nil, fmt.Errorf("its footer cannot be decoded: %w", err)
	}
	if meta.EncryptionAlgorithm.Value != nil {
		return nil, errEncrypted
	}
	f := &File{properties: meta.KeyValueMetadata, orders: meta.ColumnOrders, footer: footer, size: size}
	if f.Root, _, err = parseNode(meta.Schema, 0); err != nil {
		return nil, err
	}
	if f.Columns, err = f.Root.link(nil); err != nil {
		return nil, err
	}
	f.markDurations()

	var rows int64
	for i, g := range meta.RowGroups {
		if len(g.Columns) != len(f.Columns) || rows+g.NumRows < rows {
			return nil, fmt.Errorf("row group %d has %d rows of %d columns, and the schema has %d", i, g.NumRows, len(g.Columns), len(f.Columns))
		}
		group := RowGroup{FirstRow: rows, Rows: g.NumRows, chunks: g.Columns, fileSize: size}
		if len(g.Columns) > 0 {
			group.Offset = max(0, min(g.Columns[0].MetaData.DataPageOffset, size-1))
		}
		f.RowGroups = append(f.RowGroups, group)
		rows += g.NumRows
	}
	return f, nil
}

var compact = new(thrift.CompactProtocol)

func readFooter(r io.ReaderAt, size, guess int64) ([]byte, error) {
	if size < int64(len(magic))+trailerSize {
		return nil, fmt.Errorf("it has only %d bytes", size)
	}
	tail := make([]byte, min(size, max(guess, trailerSize)))
	if err := readAt(r, tail, size-int64(len(tail))); err != nil {
		return nil, err
	}
	tail, trailer := tail[:len(tail)-trailerSize], tail[len(tail)-trailerSize:]
	length := int64(binary.LittleEndian.Uint32(trailer))
	switch end := string(trailer[4:]); {
	case end == encryptedMagic:
		return nil, errEncrypted
	case end != magic:
		return nil, fmt.Errorf("it ends with %q, not %q", end, magic)
	case length > size-trailerSize:
		return nil, fmt.Errorf("its footer of %d bytes is longer than the file", length)
	case length <= int64(len(tail)):
		return tail[int64(len(tail))-length:], nil
	}
	footer := make([]byte, length)
	missing := len(footer) - len(tail)
	copy(footer[missing:], tail)
	return footer, readAt(r, footer[:missing], size-trailerSize-length)
}

func readAt(r io.ReaderAt, p []byte, offset int64) error {
	_, err := io.ReadFull(io.NewSectionReader(r, offset, int64(len(p))), p)
	return err
}

// Property returns the value that the file's writer stored under a key.
func (f *File) Property(key string) (value string, ok bool) {
	for _, p := range f.properties {
		if p.Key == key {
			return p.Value, true
		}
	}
	return "", false
}

// guard turns a library's panic, which damaged input can cause, into an error.
func guard(decode func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = errors.New(fmt.Sprint(p))
		}
	}()
	return decode()
}
