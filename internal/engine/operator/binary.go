package operator

import (
	"context"
	"fmt"

	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/storage"
)

// ReadWhole passes yield the path of each file of the call's split, and what read makes of it.
func (r FileReader) ReadWhole(c *executor.Call, read func(context.Context, storage.File) ([]byte, error), yield func(path string, data []byte) bool) bool {
	files, more := c.Split().([]storage.File), true
	for i := 0; i < len(files) && more; i++ {
		f := files[i]
		r.read(c, f.Path.String, func() error {
			c.Check()
			data, err := read(c.Context(), f)
			if err == nil {
				c.Metrics.Input.Records++
				c.Metrics.Input.Bytes += f.Size
				c.Workspace().Budget.Handle(len(data))
				more = yield(f.Path.String(), data)
			}
			return err
		})
	}
	return more
}

// BinaryRecordsOp cuts a split into records of one size.
type BinaryRecordsOp struct {
	FileReader
	Size int
}

// Compute implements [executor.Op].
func (o BinaryRecordsOp) Compute(c *executor.Call, out executor.Yield) bool {
	yield := out.(func([]byte) bool)
	split := c.Split().(storage.Split)
	records, err := c.Stores().OpenRecords(c.Context(), split, o.Size)
	if err != nil {
		o.check(c, err)
		return true
	}
	defer func() {
		c.Metrics.Input.Bytes += records.BytesRead()
		_ = records.Close() // it was only read
	}()
	more := true
	position := func() string { return fmt.Sprintf("%s, record at offset %d", split.File.Path, records.Offset) }
	o.read(c, position, func() error {
		return records.Each(func(record []byte) bool {
			c.Check()
			c.Metrics.Input.Records++
			more = yield(record)
			return more
		})
	})
	return more
}
