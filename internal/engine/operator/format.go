package operator

import (
	"fmt"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/format"
	"github.com/hibana-go/hibana/internal/format/badrecords"
	"github.com/hibana-go/hibana/internal/format/condition"
	"github.com/hibana-go/hibana/internal/format/hive"
	"github.com/hibana-go/hibana/internal/format/row"
	"github.com/hibana-go/hibana/internal/storage"
)

// BadRecordHandler is the typed half of the option OnBadRecord.
type BadRecordHandler interface {
	// Handle gets a record that cannot be read, and returns nil to skip it.
	Handle(c *executor.Call, raw string, err error) error
}

// FormatOp returns the records of a split in some format.
type FormatOp struct {
	FileReader
	Format format.Reader
	// OnBad is nil if a bad record fails the task.
	OnBad BadRecordHandler
	// BadRecords is nil unless bad records are kept in files.
	BadRecords *badrecords.Folder
	// Where and LaxFolders are those of [format.Scan].
	Where      []condition.Condition
	LaxFolders bool
}

// Compute implements [executor.UntypedOp].
func (o FormatOp) Compute(c *executor.Call, yield func(codec.Values) bool) bool {
	scan := &format.Scan{Stores: c.Stores(), Split: c.Split().(storage.Split), Record: c.Type(), Memory: c.Workspace().Limits.Buffer, Warn: c.Warn}
	defer claimDecoder(c, scan.Split.File)()
	unfilled := map[string]string{}
	scan.Unfilled = func(field, message string) { unfilled[field] = message }
	if o.OnBad != nil {
		scan.OnBad = func(raw string, err error) error { return o.OnBad.Handle(c, raw, err) }
	}
	scan.Where, scan.LaxFolders = o.Where, o.LaxFolders
	var bad *badrecords.Writer
	if o.BadRecords != nil {
		bad = o.BadRecords.Attach(c.Context(), scan)
		defer bad.Abort()
	}
	defer func() { c.Metrics.Input.Bytes += scan.BytesRead }()
	more, empty := true, true
	position := func() string {
		if scan.Position == nil {
			return scan.Split.File.Path.String()
		}
		return fmt.Sprintf("%s, %s", scan.Split.File.Path, scan.Position(c.Cursor()))
	}
	var folders hive.Folders // a reader gives them to the fields of a struct, but a Row has none
	if row.Is(c.Type().Reflect()) {
		folders = hive.FoldersOf(scan.Split.File)
	}
	o.read(c, position, func() error {
		return o.Format.Read(c.Context(), scan, func(batch codec.Values) bool {
			addFolders(batch, folders)
			more, empty = c.YieldBatch(batch, yield), false
			return more
		})
	})
	if bad != nil {
		c.Must(bad.Commit(more))
	}
	if more && (empty || len(unfilled) > 0) {
		c.Suspect(unfilled, empty)
	}
	return more
}

// addFolders gives each [row.Row] of a batch the columns of its folders that it lacks, as text.
func addFolders(batch codec.Values, folders hive.Folders) {
	for _, f := range folders {
		var value row.Value
		if !f.Null {
			value = row.Value{Kind: row.String, Text: f.Text}
		}
		for i := range batch.Len() {
			r := format.At[row.Row](format.AddressOf(batch.At(i)))
			*r = r.With(f.Column, value)
		}
	}
}
