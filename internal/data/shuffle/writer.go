package shuffle

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/sys/prefetch"
	"github.com/hibana-go/hibana/internal/task"
)

// Writer makes the output of one map task: for each reducer, its records in the order they were added.
// It does no work for a reducer that gets none.
type Writer struct {
	*bucketTable
	work      *Workspace
	member    member
	account   memory.Account
	frameSize int
	maxOpen   int // buckets that may have a buffer at a time

	sealed []placedFrame
	held   int64 // the memory of sealed
	serial int32
	total  task.Volume

	file       *frame.File // nil until the first spill, and once Commit has handed it over
	spills     []*segment
	compressor frame.Compressor
}

// bucketTable passes from one writer to the next, with its buffers.
type bucketTable struct {
	// slots has, for each reducer, one more than the index of its bucket, or zero.
	slots   []int32
	buckets []bucket
	// open has the reducers whose buckets have a buffer.
	open []int32
}

// bucket gathers the records of one reducer.
type bucket struct {
	buffer  []byte // the frame being filled; reused, so that it stays in the processor's cache
	count   int32
	reducer int32
	bytes   int64
	digest  uint64
}

const (
	// frameOverhead is the memory of a frame's placedFrame and frameRef, and outputOverhead that of an output's bookkeeping.
	frameOverhead, outputOverhead = 48, 384
	bucketOverhead                = 56
	minFrameSize                  = 256
	// The frames being filled keep to cachedBuckets, which suits the processor's cache. With thousands of reducers
	// they take more if the buffer has it, since a frame below compressibleFrame shrinks little and costs as much.
	cachedBuckets, compressibleFrame = 4 << 20, 4 << 10
)

var bucketTables = sync.Pool{New: func() any { return new(bucketTable) }}

// NewWriter returns the writer of a map partition, for a number of reducers. The caller closes it.
func (w *Workspace) NewWriter(partition, reducers int) *Writer {
	table := bucketTables.Get().(*bucketTable)
	if len(table.slots) < reducers {
		table.slots = make([]int32, reducers)
	}
	room := min(w.Limits.Buffer/4, max(cachedBuckets, int64(reducers)*compressibleFrame))
	return &Writer{
		bucketTable: table, work: w, member: member{w.ID, int32(partition)}, account: w.Budget.Account(0),
		frameSize:  int(min(max(room/int64(reducers), minFrameSize), frame.TargetSize)),
		maxOpen:    int(max(w.Limits.Buffer/2, 1<<20) / minFrameSize),
		compressor: w.Compression.forOutput(),
	}
}

// Close frees what Commit has not handed over.
func (w *Writer) Close() {
	for i := range w.buckets {
		b := &w.buckets[i]
		w.slots[b.reducer] = 0
		if cap(b.buffer) > 4*w.frameSize {
			b.buffer = nil
		}
		*b = bucket{buffer: b.buffer[:0]}
	}
	w.buckets, w.open = w.buckets[:0], w.open[:0]
	bucketTables.Put(w.bucketTable)
	w.file.Remove()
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
	slot := w.slots[reducer]
	if slot == 0 || len(w.buckets[slot-1].buffer) == 0 {
		slot = w.openBucket(reducer)
	}
	b := &w.buckets[slot-1]
	b.count++
	if size := len(key) + len(value); size >= w.frameSize {
		// A large record ends its frame in memory of its own, or every bucket would keep a buffer of that size.
		whole := append(make([]byte, 0, len(b.buffer)+2*binary.MaxVarintLen64+size), b.buffer...)
		w.addFull(b, appendRecord(whole, key, value))
	} else if b.buffer = appendRecord(b.buffer, key, value); len(b.buffer) >= w.frameSize {
		w.addFull(b, bytes.Clone(b.buffer))
	}
}

// openBucket gives a reducer a bucket with a buffer, and returns its slot.
func (w *Writer) openBucket(reducer int) int32 {
	if len(w.open) == w.maxOpen {
		w.sealOpen()
		for _, reducer := range w.open {
			w.bucketOf(reducer).buffer = nil
		}
		w.open = w.open[:0]
		w.spillIfFull()
	}
	if w.slots[reducer] == 0 {
		w.buckets = slices.Grow(w.buckets, 1)[:len(w.buckets)+1] // with the buffer that an earlier writer left there
		w.slots[reducer] = int32(len(w.buckets))
	}
	slot := w.slots[reducer]
	b := &w.buckets[slot-1]
	b.reducer, b.buffer, w.open = int32(reducer), frame.Begin(b.buffer), append(w.open, int32(reducer))
	return slot
}

func (w *Writer) bucketOf(reducer int32) *bucket { return &w.buckets[w.slots[reducer]-1] }

func (w *Writer) addFull(b *bucket, content []byte) {
	prefetch.HeapAround(content)
	w.seal(b, content)
	w.serial++
	w.spillIfFull()
}

// seal makes a frame of content, which is a copy of what a bucket has, and empties the bucket.
func (w *Writer) seal(b *bucket, content []byte) {
	f := frame.Seal(content, int(b.count))
	w.sealed = append(w.sealed, placedFrame{Position{b.reducer, w.member.mapPartition, w.serial}, f})
	w.held += int64(cap(f)) + frameOverhead
	w.total.Bytes += int64(len(f))
	w.total.Records += int64(b.count)
	b.buffer, b.count = b.buffer[:frame.HeaderSize], 0
	b.bytes, b.digest = b.bytes+int64(len(f)), fold(b.digest, f.Sum())
}

// sealOpen seals the frames that are not full, in one allocation.
func (w *Writer) sealOpen() {
	slices.Sort(w.open) // which is quicker than sorting their frames later
	size := 0
	for _, reducer := range w.open {
		size += len(w.bucketOf(reducer).buffer)
	}
	all := make([]byte, 0, size)
	w.sealed = slices.Grow(w.sealed, len(w.open))
	for _, reducer := range w.open {
		if b := w.bucketOf(reducer); b.count > 0 {
			start := len(all)
			all = append(all, b.buffer...)
			w.seal(b, slices.Clip(all[start:]))
		}
	}
	w.serial++
}

func fold(digest, sum uint64) uint64 {
	return (bits.RotateLeft64(digest, 23) ^ sum) * 0x9e3779b97f4a7c15
}

// spillIfFull changes no frame, so it may depend on what other tasks hold.
func (w *Writer) spillIfFull() {
	buckets := int64(len(w.open)*w.frameSize + len(w.buckets)*bucketOverhead)
	if fits := w.account.Grow(w.held + buckets); w.held > w.work.Limits.Buffer/2 || !fits && w.held > w.work.Limits.Buffer/8 {
		w.work.Metrics.SpilledBytes += w.held
		w.spill()
	}
}

// spill writes the sealed frames as a segment. Reducers read it where it lies.
func (w *Writer) spill() {
	if w.file == nil {
		file, err := createSegmentFile(w.work.Dir)
		w.work.Must(err)
		w.file = file
	}
	w.sortSealed()
	segment := newSegmentWriter(w.file, []member{w.member}, &w.compressor)
	for _, f := range w.sealed {
		w.work.Check()
		w.work.Must(segment.add(f.Position, 0, f.frame))
	}
	w.work.Must(segment.finishIndex())
	w.spills = append(w.spills, segment.segment)
	clear(w.sealed)
	w.sealed, w.held = w.sealed[:0], 0
	w.account.Release()
}

func (w *Writer) sortSealed() {
	slices.SortFunc(w.sealed, func(a, b placedFrame) int { return a.Compare(b.Position) })
}

// Commit publishes the output in a store: in memory if it never spilled and fits, and otherwise on disk.
// The store keeps nothing of an output that has no records.
func (w *Writer) Commit(store *Store, shuffle task.ShuffleID) task.MapOutput {
	w.sealOpen()
	w.work.Metrics.ShuffleWrite = w.total
	switch size := w.held + outputOverhead; {
	case w.total.Records == 0:
	case w.file == nil && w.account.Grow(size) && store.canEvict():
		w.sortSealed()
		store.addInMemory(shuffle, w.member, w.sealed, size, &w.account, w.work)
	default:
		if len(w.sealed) > 0 {
			w.spill()
		}
		w.work.Must(w.file.Close())
		w.file = nil
		store.addOnDisk(shuffle, w.spills...)
	}
	// A sum does not depend on which reducer got a record first.
	var digest uint64
	for _, b := range w.buckets {
		digest += fold(b.digest, uint64(b.reducer))
	}
	return task.MapOutput{Executor: store.executor, Attempt: w.work.ID, Digest: digest, Bytes: w.total.Bytes}
}

// Sizes returns how much a writer that has committed wrote for each reducer.
func (w *Writer) Sizes() task.BlockSizes {
	sizes := make([]task.BlockSize, len(w.buckets))
	for i, b := range w.buckets {
		sizes[i] = task.BlockSize{Reducer: int(b.reducer), Bytes: b.bytes}
	}
	return task.SummarizeSizes(sizes)
}
