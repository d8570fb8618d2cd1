package rdd

import (
	"cmp"
	"context"
	"errors"
	"io"
	"reflect"
	"slices"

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
func (d dataset[T]) SaveAsTextFile(ctx context.Context, dir string, opts ...Option) error {
	return d.h.saveText(ctx, dir, opts, typedInput[T]{})
}

func (h handle) saveText(ctx context.Context, dir string, opts options, in input) error {
	return h.save(ctx, "SaveAsTextFile", dir, opts, opts.allow(outputOptions...),
		saveSink{in: in, format: format.Text{}, compression: opts.text(compressionOption)})
}

// input reads an operator's parent for code that does not know the record type.
type input interface {
	// variable returns a pointer to a new variable of the record type.
	variable() any
	// each puts each record in the variable, and calls yield. It reports whether it reached the end.
	each(c *lineage.Call, variable any, yield func() bool) bool
}

type typedInput[T any] struct{}

func (typedInput[T]) variable() any { return new(T) }

func (typedInput[T]) each(c *lineage.Call, variable any, yield func() bool) bool {
	record := variable.(*T)
	return lineage.Read(c, 0, func(v T) bool {
		*record = v
		return yield()
	})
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
	if err = cmp.Or(err, sink.check()); err == nil {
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
	in          input
	format      outputFormat
	suffix      string
	compression string // of the whole file
	output      storage.Output
}

func (s saveSink) check() error {
	_, err := storage.CompressionNamed(s.compression)
	return cmp.Or(err, s.format.Check(reflect.TypeOf(s.in.variable()).Elem()))
}

func (s saveSink) Drain(c *lineage.Call) []byte {
	attempt, err := c.Stores.NewAttempt(c.Context(), s.output, c.Partition)
	c.Must(err)
	defer attempt.Close()
	record := s.in.variable()
	write, finish := s.create(c, attempt, "", record)
	s.in.each(c, record, write)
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
