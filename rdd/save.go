package rdd

import (
	"cmp"
	"context"
	"errors"
	"io"
	"reflect"
	"slices"

	"github.com/hibana-go/hibana/internal/codec"
	"github.com/hibana-go/hibana/internal/format"
	"github.com/hibana-go/hibana/internal/lineage"
	"github.com/hibana-go/hibana/internal/storage"
)

// SaveAsTextFile writes each record as a line: strings and byte slices as they are, a pair as key, tab, value,
// and anything else as [fmt.Sprint] does.
//
// The folder dir gets a file part-NNNNN for each partition, even an empty one, and then _SUCCESS.
// It must not exist, and a save that fails leaves no trace of it.
//
// Options: [Compression], [Overwrite].
func (d dataset) SaveAsTextFile(ctx context.Context, dir string, opts ...Option) error {
	o := options(opts)
	return d.h.save(ctx, "SaveAsTextFile", dir, o, o.allow(outputOptions...), saveSink{format: format.Text{}, compression: o.text(compressionOption)})
}

// save runs a sink whose output is not yet set, unless err is set, and commits what it wrote.
func (h handle) save(ctx context.Context, action, dir string, opts options, err error, sink saveSink) error {
	// Listing the input runs no job, so a folder that exists is still refused at once.
	if _, err := h.numPartitions(ctx); err != nil {
		return err
	}
	mode := storage.RefuseExisting
	if opts.has(overwriteOption) {
		mode = storage.ReplaceAll
	}
	stores := h.sc.driver.Stores
	if err = cmp.Or(err, sink.check(h.recordType().Reflect())); err == nil {
		sink.output, err = stores.BeginOutput(ctx, dir, mode)
	}
	if err != nil {
		return actionError(action, err)
	}
	results, err := h.runJob(ctx, lineage.Job{Action: action, Sink: sink, Settle: true})
	var parts [][]storage.Part
	if err == nil {
		parts, err = decodeResults[[]storage.Part](results)
	}
	if err != nil {
		if abortErr := stores.AbortOutput(ctx, sink.output); abortErr != nil {
			return errors.Join(err, abortErr)
		}
		return err
	}
	if err := stores.CommitOutput(ctx, sink.output, slices.Concat(parts...)); err != nil {
		return actionError(action, err)
	}
	return nil
}

type outputFormat interface {
	Check(record reflect.Type) error
	NewEncoder(w io.Writer, record any) (format.Encoder, error)
}

// saveSink stages a partition's files, and returns their names for the driver to commit.
type saveSink struct {
	format      outputFormat
	suffix      string
	compression string // of the whole file
	output      storage.Output
}

func (s saveSink) check(record reflect.Type) error {
	_, err := storage.CompressionNamed(s.compression)
	return cmp.Or(err, s.format.Check(record))
}

func (s saveSink) Drain(c *lineage.Call) []byte {
	attempt, err := c.Stores.NewAttempt(c.Context(), s.output, c.Partition)
	c.Must(err)
	defer attempt.Close()
	record := c.InputType(0).Make(1)
	write, finish := s.create(c, attempt, "", record.Reflect().Index(0).Addr().Interface())
	c.ReadEach(0, func(one codec.Values) bool {
		record.CopyFrom(one)
		return write()
	})
	finish()
	parts, err := attempt.Finish()
	c.Must(err)
	c.Metrics.Output.Bytes += attempt.BytesWritten
	return encodeResult(c, parts)
}

// create starts a file. write adds what record points to, and always reports true.
func (s saveSink) create(c *lineage.Call, attempt *storage.Attempt, subfolder string, record any) (write func() bool, finish func()) {
	compression, err := storage.CompressionNamed(s.compression)
	c.Must(err)
	file, err := attempt.CreateCompressed(subfolder, s.suffix, compression)
	c.Must(err)
	encoder, err := s.format.NewEncoder(file, record)
	c.Must(err)
	write = func() bool {
		c.Metrics.Output.Records++
		c.Returned(encoder.Encode())
		return true
	}
	return write, func() {
		c.Must(encoder.Close())
		c.Must(file.Close())
	}
}
