package format

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/storage"
)

// Cutter moves each cut to the start of a row. Only a pass from the top can tell which line breaks are inside quotes.
func (o CSV) Cutter(stores *storage.Stores, t reflect.Type) storage.Cutter {
	return func(ctx context.Context, f storage.File, cuts []int64) ([]int64, error) {
		cuts, err := stores.CutText(ctx, f, cuts)
		if err != nil || len(cuts) == 0 || o.SingleLine {
			return cuts, err
		}
		fields, err := csvFields(t)
		if err != nil {
			return nil, err
		}
		layout, err := o.findLayout(ctx, stores, f, fields)
		if err != nil {
			return nil, err
		}
		var moved []int64
		maxRow := stores.MaxRecord()
		r := rows{dialect: layout.dialect}
		scan := Scan{Stores: stores, Split: storage.Split{File: f, End: f.Size}}
		err = scan.eachLine(ctx, func(lines *storage.Lines, line string) (bool, error) {
			if lines.Offset <= layout.dataAfter {
				return true, nil
			}
			if !r.open && lines.Offset >= cuts[0] && lines.Count > 1 {
				moved = append(moved, lines.Offset)
				passed, _ := slices.BinarySearch(cuts, lines.Offset+1)
				cuts = cuts[passed:]
			}
			if r.open || strings.IndexByte(line, '"') >= 0 {
				r.feed(line, lines.Ending())
			}
			return len(cuts) > 0 && len(r.earlier) <= maxRow, nil // the task reports a row that is too long
		})
		return moved, err
	}
}

// Read fills *record with each row of a split that was cut by [CSV.Cutter], and calls yield until it returns false.
func (o CSV) Read(ctx context.Context, scan *Scan, record any, yield func() bool) error {
	dst := reflect.ValueOf(record).Elem()
	fields, err := csvFields(dst.Type())
	if err != nil {
		return err
	}
	layout, err := o.findLayout(ctx, scan.Stores, scan.Split.File, fields)
	if err != nil {
		return err
	}
	d := o.newRowDecoder(layout, fields)
	r := rows{dialect: layout.dialect}
	maxRow := scan.Stores.MaxRecord()
	err = scan.eachLine(ctx, func(lines *storage.Lines, line string) (bool, error) {
		if lines.Offset <= layout.dataAfter {
			return true, nil
		}
		if !r.open {
			scan.offset, scan.line = lines.Offset, lines.Count
		}
		if !r.feed(line, lines.Ending()) {
			if len(r.earlier) <= maxRow {
				return true, nil
			}
			scan.OnBad = nil // there is no telling where the next row starts
			return false, scan.bad(ctx, "", fmt.Errorf("column %d: its quote is not closed within %s", len(r.cells)+1, conf.MaxLineLength.Name))
		}
		if r.isEmpty() && (len(r.cells) == 1 || !d.allNullable) {
			return true, nil
		}
		if err := d.decode(&r, dst); err != nil {
			return true, scan.bad(ctx, r.raw(), err)
		}
		scan.Read.Records++
		return yield(), nil
	})
	if err == nil && r.open {
		r.abandon(errors.New("its quote is never closed"))
		return scan.bad(ctx, strings.TrimRight(r.raw(), "\r\n"), r.err)
	}
	return err
}

// rowDecoder sets a record's fields from a row's cells.
type rowDecoder struct {
	csvLayout
	fields      []field
	parsers     []cellParser
	least, most int  // cells in a row
	allNullable bool // so a row of empty cells is a record
}

func (o CSV) newRowDecoder(layout csvLayout, fields []field) *rowDecoder {
	d := &rowDecoder{csvLayout: layout, fields: fields, allNullable: fields != nil}
	if o.NoHeader {
		for i, f := range fields {
			d.names, d.columns = append(d.names, f.name), append(d.columns, i)
		}
	}
	d.most = len(d.names)
	for d.least = d.most; d.least > 0 && isBlank(d.names[d.least-1]); {
		d.least--
	}
	// Where people separate with semicolons, they also write a thousand as 1.000.
	doubtful := o.Delimiter == 0 && layout.delimiter == ";"
	for _, f := range fields {
		d.parsers = append(d.parsers, o.newCellParser(f.typ, doubtful))
		_, isNullable := nullable(f.typ)
		d.allNullable = d.allNullable && isNullable
	}
	return d
}

func (d *rowDecoder) decode(r *rows, dst reflect.Value) error {
	switch n := len(r.cells); {
	case r.err != nil:
		return r.err
	case d.fields == nil:
		dst.Set(reflect.ValueOf(slices.Clone(r.cells)))
		return nil
	case n < d.least:
		return fmt.Errorf("column %d (%s) is missing: the row %s has %d of %d cells", n+1, strings.TrimSpace(d.names[n]), excerpt(r.raw()), n, d.least)
	case n > d.most:
		return fmt.Errorf("column %d is one too many: the row %s has %d cells, not %d; a cell that holds %q needs quotes",
			d.most+1, excerpt(r.raw()), n, d.most, d.delimiter)
	case n > 1 && d.header != "" && strings.TrimPrefix(r.line, "\uFEFF") == d.header:
		return errors.New("the header is repeated; read the files that were joined one by one, or skip this with OnBadRecord")
	}
	dst.SetZero()
	for i, column := range d.columns {
		if err := d.parsers[i](r.cells[column], d.fields[i].of(dst)); err != nil {
			return fmt.Errorf("column %d (%s): cannot read %s as %v: %w", column+1, strings.TrimSpace(d.names[column]), excerpt(r.cells[column]), d.fields[i].typ, err)
		}
	}
	return nil
}
