package rdd

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/hibana-go/hibana/internal/engine/operator"
	"github.com/hibana-go/hibana/internal/format"
)

const (
	recursiveOption        optionKind = "Recursive"
	skipCorruptFilesOption optionKind = "SkipCorruptFiles"
	onBadRecordOption      optionKind = "OnBadRecord"
	compressionOption      optionKind = "Compression"
	overwriteOption        optionKind = "Overwrite"
	splitByOption          optionKind = "SplitBy"
	overwriteSplitsOption  optionKind = "OverwriteSplits"
	headerOption           optionKind = "Header"
	delimiterOption        optionKind = "Delimiter"
	backslashEscapesOption optionKind = "BackslashEscapes"
	singleLineOption       optionKind = "SingleLine"
	decimalMarkOption      optionKind = "DecimalMark"
	nullValuesOption       optionKind = "NullValues"
	timeLayoutOption       optionKind = "TimeLayout"
	timeZoneOption         optionKind = "TimeZone"
	encodingOption         optionKind = "Encoding"
	noQuotesOption         optionKind = "NoQuotes"
	lenientOption          optionKind = "Lenient"
)

var (
	inputOptions  = []optionKind{partitionsOption, recursiveOption, skipCorruptFilesOption}
	outputOptions = []optionKind{compressionOption, overwriteOption, splitByOption, overwriteSplitsOption}
	csvOptions    = []optionKind{headerOption, delimiterOption, backslashEscapesOption, decimalMarkOption, noQuotesOption, nullValuesOption,
		timeLayoutOption, timeZoneOption, encodingOption}
	jsonOptions = []optionKind{timeLayoutOption, timeZoneOption, encodingOption}
)

// Recursive has a file source read subfolders too. Without it, a subfolder is an error,
// except that CSV, JSONLines and Parquet always read those called column=value.
func Recursive() Option { return Option{kind: recursiveOption} }

// SkipCorruptFiles has a file source keep the records that come before the damage in a compressed, Parquet or
// sequence file, and log a warning. A file that is missing or cannot be reached still fails the task.
func SkipCorruptFiles() Option { return Option{kind: skipCorruptFilesOption} }

// OnBadRecord has CSV and JSONLines pass f the text of each record that they cannot read, and an error that says
// where it is and why. If f returns nil the record is skipped; otherwise the task fails, as it does without this option.
func OnBadRecord(f func(t *Task, raw string, err error) error) Option {
	if f == nil {
		return Option{kind: onBadRecordOption, err: errNilFunction}
	}
	return Option{kind: onBadRecordOption, value: badRecordFunc(f)}
}

// Compression has a save compress its files: "gzip", "zstd", "deflate", "snappy", "lz4", "xz" or "none", the default.
// Snappy and LZ4 are in Hadoop's framing. A SequenceFile takes all but "xz".
// For Parquet it is "snappy", the default, "zstd", "gzip", "lz4" or "none".
func Compression(codec string) Option { return Option{kind: compressionOption, value: codec} }

// Overwrite lets a save replace its folder. The old data stays until the new is complete, so it may be the job's input.
func Overwrite() Option { return Option{kind: overwriteOption} }

// SplitBy has a save put each record in the subfolder that dir names, such as "day=2026-01-31". A partition has a file
// only in the subfolders that it has records for. T is the record type: for a PairRDD, a [Pair].
//
// A subfolder is always directly under the output: a slash, a leading . or _, and other characters that file systems
// treat specially become %XX, and the empty name becomes %empty.
func SplitBy[T any](dir func(T) string) Option {
	if dir == nil {
		return Option{kind: splitByOption, err: errNilFunction}
	}
	return Option{kind: splitByOption, value: subfolderOption{&subfolderBy[T]{dir}, reflect.TypeOf(dir).In(0)}}
}

// OverwriteSplits lets a save with [SplitBy] add to a folder that exists. It replaces only the subfolders that it writes.
func OverwriteSplits() Option { return Option{kind: overwriteSplitsOption} }

// Header says whether every CSV file starts with the names of its columns. The default is true.
// Without a header, the columns are the record's fields in order.
func Header(present bool) Option { return Option{kind: headerOption, value: present} }

// Delimiter sets what separates CSV cells. By default commas are written, and a file is read with whichever of
// comma, semicolon, tab and | gives its header the record's columns.
func Delimiter(r rune) Option { return Option{kind: delimiterOption, value: r} }

// BackslashEscapes spells a quote inside a quoted CSV cell as \", as Spark does by default, and not as "".
func BackslashEscapes() Option { return Option{kind: backslashEscapesOption} }

// SingleLine promises that no CSV cell holds a line break, and makes a row that breaks the promise a bad record.
// It saves each task from reading backwards to learn whether its part of a file starts inside quotes.
func SingleLine() Option { return Option{kind: singleLineOption} }

// DecimalMark sets the decimal mark of CSV numbers, '.' or ','. In what is read, the other may group thousands.
func DecimalMark(r rune) Option { return Option{kind: decimalMarkOption, value: r} }

// NullValues names CSV cells, such as "NA" or `\N`, that are read as an empty one. The first is written for no value.
func NullValues(cells ...string) Option {
	return Option{kind: nullValuesOption, value: slices.Clone(cells)}
}

// TimeLayout sets how CSV and JSON Lines spell a [time.Time], as a layout for [time.Parse]. By default RFC 3339 is
// written, and the usual spellings that have only one meaning are read. A time without a zone is in UTC,
// or in that of [TimeZone].
//
// With a layout, ISO 8601 is still read. Of several layouts the last is written and is tried first. The others are tried
// too, unless they spell one time as it spells another, as "1/2/2006" and "2/1/2006" do.
func TimeLayout(layout string) Option {
	return Option{kind: timeLayoutOption, value: layout, err: format.CheckLayout(layout)}
}

// timeLayouts returns the layouts that were given, the last one first.
func (opts options) timeLayouts() []string {
	var layouts []string
	for _, o := range slices.Backward(opts) {
		if o.kind == timeLayoutOption {
			layouts = append(layouts, o.value.(string))
		}
	}
	return layouts
}

// TimeZone sets the zone of the times that are read without one, in place of UTC. It also gives meaning to that zone's
// abbreviations, such as PST and PDT. A save to CSV or JSON Lines writes its times in that zone.
func TimeZone(loc *time.Location) Option {
	if loc == nil {
		return Option{kind: timeZoneOption, err: errors.New("the location is nil")}
	}
	return Option{kind: timeZoneOption, value: loc}
}

// Encoding names the character encoding of CSV or JSON Lines files, such as "windows-1252" or "shift_jis".
// The default is UTF-8. An encoding is never guessed, but a byte order mark overrules it.
// A file in another encoding is read as one partition.
func Encoding(name string) Option { return Option{kind: encodingOption, value: name} }

// NoQuotes makes a quote in a CSV cell an ordinary character, as it is in most tab-separated files.
// A save with it fails for a cell that holds the delimiter or a line break.
func NoQuotes() Option { return Option{kind: noQuotesOption} }

// Lenient has a source accept values whose meaning is clear although their type is wrong: a number as text and the
// reverse, "" as a missing value, a CSV row that lacks its last cells or has blank ones to spare,
// and half a surrogate pair as U+FFFD.
func Lenient() Option { return Option{kind: lenientOption} }

// files returns the input of a file source.
func (o *owner) files(path string, opts options) operator.Files {
	least := cmp.Or(opts.number(partitionsOption), min(o.app.Parallelism(), 2)) // as in Spark
	return operator.Files{App: o.app, Path: path, Recursive: opts.has(recursiveOption), MinPartitions: least}
}

func (opts options) fileReader() operator.FileReader {
	return operator.FileReader{SkipCorrupt: opts.has(skipCorruptFilesOption)}
}

// valueOf returns the value of the last option of a kind, or zero.
func valueOf[V any](opts options, kind optionKind) V {
	value, _ := opts.find(kind)
	v, _ := value.(V)
	return v
}
