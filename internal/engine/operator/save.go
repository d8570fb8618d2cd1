package operator

import (
	"cmp"
	"errors"
	"io"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/engine/action"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/engine/plan"
	"github.com/hibana-go/hibana/internal/format"
	"github.com/hibana-go/hibana/internal/storage"
)

// Save says how to write an RDD's files. It is shipped to executors.
type Save struct {
	Format format.Writer
	Suffix string
	// Compression is that of the whole file.
	Compression string
	Folders     Folders
	// MaxOpen is how many files one task may have open.
	MaxOpen int
	// FileSize is the size in bytes that files should have, or 0 for a file for each partition.
	FileSize int64
}

// Destination says where a save goes. It stays on the driver.
type Destination struct {
	Dir  string
	Mode storage.SaveMode
	// Checks run in order once the files are staged. An error abandons the save.
	Checks []func() error
}

// Run writes the action's RDD. Tasks write in a staging folder, and the driver commits one attempt's files for each partition.
func (s Save) Run(a *action.Action, to Destination) (err error) {
	if s.needsShape(a.Type()) {
		return s.runShaped(a, to)
	}
	ctx, stores := a.Context(), a.App.Stores
	table, err := s.check(a.Type(), to.Mode)
	if err != nil {
		return a.Blame(err)
	}
	output, err := stores.BeginOutput(ctx, to.Dir, to.Mode)
	if err != nil {
		return a.Blame(err)
	}
	// This does nothing after a commit. It is deferred because a check may panic.
	defer func() {
		if abortErr := stores.AbortOutput(ctx, output); abortErr != nil {
			err = errors.Join(err, abortErr)
		}
	}()
	if err := stores.CheckTable(ctx, output, table); err != nil {
		return a.Blame(err)
	}
	files, err := s.stage(a, output)
	if err != nil {
		return err
	}
	for _, check := range to.Checks {
		if err := check(); err != nil {
			return a.Blame(err)
		}
	}
	replaced, err := stores.CommitTable(ctx, output, files.Parts, table)
	if err != nil {
		return a.Blame(err)
	}
	logSave(a.App.Log(), output.Dir, files, replaced)
	return nil
}

// check reports whether records of a type can be saved. It returns the layout that the old data must have,
// or nil if any will do.
func (s Save) check(records *codec.Type, mode storage.SaveMode) (*storage.Table, error) {
	_, err := storage.CompressionNamed(s.Compression)
	if err = cmp.Or(err, s.Format.Check(records.Reflect())); err != nil {
		return nil, err
	}
	columns, err := s.Folders.bind(records)
	if err != nil {
		return nil, err
	}
	if len(columns.omitted) > 0 { // not every type can do without a column
		if _, err := s.Format.NewEncoder(trialOutput(io.Discard, records, columns.omitted)); err != nil {
			return nil, err
		}
	}
	if keepsTable := mode == storage.AddFiles || mode == storage.ReplaceSelected; !keepsTable || s.Folders.Subfolder != nil {
		return nil, nil
	}
	columns.table.Suffix = s.Suffix
	return &columns.table, nil
}

// staged is what some tasks have written.
type staged struct {
	Parts          []storage.Part
	Records, Bytes int64
}

// stage runs the jobs that write the files.
func (s Save) stage(a *action.Action, output storage.Output) (staged, error) {
	if !output.Dir.IsLocal() {
		s.MaxOpen = 1 // an upload holds megabytes
	}
	if s.FileSize > 0 {
		return s.stageSized(a, output)
	}
	return gatherStaged(a, saveSink{Save: s, output: output, records: a.RDD().Records})
}

func gatherStaged(a *action.Action, sink saveSink) (all staged, err error) {
	results, err := a.Gather(plan.Job{Sink: sink, Settle: true})
	if err != nil {
		return all, err
	}
	each, err := decodeResults[staged](results)
	for _, one := range each {
		all = staged{append(all.Parts, one.Parts...), all.Records + one.Records, all.Bytes + one.Bytes}
	}
	return all, err
}

// saveSink stages a partition's files, and returns their names for the driver to commit.
type saveSink struct {
	Save
	output  storage.Output
	records plan.Records
	// sized is nil unless the save has a FileSize.
	sized *filePlan
}

func (s saveSink) Drain(c *executor.Call) []byte {
	attempt, err := c.Stores().NewAttempt(c.Context(), s.output, c.Partition)
	c.Must(err)
	defer attempt.Close()
	records := codec.TypeOf(s.records.Reflect())
	columns, err := s.Folders.bind(records)
	c.Must(err)
	w := partitionWriter{Save: s.Save, call: c, attempt: attempt, recordType: records, omitted: columns.omitted, memory: c.Workspace().Budget.Account(0)}
	defer w.memory.Release()
	c.Workspace().Budget.Claim(w.fileMemory())
	switch {
	case s.sized != nil:
		w.writePlanned(s.sized)
	case s.Folders.any():
		w.writeSplit(s.Folders.newNamer(c))
	default:
		// Empty files would pile up in a table that is added to. One still tells readers the columns.
		w.writeAll(s.output.Mode != storage.AddFiles || c.Partition == 0)
	}
	parts, err := attempt.Finish()
	c.Must(err)
	c.Metrics.Output.Bytes += attempt.BytesWritten
	c.Metrics.Output.Records += w.records
	return encodeResult(c, staged{parts, w.records, attempt.BytesWritten})
}
