package rdd

const (
	recursiveOption        optionKind = "Recursive"
	skipCorruptFilesOption optionKind = "SkipCorruptFiles"
	compressionOption      optionKind = "Compression"
	overwriteOption        optionKind = "Overwrite"
)

var (
	inputOptions  = []optionKind{partitionsOption, recursiveOption, skipCorruptFilesOption}
	outputOptions = []optionKind{compressionOption, overwriteOption}
)

// Recursive has a file source read subfolders too. Without it, a subfolder is an error.
func Recursive() Option { return Option{kind: recursiveOption} }

// SkipCorruptFiles has a file source keep the records that come before the damage in a compressed or Parquet file,
// and log a warning. A file that is missing or cannot be reached still fails the task.
func SkipCorruptFiles() Option { return Option{kind: skipCorruptFilesOption} }

// Compression has a save compress its files: "gzip", "zstd", "deflate" or "none", the default.
// For Parquet it is "snappy", the default, "zstd", "gzip", "lz4" or "none".
func Compression(codec string) Option { return Option{kind: compressionOption, value: codec} }

// Overwrite lets a save replace its folder. The old data stays until the new is complete, so it may be the job's input.
func Overwrite() Option { return Option{kind: overwriteOption} }

// text returns the value of an option that holds a string, or "".
func (opts options) text(kind optionKind) string {
	value, _ := opts.find(kind)
	s, _ := value.(string)
	return s
}
