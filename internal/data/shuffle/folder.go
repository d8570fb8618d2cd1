package shuffle

import (
	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/memory"
)

// folder holds an accumulator for each key of a table.
type folder struct {
	*Format
	fold         Fold
	table        *table
	accumulators codec.Values
	originals    codec.Values // if keys cannot be rebuilt from the table
	drained      Records
	account      memory.Account
	records      int
	heap         heapEstimate
	// size is the estimate of all that the folder holds.
	size int64

	// These are set at the first record.
	// step is how many records are folded at a time. It is under a batch if each new accumulator is large.
	step     int
	unpinner *codec.Unpinner

	// tight is set once memory has been short, and from then on strings are unpinned. unchecked counts batches until then.
	tight     bool
	unchecked int
}

func (f *Format) newFolder(fold Fold) *folder {
	// A short task would spend much of its time on doubling the accumulators, so they start with the room that the last one needed.
	const firstBytes = 8 << 10
	table := newTable()
	room := min(table.expected+table.expected/4, firstBytes/max(f.value.Size(), 1))
	return &folder{
		Format: f, fold: fold, table: table, account: f.work.Budget.Account(0),
		accumulators: f.value.Make(room).Sub(0, 0), originals: f.key.Make(0), drained: Records{Keys: f.key.Make(0)},
	}
}

func (f *folder) close() {
	f.table.release()
	f.account.Release()
}

// fill folds a batch in. Whenever the folder is full it calls empty, and stops if that reports false.
func (f *folder) fill(r *Records, empty func() bool) bool {
	if r.Len() <= f.step {
		return !f.add(r) || empty()
	}
	for from, to := 0, 0; from < r.Len(); from = to {
		var full bool
		if f.step == 0 {
			to, full = 1, f.addFirst(r.sub(0, 1))
		} else {
			to = min(from+f.step, r.Len())
			full = f.add(r.sub(from, to))
		}
		if full && !empty() {
			return false
		}
	}
	return true
}

// addFirst is add for the very first record, from which it learns what a new accumulator takes beyond its value.
func (f *folder) addFirst(r *Records) bool {
	if !r.Owned {
		f.unpinner = codec.NewUnpinner(f.value, r.Values.Type())
	}
	value, _ := heapSize(r.Values, 0)
	full := f.add(r)
	accumulator, _ := heapSize(f.accumulators, 0)
	f.step = batchLength(int64(f.value.Size()) + accumulator - value)
	return full
}

// add folds a batch in, and reports whether the folder is full.
func (f *folder) add(r *Records) bool {
	known := f.table.len()
	f.table.beside = f.accumulators.Array()
	ids := f.table.find(r.Encoded, true)
	keys := f.table.len()
	f.accumulators = f.accumulators.Resize(keys)
	if f.unpinner == nil || r.Owned {
		f.fold(f.accumulators, known, ids, r.Values)
	} else {
		f.foldStrings(known, ids, r.Values)
	}
	f.records += len(ids)

	limit := f.work.Limits.Buffer / 2 // the other half sorts it
	size := f.table.size() + int64(keys*f.value.Size())
	if !f.exact {
		f.keepOriginals(r.Keys, known, ids)
		size += 2 * f.table.size() // the originals are about as large as their encodings
	}
	if !f.value.PointerFree() {
		f.heap.add(r.Size, ids)
		size += f.heap.update(f.records, f.accumulators, ids, limit)
	}
	f.size = size
	f.account.Grow(size)
	return size > limit
}

// foldStrings folds values whose strings may pin more than themselves. Copying those takes time,
// so it starts only when memory is short.
func (f *folder) foldStrings(known int, ids []int32, values codec.Values) {
	const batchesPerCheck = 8
	if !f.tight {
		f.tight = f.unchecked%batchesPerCheck == 0 && f.work.Budget.IsTight()
		f.unchecked++
	}
	f.heap.text += f.unpinner.Text(values)
	if f.tight {
		f.unpinner.Before(values)
	}
	f.fold(f.accumulators, known, ids, values)
	if f.tight {
		f.unpinner.After(f.accumulators, ids, values)
	}
}

func (f *folder) keepOriginals(keys codec.Values, known int, ids []int32) {
	f.originals = f.originals.Resize(f.table.len())
	for i, id := range ids {
		if int(id) == known {
			original := f.originals.At(known)
			original.CopyFrom(keys.At(i))
			f.work.Must(original.Detach())
			known++
		}
	}
}

// drain passes on the accumulators in the order their keys were met, and empties the folder.
func (f *folder) drain(yield func(*Records) bool) bool {
	r, length := &f.drained, batchLength(f.size/int64(max(f.table.len(), 1)))
	for start, end := 0, 0; start < f.table.len(); start = end {
		f.work.Check()
		r.Encoded = f.table.keys(r.Encoded, start)
		end = start + r.Len()
		r.Values = f.accumulators.Sub(start, end)
		switch {
		case !f.exact:
			r.Keys = f.originals.Sub(start, end)
		case !f.EncodedKeysSuffice:
			r.Keys = r.Keys.Refit(r.Len())
			r.Keys.DecodeKeys(r.Encoded)
		}
		if !passInParts(r, length, yield) {
			return false
		}
	}
	if !f.value.PointerFree() {
		f.accumulators.Clear()
	}
	f.accumulators, f.originals, f.records, f.heap = f.accumulators.Sub(0, 0), f.key.Make(0), 0, heapEstimate{}
	f.table.reset()
	return true
}

// passInParts lends yield a batch in parts of at most some length.
func passInParts(r *Records, length int, yield func(*Records) bool) bool {
	if r.Len() <= length {
		return yield(r)
	}
	for from := 0; from < r.Len(); from += length {
		if !yield(r.sub(from, min(from+length, r.Len()))) {
			return false
		}
	}
	return true
}

// mergeSorted folds records whose equal keys are neighbours, holding about a batch.
func (f *folder) mergeSorted(sorted Stream, yield func(*Records) bool) bool {
	var last string
	return sorted(func(r *Records) bool {
		continued := 0
		for continued < r.Len() && r.Encoded[continued] == last {
			continued++
		}
		if continued > 0 {
			f.add(r.sub(0, continued))
		}
		if continued == r.Len() {
			return true
		}
		if last = r.Encoded[r.Len()-1]; !f.drain(yield) {
			return false
		}
		f.add(r.sub(continued, r.Len()))
		return true
	}) && f.drain(yield)
}
