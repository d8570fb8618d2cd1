package shuffle

import "github.com/hibana-go/hibana/internal/data/frame"

// Between returns the records of some frames that start from one offset into them all, and before another.
// It reads no frame past those.
func Between(frames frame.Stream, from, to int64) frame.Stream {
	return func(yield func(frame.Frame, error) bool) {
		var passed int64
		for f, err := range frames {
			if err != nil {
				yield(nil, err)
				return
			}
			size := int64(len(f.Records()))
			if passed+size > from && !yield(trim(f, from-passed, to-passed), nil) {
				return
			}
			if passed += size; passed >= to {
				return
			}
		}
	}
}

// trim returns a frame of the records of f that start between two offsets.
func trim(f frame.Frame, from, to int64) frame.Frame {
	records := f.Records()
	if from <= 0 && to >= int64(len(records)) {
		return f
	}
	kept, count := frame.Begin(nil), 0
	for at := 0; at < len(records) && int64(at) < to; {
		_, _, end := recordAt(records, at)
		if int64(at) >= from {
			kept, count = append(kept, records[at:end]...), count+1
		}
		at = end
	}
	return frame.Seal(kept, count)
}
