package shuffle

import "github.com/hibana-go/hibana/internal/data/codec"

// A Fold adds each value to the accumulator that ids gives it. Ids from known on are new: they first come
// in order, and the fold then creates their accumulators.
type Fold func(accumulators codec.Values, known int, ids []int32, values codec.Values)

// FoldOf returns the fold of two functions. create returns an accumulator that add may change.
//
//go:noinline
func FoldOf[V, A any](create func(V) A, add func(A, V) A) Fold {
	return func(all codec.Values, known int, ids []int32, batch codec.Values) {
		accumulators, values := codec.Slice[A](all)[:known], codec.Slice[V](batch)[:len(ids)]
		for i, id := range ids {
			if uint(id) < uint(len(accumulators)) {
				accumulators[id] = add(accumulators[id], values[i])
			} else {
				accumulators = append(accumulators, create(values[i]))
			}
		}
	}
}

// Isolated returns a fold like add whose accumulators share no changeable memory with the values,
// even if the user's function returns or keeps a value. It may replace the values of a batch with copies.
func Isolated(add Fold) Fold {
	var isolator *codec.Isolator
	prepared := false
	return func(accumulators codec.Values, known int, ids []int32, values codec.Values) {
		if !prepared {
			isolator, prepared = codec.NewIsolator(accumulators.Type(), values.Type()), true
		}
		if isolator == nil {
			add(accumulators, known, ids, values)
			return
		}
		for i, id := range ids {
			value := values.At(i)
			isolator.Before(value)
			add(accumulators, known, ids[i:i+1], value)
			isolator.After(accumulators.At(int(id)), value)
			known = max(known, int(id)+1)
		}
	}
}

// Precombine passes on the accumulators of in, which have this format, a key's in order. It starts afresh
// whenever its table is full, so a key may come more than once.
func (f *Format) Precombine(add Fold, in Stream, yield func(*Records) bool) {
	// If a table this large has met almost no key twice, it is skipped for a while.
	const trialKeys, skippedRecords = 1 << 17, 1 << 21
	held := f.newFolder(add)
	defer held.close()
	single, skipping := Records{Values: f.value.Make(0)}, 0
	drain := func() bool { return held.drain(yield) }
	in(func(r *Records) bool {
		if skipping > 0 {
			skipping -= r.Len()
			single.Keys, single.Encoded, single.Values = r.Keys, r.Encoded, single.Values.Refit(r.Len())
			add(single.Values, 0, allNew[:r.Len()], r.Values)
			return yield(&single)
		}
		if !held.fill(r, drain) {
			return false
		}
		if keys := held.table.len(); keys > trialKeys && held.records < keys+keys/32 {
			skipping = skippedRecords
		}
		return skipping == 0 || drain()
	})
	held.drain(yield)
}

var allNew = func() (ids [batchSize]int32) {
	for i := range ids {
		ids[i] = int32(i)
	}
	return ids
}()

// Combine passes on one accumulator for each key of in. They have this format, and merge folds them into
// each other. A full table is sorted and spilled.
func (f *Format) Combine(add, merge Fold, in Stream, yield func(*Records) bool) bool {
	held := f.newFolder(add)
	defer held.close()
	var runs *Sorter
	defer func() { runs.Close() }()
	spill := func() bool {
		if runs == nil {
			runs = f.work.NewSorter(Order{})
		}
		held.drain(func(r *Records) bool { return runs.AddBatch(f.Encode(r)) })
		runs.spill()
		return true
	}
	in(func(r *Records) bool { return held.fill(r, spill) })
	if runs == nil {
		return held.drain(yield)
	}
	spill()
	held.fold, held.accumulators, f.Own = merge, f.value.Make(0), true
	held.account.Release()
	return held.mergeSorted(f.Decoded(runs.Sorted), yield)
}
