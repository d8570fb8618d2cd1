package shuffle

import (
	"bytes"
	"io"
	"math/bits"
	"sync"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/task"
)

// Writer makes the output of one map task: for each reducer, its records in the order they were added.
type Writer struct {
	work      *Workspace
	account   memory.Account
	frameSize int
	buckets   *[]bucket
	held      int64 // bytes of sealed frames in memory
	total     task.Volume

	spills *frame.File
	runs   [][]int64 // for each spill, the offset of each reducer's frames, and the end
}

type bucket struct {
	open   []byte // the frame being filled; reused, so that it stays in the processor's cache
	count  int
	frames []frame.Frame
	digest uint64
}

var bucketPool = sync.Pool{New: func() any { return new([]bucket) }}

// NewWriter returns a writer for a number of reducers. The caller closes it.
func (w *Workspace) NewWriter(reducers int) *Writer {
	buckets := bucketPool.Get().(*[]bucket)
	if cap(*buckets) < reducers {
		*buckets = make([]bucket, reducers)
	}
	*buckets = (*buckets)[:reducers]
	room := min(w.Limits.Buffer/4, 4<<20)
	return &Writer{
		work: w, account: w.Budget.Account(0), buckets: buckets,
		frameSize: int(min(max(room/int64(reducers), 256), frame.TargetSize)),
	}
}

// Close frees what Commit has not handed over.
func (w *Writer) Close() {
	for i := range *w.buckets {
		b := &(*w.buckets)[i]
		if cap(b.open) > 4*w.frameSize {
			b.open = nil
		}
		*b = bucket{open: b.open[:0]}
	}
	bucketPool.Put(w.buckets)
	w.spills.Remove()
	w.account.Release()
}

// AddBatch copies each record for the reducer that p gives its key.
func (w *Writer) AddBatch(b *Batch, p *Partitioner) {
	for i, key := range b.Keys {
		w.Add(p.Of(key), key, b.Values[i])
	}
}

// Add copies a record for a reducer.
func (w *Writer) Add(reducer int, key string, value []byte) {
	b := &(*w.buckets)[reducer]
	if b.count == 0 {
		b.open = frame.Begin(b.open)
	}
	b.open = appendRecord(b.open, key, value)
	if b.count++; len(b.open) >= w.frameSize {
		b.frames = append(b.frames, bytes.Clone(w.seal(b)))
		// Where a map task spills changes no frame, so it may depend on what other tasks hold.
		if fits := w.account.Grow(w.held); w.held > w.work.Limits.Buffer/2 || !fits && w.held > w.work.Limits.Buffer/8 {
			w.spill()
		}
	}
}

func (w *Writer) seal(b *bucket) frame.Frame {
	f := frame.Seal(b.open, b.count)
	w.held += int64(len(f))
	w.total.Bytes += int64(len(f))
	w.total.Records += int64(b.count)
	b.count, b.digest = 0, fold(b.digest, f.Sum())
	return f
}

func fold(digest, sum uint64) uint64 {
	return (bits.RotateLeft64(digest, 23) ^ sum) * 0x9e3779b97f4a7c15
}

func (w *Writer) spill() {
	if w.spills == nil {
		w.spills = w.work.createFile("spill-*")
	}
	offsets := make([]int64, 0, len(*w.buckets)+1)
	for i := range *w.buckets {
		b := &(*w.buckets)[i]
		offsets = append(offsets, w.spills.Size())
		w.work.Must(w.spills.Append(b.frames...))
		b.frames = nil
	}
	w.runs = append(w.runs, append(offsets, w.spills.Size()))
	w.work.Metrics.SpilledBytes += w.held
	w.held = 0
	w.account.Release()
}

// Commit publishes the output in a store: in memory if it never spilled and fits, else as a data file and an index.
func (w *Writer) Commit(store *Store, shuffle task.ShuffleID) task.MapOutput {
	held, digest := w.finish()
	w.work.Metrics.ShuffleWrite = w.total
	key, size := outputKey{shuffle, w.work.ID}, w.held+held.overhead()
	if w.spills == nil && w.account.Grow(size) {
		store.keep(key, held, size, &w.account)
	} else {
		files, err := writeFiles(store.dirs, key, held, w.copySpilled())
		w.work.Must(err)
		store.add(key, &output{files: files})
	}
	return task.MapOutput{Executor: store.executor, Attempt: w.work.ID, Digest: digest, Bytes: w.total.Bytes}
}

// finish seals the open frames, into one allocation.
func (w *Writer) finish() (held *heldOutput, digest uint64) {
	buckets, size, frames := *w.buckets, 0, 0
	for i := range buckets {
		if frames += len(buckets[i].frames); buckets[i].count > 0 {
			size, frames = size+len(buckets[i].open), frames+1
		}
	}
	tails := make([]byte, 0, size)
	held = &heldOutput{frames: make([]frame.Frame, 0, frames), starts: make([]int32, len(buckets)+1)}
	for i := range buckets {
		b := &buckets[i]
		held.frames = append(held.frames, b.frames...)
		if b.count > 0 {
			start := len(tails)
			tails = append(tails, w.seal(b)...)
			held.frames = append(held.frames, tails[start:])
		}
		held.starts[i+1] = int32(len(held.frames))
		digest = fold(digest+1, b.digest)
	}
	return held, digest
}

// copySpilled returns a function that writes what was spilled for a reducer.
func (w *Writer) copySpilled() func(dst io.Writer, reducer int) error {
	if w.spills == nil {
		return nil
	}
	buf := make([]byte, 256<<10)
	return func(dst io.Writer, reducer int) error {
		for _, offsets := range w.runs {
			section, err := w.spills.Section(offsets[reducer], offsets[reducer+1])
			if err == nil {
				_, err = io.CopyBuffer(dst, section, buf)
			}
			if err != nil {
				return err
			}
		}
		return w.work.Context().Err()
	}
}
