// Package format is the contract between the engine and the file formats, and holds what the formats share:
// the mapping of a record's fields to columns, and the spelling of times and numbers.
// The formats themselves are the packages text, csv, jsonl, parquet and sequence.
//
// Records pass as [codec.Values], so that nothing here is compiled again for each record type.
package format

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/format/condition"
	"github.com/hibana-go/hibana/internal/storage"
)

// Reader is a format that can be read. It is plain data, since it is shipped to executors.
type Reader interface {
	// Check reports whether the format's options are valid, and can be used for records of type t.
	Check(t reflect.Type) error

	// Read passes the records of a split to yield, a batch at a time, until yield returns false.
	//
	// A batch is not empty, and is only lent: the reader fills the same memory again. What its records point to
	// is never reused. It has at most [BatchLen] records, and ends once they took [BatchBytes] of content,
	// so where it ends depends on the file alone.
	//
	// The records before a fault are passed on first. Only if yield wants more does Read return the error,
	// or call [Scan.OnBad]. So an action that stops early never fails for a record that it does not need.
	Read(ctx context.Context, scan *Scan, yield func(batch codec.Values) bool) error
}

// Preparer is a [Reader] that first looks at a source's files on the driver, for what no task can see in one alone.
type Preparer interface {
	// Prepare returns the reader for the tasks. None of the files is empty.
	Prepare(ctx context.Context, stores *storage.Stores, files []storage.File, record reflect.Type, where []condition.Condition) (Reader, error)
}

// BatchBytes is how much content ends a batch. The record that reaches it is still part of the batch.
const BatchBytes = 1 << 20

// BatchLen returns the most records of type t that a batch holds.
func BatchLen(t *codec.Type) int {
	const most, memory = 1024, 256 << 10 // a batch stays in the processor's second-level cache
	return max(1, min(most, memory/max(t.Size(), 1)))
}

// Writer is a format that can be written. It is plain data, since it is shipped to executors.
type Writer interface {
	// Check reports whether the format's options are valid, and can be used for records of type t.
	Check(t reflect.Type) error
	// NewEncoder starts a file.
	NewEncoder(out Output) (Encoder, error)
}

// Output is a file that is about to be written.
type Output struct {
	To io.Writer
	// Record is the type of the records.
	Record *codec.Type
	// Omit names columns of the record itself, not of a struct in it, that the file leaves out.
	Omit []string
	// Memory is how many bytes the encoder may hold, apart from a single record that is larger.
	// It depends on the settings alone, so the file's content may depend on it.
	Memory int64
	// Reserve tells the memory budget how many bytes the encoder holds now. A small buffer need not be reported.
	Reserve func(bytes int64)
	// Warn raises a warning. The same message is logged once for a save, however many tasks raise it.
	Warn func(message string)
}

// Without returns the fields that an [Output] does not omit.
func Without(fields []Field, omit []string) []Field {
	return slices.DeleteFunc(slices.Clone(fields), func(f Field) bool { return slices.Contains(omit, f.Name) })
}

// Encoder writes records to a file.
type Encoder interface {
	// Encode writes a batch. It keeps nothing of the records but their strings, since the caller may change the rest.
	// A batch may be a single record. How the records are divided into batches must not affect the file.
	Encode(batch codec.Values) error
	// Close finishes the content, and leaves the underlying writer open.
	Close() error
}

// IsBlank reports whether s has nothing but white space.
func IsBlank(s string) bool { return strings.TrimSpace(s) == "" }

// Excerpt quotes the start of a user's text.
func Excerpt(s string) string {
	if short := fmt.Sprintf("%.80s", s); short != s {
		s = short + "…"
	}
	return fmt.Sprintf("%q", s)
}
