package operator

import (
	"io"
	"slices"
	"strings"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/engine/executor"
	"github.com/hibana-go/hibana/internal/format"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/sys/openfiles"
)

// partitionWriter writes the files of one attempt.
type partitionWriter struct {
	Save
	call       *executor.Call
	attempt    *storage.Attempt
	recordType *codec.Type
	omitted    []string       // the columns that are in the folders' names
	memory     memory.Account // of the encoders
	records    int64          // written so far
}

// writeAll writes one file, or none if there are no records and keepEmpty is false.
func (w *partitionWriter) writeAll(keepEmpty bool) {
	var file *partFile
	if keepEmpty {
		file = w.create("")
	}
	w.call.ReadValues(0, func(batch codec.Values) bool {
		if file == nil {
			file = w.create("")
		}
		file.write(batch)
		return true
	})
	file.close()
}

// writeSplit writes the records of the first few subfolders as they come. It sorts the rest by subfolder
// and writes one file at a time, so that any number of subfolders takes bounded memory and few open files.
// Which way a subfolder goes makes no difference to its file, so it may depend on how many files other tasks have open.
func (w *partitionWriter) writeSplit(folders *folderNamer) {
	c := w.call
	rest := c.Workspace().NewSorter(shuffle.Order{})
	defer rest.Close()
	var names []string
	var files []*partFile
	var spare openfiles.Spare
	defer spare.Release()
	mayOpen := w.MaxOpen
	one := shuffle.Batch{Keys: make([]string, 1), Values: make([][]byte, 1)}
	c.ReadEach(0, func(record codec.Values) bool {
		name := folders.of(record)
		i := slices.Index(names, name)
		if i < 0 && len(names) > 0 && len(names) < mayOpen && !spare.Take() {
			mayOpen = len(names) // for good, since a subfolder's records must all go the same way
		}
		if i < 0 && len(names) < mayOpen {
			if len(names) == 1 {
				c.Workspace().Budget.Claim(int64(w.MaxOpen-1) * w.fileMemory())
			}
			i, names, files = len(names), append(names, name), append(files, w.create(name))
		}
		if i >= 0 {
			files[i].write(record)
			return true
		}
		encoded, err := record.Append(frame.Reuse(one.Values[0]))
		c.Returned(err)
		c.Workspace().Budget.Handle(len(encoded))
		one.Keys[0], one.Values[0] = name, encoded
		return rest.AddBatch(&one)
	})
	for _, file := range files {
		file.close()
	}
	clear(files)
	spare.Release()
	w.writeSorted(rest.Sorted, func(name string) string { return name })
}

// writePlanned writes the files that a plan gives to the task. Their records come through a shuffle.
func (w *partitionWriter) writePlanned(p *filePlan) {
	c := w.call
	w.writeSorted(routedInput(c), p.folderOfKey)
	if w.records == 0 && c.Partition == 0 && !w.Folders.any() { // the file tells readers the columns
		w.create("").close()
	}
}

// writeSorted writes a file for each run of encoded records that have one key.
func (w *partitionWriter) writeSorted(records shuffle.Input, folderOf func(key string) string) {
	var current string
	var file *partFile
	record := w.recordType.Make(1)
	records(func(b *shuffle.Batch) bool {
		for i, key := range b.Keys {
			if file == nil || key != current || w.isOversized(file) {
				file.close()
				current = strings.Clone(key)
				file = w.create(folderOf(current))
			}
			_, err := record.Share(b.Values[i])
			w.call.Must(err)
			file.write(record)
		}
		return true
	})
	file.close()
}

// isOversized reports whether a file has turned out so much larger than was planned that another should follow it.
func (w *partitionWriter) isOversized(f *partFile) bool {
	return w.FileSize > 0 && w.attempt.BytesWritten-f.start-w.FileSize > w.FileSize/2
}

// fileMemory returns about what an open file holds outside the budget.
func (w *partitionWriter) fileMemory() int64 {
	const compressor = 4 << 20
	switch compression, _ := storage.CompressionNamed(w.Compression); {
	case compression == nil:
		return 2 * format.FlushSize
	case hasLargeWindow(compression.Suffix):
		return windowedCodecMemory
	}
	return compressor
}

func (w *partitionWriter) create(folder string) *partFile {
	compression, err := storage.CompressionNamed(w.Compression)
	w.call.Must(err)
	f := &partFile{writer: w, start: w.attempt.BytesWritten}
	file, err := w.attempt.CreateCompressed(folder, w.Suffix, compression)
	w.call.Must(err)
	f.file = file
	f.encoder, err = w.Format.NewEncoder(format.Output{
		To: handledWriter{file, w.call.Workspace().Budget}, Record: w.recordType, Omit: w.omitted, Warn: w.call.Warn,
		// The files that may be open together share one buffer's worth of memory.
		Memory:  w.call.Workspace().Limits.Buffer / int64(w.MaxOpen),
		Reserve: func(bytes int64) { w.memory.Grow(bytes * int64(w.MaxOpen)) },
	})
	w.call.Must(err)
	return f
}

// handledWriter tells the budget of what is written, since an encoder holds a large record whole.
type handledWriter struct {
	file   io.Writer
	budget *memory.Budget
}

func (w handledWriter) Write(p []byte) (int, error) {
	w.budget.Handle(len(p))
	return w.file.Write(p)
}

// partFile is an open file of a [partitionWriter]. A nil one may be closed.
type partFile struct {
	writer  *partitionWriter
	encoder format.Encoder
	file    io.Closer
	start   int64 // what the attempt had written before it
}

func (f *partFile) write(batch codec.Values) {
	f.writer.records += int64(batch.Len())
	f.writer.call.Returned(f.encoder.Encode(batch))
}

func (f *partFile) close() {
	if f != nil {
		f.writer.call.Must(f.encoder.Close())
		f.writer.call.Must(f.file.Close())
	}
}
