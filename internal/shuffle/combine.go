package shuffle

import (
	"github.com/hibana-go/hibana/internal/memory"
)

// Combiner folds the values of a key into an accumulator.
type Combiner[V, A any] struct {
	// Create returns an accumulator that the other two may change.
	Create func(V) A
	Add    func(A, V) A
	Merge  func(A, A) A
}

// Precombine passes on the accumulators of in, a key's in order. It starts afresh whenever its table
// is full, so a key may come more than once.
func Precombine[K, V, A any](w *Workspace, c Combiner[V, A], in Stream[K, V], out func(*Records[K, A]) bool) {
	// If a table this large has met almost no key twice, it is skipped for a while.
	const trialKeys, skippedRecords = 1 << 17, 1 << 21
	f := newFolder[K](w, c)
	defer f.close()
	var single Records[K, A]
	skipping := 0
	in(func(r *Records[K, V]) bool {
		if skipping > 0 {
			skipping -= len(r.Values)
			single.Keys, single.Encoded, single.Values = r.Keys, r.Encoded, single.Values[:0]
			for _, v := range r.Values {
				single.Values = append(single.Values, c.Create(v))
			}
			return out(&single)
		}
		full := f.add(r)
		if keys := len(f.accumulators); keys > trialKeys && f.records < keys+keys/32 {
			skipping = skippedRecords
		}
		return !full && skipping == 0 || f.drain(out)
	})
	f.drain(out)
}

// Combine passes on one accumulator for each key of in. A full table is sorted and spilled.
func Combine[K, V, A any](w *Workspace, c Combiner[V, A], in Stream[K, V], out func(*Records[K, A]) bool) bool {
	f := newFolder[K](w, c)
	defer f.close()
	var runs *Sorter
	defer func() { runs.Close() }()
	spill := func() {
		if runs == nil {
			runs = w.NewSorter(Order{})
		}
		f.drain(func(r *Records[K, A]) bool { return runs.AddBatch(f.format.Encode(r)) })
		runs.spill()
	}
	in(func(r *Records[K, V]) bool {
		if f.add(r) {
			spill()
		}
		return true
	})
	if runs == nil {
		return f.drain(out)
	}
	spill()
	f.format.Own = true
	return mergeAdjacent(f.format.Decoded(runs.Sorted), c.Merge, out)
}

func mergeAdjacent[K, A any](sorted Stream[K, A], merge func(A, A) A, out func(*Records[K, A]) bool) bool {
	var m Records[K, A] // its last record is held back, since the next batch may continue it
	return sorted(func(r *Records[K, A]) bool {
		for i, key := range r.Encoded {
			if last := len(m.Keys) - 1; last >= 0 && m.Encoded[last] == key {
				m.Values[last] = merge(m.Values[last], r.Values[i])
			} else {
				m.Keys, m.Values, m.Encoded = append(m.Keys, r.Keys[i]), append(m.Values, r.Values[i]), append(m.Encoded, key)
			}
		}
		last := len(m.Keys) - 1
		going := out(&Records[K, A]{m.Keys[:last], m.Values[:last], m.Encoded[:last]})
		m.Keys[0], m.Values[0], m.Encoded[0] = m.Keys[last], m.Values[last], m.Encoded[last]
		m.Keys, m.Values, m.Encoded = m.Keys[:1], m.Values[:1], m.Encoded[:1]
		return going
	}) && out(&m)
}

// folder holds an accumulator for each key of a table.
type folder[K, V, A any] struct {
	Combiner[V, A]
	format       *Format[K, A]
	table        *table
	accumulators []A
	originals    []K // if keys cannot be rebuilt from the table
	account      memory.Account
	records      int
	heap         heapEstimate
}

func newFolder[K, V, A any](w *Workspace, c Combiner[V, A]) *folder[K, V, A] {
	return &folder[K, V, A]{Combiner: c, format: NewFormat[K, A](w), table: newTable(), account: w.Budget.Account(0)}
}

func (f *folder[K, V, A]) close() {
	f.table.release()
	f.account.Release()
}

// add folds a batch in, and reports whether the folder is full.
func (f *folder[K, V, A]) add(r *Records[K, V]) bool {
	ids := f.table.find(r.Encoded, true)
	accumulators, add, values := reserve(f.accumulators, len(ids)), f.Add, r.Values[:len(ids)]
	for i, id := range ids {
		if uint(id) < uint(len(accumulators)) {
			accumulators[id] = add(accumulators[id], values[i])
			continue
		}
		accumulators = append(accumulators, f.Create(values[i]))
		if f.format.original != nil {
			key, err := f.format.original.Clone(r.Keys[i])
			f.format.work.Must(err)
			f.originals = append(f.originals, key)
		}
	}
	f.accumulators = accumulators
	f.records += len(ids)

	size := f.table.size() + int64(len(accumulators)*f.format.width)
	if f.format.original != nil {
		size += 2 * f.table.size() // the originals are about as large as their encodings
	}
	if !f.format.value.PointerFree() {
		size += f.heap.update(f.records, len(accumulators), ids, f.heapSize)
	}
	f.account.Grow(size)
	return size > f.format.work.Limits.Buffer/2 // the other half sorts it
}

func (f *folder[K, V, A]) heapSize(id int) int64 { return f.format.value.HeapSize(&f.accumulators[id]) }

// drain passes on the accumulators in the order their keys were met, and empties the folder.
func (f *folder[K, V, A]) drain(out func(*Records[K, A]) bool) bool {
	var r Records[K, A]
	for start, end := 0, 0; start < len(f.accumulators); start = end {
		f.format.work.Check()
		r.Encoded = f.table.keys(r.Encoded, start)
		end = start + len(r.Encoded)
		if r.Values = f.accumulators[start:end]; f.format.original != nil {
			r.Keys = f.originals[start:end]
		} else {
			r.Keys = reserve(r.Keys[:0], len(r.Encoded))[:len(r.Encoded)]
			f.format.key.DecodeAll(r.Encoded, r.Keys)
		}
		if !out(&r) {
			return false
		}
	}
	clear(f.accumulators)
	f.accumulators, f.originals, f.records, f.heap = f.accumulators[:0], nil, 0, heapEstimate{}
	f.table.reset()
	return true
}
